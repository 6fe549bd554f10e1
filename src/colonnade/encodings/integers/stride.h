// Stride: quotients and remainders, for values that are mostly but not all multiples of one number apart, such as
// prices in cents with a few in fractions of a cent.
#pragma once

#include <numeric>

#include "colonnade/base/scratch.h"
#include "colonnade/encodings/integers/integers.h"
#include "colonnade/encodings/integers/sample.h"
#include "colonnade/kernels/kernels.h"

namespace colonnade {

// The divisor that most often fits the distances between three sampled values, or one. If the values are a stride
// apart, their distances have exactly that divisor six times in ten.
template <class T>
T GuessStride(const Sample<T>& sample) {
  constexpr size_t kTrials = 16;
  const std::span<const T> values = sample.values();
  const auto distance = [](T a, T b) { return T(a < b ? b - a : a - b); };
  std::array<T, kTrials> divisors{};
  size_t trials = 0;
  size_t large = 0;
  for (size_t i = 0; i < 4 * kTrials && trials < kTrials; ++i) {
    const T pivot = values[i * 37 % values.size()];
    const T a = distance(pivot, values[(i * 37 + 11) % values.size()]);
    const T b = distance(pivot, values[(i * 37 + 23) % values.size()]);
    if (a == 0 || b == 0 || a == b) continue;
    divisors[trials] = std::gcd(a, b);
    large += divisors[trials++] > 3;
    if (trials == 6 && large < 2) return 1;
  }
  T best = 1;
  size_t most = 3;
  for (const T divisor : divisors) {
    const size_t votes = std::ranges::count(divisors, divisor);
    if (divisor > 3 && votes > most) std::tie(best, most) = std::pair(divisor, votes);
  }
  return best;
}

// Leaves the quotients in `sample`, and returns the remainders.
template <class T>
Sample<T> TakeRemainders(Sample<T>& sample, T stride) {
  const Sample<T> original = sample;
  Sample<T> remainders = sample;
  Simd().of<T>().divide(original.memory.data(), original.values().size(), stride, sample.memory.data(),
                        remainders.memory.data());
  return remainders;
}

template <class T, class EncodeQuotients, class EncodeRemainders>
void EncodeStride(std::span<const T> values, T stride, PageWriter& out, const EncodeQuotients& encode_quotients,
                  const EncodeRemainders& encode_remainders) {
  const Scratch<T> quotients(values.size());
  const Scratch<T> remainders(values.size());
  Simd().of<T>().divide(values.data(), values.size(), stride, quotients.data(), remainders.data());
  out.Tag(Encoding::kStride);
  WriteLane(stride, out);
  encode_quotients(std::span<const T>(quotients.data(), values.size()));
  encode_remainders(std::span<const T>(remainders.data(), values.size()));
}

template <class T>
void DecodeStride(PageReader& in, size_t count, T* out) {
  const T stride = ReadLane<T>(in);
  DecodeIntegers(in, count, out);
  const Scratch<T> remainders(count);
  DecodeIntegers(in, count, remainders.data());
  Simd().of<T>().multiply_add(out, count, stride, remainders.data());
}

}  // namespace colonnade
