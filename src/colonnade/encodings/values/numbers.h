// Machine numbers: the step from their keys to the integers of a frame.
#pragma once

#include "colonnade/array/array.h"
#include "colonnade/encodings/values/frame.h"

namespace colonnade {

// The keys of the rows of a number or categorical array that are not null. `memory`: a place per row, and slack.
Keys DenseKeys(const Array& rows, int64_t* memory);

// The inverse, for keys without nulls.
Array NumbersOfKeys(const FieldPtr& field, std::span<const int64_t> keys);

void EncodeNumbers(const Keys& keys, NumberType type, PageWriter& out, const Hints* hints = nullptr);
// Bits per number.
float EstimateNumbers(const Keys& keys, NumberType type);

// `encoding` is the tag, already read. `out` is used exactly.
void DecodeNumbers(PageReader& in, Encoding encoding, Wanted wanted, NumberType type, void* out);

}  // namespace colonnade
