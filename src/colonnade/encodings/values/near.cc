#include "colonnade/encodings/values/near.h"

#include "colonnade/encodings/integers/regression.h"
#include "colonnade/encodings/values/numbers.h"

namespace colonnade {
namespace {

constexpr NumberType kRatioType = {8, NumberClass::kFloat};

// Keeps each ratio for as long as it misses by no more than rounding would. Returns how often it changed.
size_t TrackRatios(std::span<const double> values, const double* guesses, double tolerance, double* ratios) {
  double ratio = 1;
  size_t changes = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    if (guesses[i] != 0 && values[i] != 0 &&
        std::abs(guesses[i] * ratio - values[i]) > tolerance * std::abs(values[i])) {
      ratio = Tame(values[i] / guesses[i]);
      ++changes;
    }
    ratios[i] = ratio;
  }
  return changes;
}

}  // namespace

void EncodeNear(const Keys& keys, NumberType type, int shift, const Hints& hints, PageWriter& out) {
  const size_t count = keys.size();
  const auto* guesses = hints.guesses.data<double>();
  Series values(count);
  Simd().add_term(keys.all.data(), count, type, 0, 1, values.data());
  const Scratch<double> ratios(count);
  double offset = 0;
  if (TrackRatios(values, guesses, std::ldexp(8.0, shift - type.mantissa_bits()), ratios.data()) > count / 4) {
    std::fill_n(ratios.data(), count, 1);
    for (size_t i = 0; i < count; ++i) values[i] -= guesses[i];
    offset = Tame(Typical(values));
  }

  const Scratch<int64_t> memory(count);
  out.Tag(Encoding::kNear);
  out.Fixed(uint8_t(shift));
  out.Fixed(offset);
  EncodeNumbers({{memory.data(), count}, Simd().to_keys(ratios.data(), count, kRatioType, memory.data())}, kRatioType,
                out);
  Simd().keys_of_guesses(guesses, ratios.data(), count, offset, type.width, shift, memory.data());
  for (size_t i = 0; i < count; ++i) memory[i] = int64_t(Difference(keys.all[i] >> shift, memory[i]));
  EncodeFrame(Keys::Of(memory.data(), count), out);
}

void DecodeNear(PageReader& in, Wanted wanted, NumberType type, void* out) {
  const PageReader::Level level(in);
  const size_t count = wanted.count;
  const int shift = in.Fixed<uint8_t>();
  const double offset = Tame(in.Fixed<double>());
  Require(wanted.hints && !wanted.hints->guesses.empty(), kNoInputs);
  Require(type.is_float() && type.width >= 4 && shift <= type.mantissa_bits(), "a shift is impossible");

  const Scratch<uint64_t> keys(count);
  {
    const Scratch<double> ratios(count);
    DecodeNumbers(in, in.Tag(), {count}, kRatioType, ratios.data());
    Simd().keys_of_guesses(wanted.hints->guesses.data<double>(), ratios.data(), count, offset, type.width, shift,
                           reinterpret_cast<int64_t*>(keys.data()));
  }
  const Scratch<uint64_t> distances(count);
  DecodeFrameAs(in, {count}, 8, distances.data());
  Simd().of<uint64_t>().multiply_add(keys.data(), count, 1, distances.data());
  if (wanted.picks)
    Simd().of<uint16_t>().emit_entries(wanted.picks->data(), wanted.size(), keys.data(), 8, distances.data());
  Simd().of<uint64_t>().emit_float_bits(wanted.picks ? distances.data() : keys.data(), wanted.size(), {}, shift,
                                        type.width, out);
}

}  // namespace colonnade
