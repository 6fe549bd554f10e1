#pragma once

#include <span>

#include "colonnade/array/array.h"

namespace colonnade {

// Rows of one page.
using Picks = std::span<const uint16_t>;

// Copies the given rows, which must exist, in their order. A null list or text comes out empty.
Array Take(const Array& array, std::span<const uint64_t> rows);

// The same for all but the children, of an array that is not a list.
Array TakeOwnBuffers(const Array& array, Picks rows);
// Sets the validity of `taken` to that of the rows.
void TakeValidity(const Array& array, Picks rows, Array& taken);

}  // namespace colonnade
