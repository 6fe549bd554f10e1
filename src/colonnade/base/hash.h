#pragma once

#include <cstdint>

#include "colonnade/base/buffer.h"

namespace colonnade {

// XXH3, 64 bits, seed zero.
uint64_t Hash64(Bytes bytes);
inline uint32_t Hash32(Bytes bytes) { return uint32_t(Hash64(bytes)); }

}  // namespace colonnade
