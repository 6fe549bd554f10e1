#pragma once

#include <bit>
#include <cstdint>

#include "colonnade/base/bits.h"

namespace colonnade {

// A histogram's scale: exact near `center`, and coarser with distance, as floats are. On each side, octave `e` has
// 2^precision buckets of 2^e values. Buckets are numbered in ascending order of value.
struct Buckets {
  uint64_t center;
  int precision;
  uint32_t below;  // how many lie under the center: whole octaves

  // How many octaves a side needs, if its farthest value is `distance` from its nearest.
  static int Octaves(uint64_t distance, int precision) { return BitWidth((distance >> precision) + 1); }

  int WidthOf(uint32_t bucket) const {
    return int((bucket < below ? below - 1 - bucket : bucket - below) >> precision);
  }

  // The least value of a bucket, less the center, modulo 2^64.
  uint64_t StartOf(uint32_t bucket) const {
    const uint64_t steps = bucket < below ? below - bucket : bucket - below;
    const uint64_t unit = uint64_t{1} << precision;
    const uint64_t octave = steps >> precision;
    const uint64_t edge = (octave < 64 ? (unit + steps % unit) << octave : 0) - unit;
    const uint64_t distance = std::min(edge, uint64_t{1} << 63);  // the outer buckets reach past the lane
    return bucket < below ? 0 - distance : distance;
  }
};

// log2 to about four digits, for x > 0. Unlike the C library's, it gives the same bits on every CPU.
inline float Log2(float x) {
  const auto bits = std::bit_cast<int32_t>(x);
  const float f = std::bit_cast<float>((bits & 0x7FFFFF) | 0x3F800000) - 1;
  return float((bits >> 23) - 127) + f + f * (1 - f) * (0.43807F + f * (-0.23669F + f * 0.08031F));
}

// The bits that it takes to say which `part` of `whole` things are meant.
inline float ChoiceBits(size_t part, size_t whole) {
  if (part == 0 || part >= whole) return 0;
  const auto bits = [&](size_t n) { return float(n) * Log2(float(whole) / float(n)); };
  return bits(part) + bits(whole - part);
}

}  // namespace colonnade
