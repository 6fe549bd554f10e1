// Scaled floats: integers divided by a power of ten, or in steps of any other size. A float that is not
// exactly one of those keeps the nearest, and a correction to its bits.
#pragma once

#include <optional>

#include "colonnade/encodings/values/frame.h"

namespace colonnade {

struct Scale {
  // Codes below these are decimal places.
  static constexpr uint8_t kDivisor = 128;
  static constexpr uint8_t kFactor = 129;

  static Scale Decimal(int places);
  static Scale ReadFrom(ByteReader& in);
  void WriteTo(ByteWriter& out) const;

  uint8_t code;
  Quantum quantum;

  // The keys of the floats that it can scale: not NaN, infinite or huge.
  KeyRange Reach(NumberType type) const;
};

// A scale under which the floats lose more bits than their `zero_bits`, judged from a sample.
std::optional<Scale> ChooseScale(const Keys& keys, NumberType type, int zero_bits);

// Floats, all within reach of a scale, as integers.
class Scaled {
 public:
  // Takes more decimal places than `scale` has if enough of the floats turn out to need them.
  Scaled(const Keys& keys, NumberType type, Scale scale);

  float Estimate() const;
  void Encode(PageWriter& out, const Hints* hints) const;

 private:
  size_t count_;
  Scale scale_;
  Scratch<int64_t> integers_;
  Scratch<int64_t> corrections_;  // those that are not zero
  Scratch<uint8_t> corrected_;
  size_t inexact_ = 0;
};

void DecodeScaled(PageReader& in, Wanted wanted, NumberType type, void* out);

}  // namespace colonnade
