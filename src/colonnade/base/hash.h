#pragma once

#include <cstdint>

#include "colonnade/base/buffer.h"

namespace colonnade {

// A fuzzer must get past the checksums to reach the decoders.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
inline constexpr bool kChecksumsCount = false;
#else
inline constexpr bool kChecksumsCount = true;
#endif

constexpr bool Matches(uint64_t checksum, uint64_t expected) { return checksum == expected || !kChecksumsCount; }

// XXH3, 64 bits, seed zero.
uint64_t Hash64(Bytes bytes);
inline uint32_t Hash32(Bytes bytes) { return uint32_t(Hash64(bytes)); }

}  // namespace colonnade
