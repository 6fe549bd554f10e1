#include "colonnade/base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace colonnade {

// xxHash picks its instructions when it is compiled, so on x86 the build compiles this file again for AVX2.
uint64_t Hash64WithAvx2(const uint8_t* data, size_t size);

#ifdef COLONNADE_HASH_IS_AVX2
uint64_t Hash64WithAvx2(const uint8_t* data, size_t size) { return XXH3_64bits(data, size); }
#else
uint64_t Hash64(Bytes bytes) {
#ifdef COLONNADE_HASH_HAS_AVX2
  if (bytes.size() > 240 && __builtin_cpu_supports("avx2")) return Hash64WithAvx2(bytes.data(), bytes.size());
#endif
  return XXH3_64bits(bytes.data(), bytes.size());
}
#endif

}  // namespace colonnade
