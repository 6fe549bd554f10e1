// NumPy's fixed-width strings: each value is padded with zeros to one width, as UTF-32 for text and as it is for bytes.
#pragma once

#include <utility>

#include "colonnade/array/array.h"

namespace colonnade {

// Sets the offsets and values of a text or binary array, whose length and validity are already set.
void FillFromPadded(Array& array, Bytes padded);

// The characters of the longest value. Throws if one ends in a zero, which padding would hide.
size_t PaddedWidth(const Array& array);

// The padded values and their width in characters: `width`, or the longest value's if that is more.
std::pair<Buffer, size_t> ToPadded(const Array& array, size_t width);

}  // namespace colonnade
