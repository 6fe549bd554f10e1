#pragma once

#include <span>

#include "colonnade/array/array.h"

namespace colonnade {

// Copies the given rows, which must exist, in their order. A null list or text comes out empty.
Array Take(const Array& array, std::span<const uint64_t> rows);

}  // namespace colonnade
