// Fixed-width values that are not machine numbers. Decimals and intervals are cut into 64-bit limbs, each a frame of
// its own; fixed-width binary is a blob.
#pragma once

#include "colonnade/array/array.h"
#include "colonnade/encodings/encoding.h"

namespace colonnade {

// Encodes the rows that are not null.
void EncodeWide(const Array& rows, PageWriter& out);
void DecodeWide(PageReader& in, size_t count, size_t width, uint8_t* out);

}  // namespace colonnade
