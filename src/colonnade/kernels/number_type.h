#pragma once

#include <cstdint>

#include "colonnade/base/bits.h"

namespace colonnade {

enum class NumberClass : uint8_t { kUnsigned, kSigned, kFloat };

// A machine number. Each has a *key*: an int64 that identifies its bits and sorts as the number does, with -0.0
// just below 0.0 and the NaNs beyond the infinities. Statistics, dictionaries and the codec all work on keys.
struct NumberType {
  uint8_t width;
  NumberClass number_class;

  constexpr bool is_float() const { return number_class == NumberClass::kFloat; }
  constexpr int mantissa_bits() const { return width == 8 ? 52 : width == 4 ? 23 : 10; }
  constexpr uint64_t magnitude_mask() const { return LowBits(8 * width - 1); }
  // The bits of positive infinity, which are also its key.
  constexpr uint64_t infinity() const { return magnitude_mask() & ~LowBits(mantissa_bits()); }
  constexpr bool IsNan(int64_t key) const { return is_float() && uint64_t(key < 0 ? ~key : key) > infinity(); }

  // The number with this key, in the low `width` bytes.
  constexpr uint64_t BitsOf(int64_t key) const {
    if (is_float()) return key < 0 ? key ^ magnitude_mask() : key;
    return number_class == NumberClass::kUnsigned && width == 8 ? key ^ (uint64_t{1} << 63) : key;
  }
};

inline constexpr NumberType kInt64Type = {8, NumberClass::kSigned};

struct KeyRange {
  int64_t min = INT64_MAX;
  int64_t max = INT64_MIN;

  bool empty() const { return min > max; }
  uint64_t span() const { return Difference(max, min); }
  void Include(int64_t key) {
    min = std::min(min, key);
    max = std::max(max, key);
  }
};

}  // namespace colonnade
