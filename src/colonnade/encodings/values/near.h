// Near: floats as the distances of their keys from those of their guesses, each times a ratio that seldom changes. It
// serves full-precision floats that follow other columns, such as the same quantity in another unit.
#pragma once

#include "colonnade/encodings/values/frame.h"

namespace colonnade {

// Requires guesses, and floats of 4 or 8 bytes whose low `shift` bits are zero.
void EncodeNear(const Keys& keys, NumberType type, int shift, const Hints& hints, PageWriter& out);
void DecodeNear(PageReader& in, Wanted wanted, NumberType type, void* out);

}  // namespace colonnade
