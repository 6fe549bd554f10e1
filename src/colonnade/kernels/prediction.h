#pragma once

#include <cmath>
#include <cstdint>

namespace colonnade {

// One term of a prediction from earlier values: `weight` / 2^kTapShift times the value `lag` places back.
struct Tap {
  uint32_t lag;
  int32_t weight;
};
inline constexpr int kTapShift = 10;

// Zero for a number that is tiny, huge or NaN. Sums and products of a few tame numbers meet no denormal, infinity or
// NaN, which are where CPUs and their modes differ.
inline double Tame(double x) { return std::abs(x) >= 0x1p-120 && std::abs(x) <= 0x1p120 ? x : 0; }

}  // namespace colonnade
