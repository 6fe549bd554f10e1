#include "colonnade/encodings/values/scaled.h"

#include <array>
#include <cmath>

#include "colonnade/encodings/integers/bitmap.h"
#include "colonnade/encodings/integers/sample.h"
#include "colonnade/encodings/values/quantum.h"

namespace colonnade {
namespace {

constexpr int kMostPlaces = 22;
constexpr int kMostBinaryPlaces = 64;
constexpr int kNotDecimal = kMostPlaces + 1;
constexpr int64_t kNear = 4;  // a correction up to this is the rounding error of arithmetic on decimals

constexpr auto kPowersOfTen = [] {
  std::array<double, kMostPlaces + 1> powers = {1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

double MagnitudeOf(int64_t key, NumberType type) {
  const uint64_t bits = key < 0 ? ~key : key;
  return type.width == 4 ? std::bit_cast<float>(uint32_t(bits)) : std::bit_cast<double>(bits);
}

int64_t KeyOf(double magnitude, NumberType type) {
  return type.width == 4 ? std::bit_cast<int32_t>(float(magnitude)) : std::bit_cast<int64_t>(magnitude);
}

// The fewest decimal places that give the float, with digits to spare so that it is no accident.
int PlacesOf(double magnitude, NumberType type) {
  const double limit = type.width == 4 ? 0x1p22 : 0x1p49;
  if (magnitude >= limit) return magnitude < kScaledLimit && magnitude == std::floor(magnitude) ? 0 : kNotDecimal;
  int places = std::min(int(float(std::ilogb(limit) - std::ilogb(magnitude) - 1) * 0.30103F), kMostPlaces);
  auto digits = uint64_t(std::llrint(magnitude * kPowersOfTen[places]));
  for (; places > 0 && digits % 10 == 0; --places) digits /= 10;
  const int64_t error = std::abs(KeyOf(double(digits) / kPowersOfTen[places], type) - KeyOf(magnitude, type));
  return error == 0 || (error <= kNear && double(digits) < limit / 512) ? places : kNotDecimal;
}

int BinaryPlacesOf(double magnitude) {
  return 52 - std::ilogb(magnitude) - std::countr_zero(std::bit_cast<uint64_t>(magnitude) | uint64_t{1} << 52);
}

// The magnitudes of some of the floats that are neither zero nor infinite nor NaN.
template <size_t kCount>
struct Magnitudes {
  void Add(int64_t key, NumberType type) {
    if (const double magnitude = MagnitudeOf(key, type); magnitude > 0 && std::isfinite(magnitude))
      all[size++] = magnitude;
  }

  // The places that are enough for most of the decimals among them, unless more than one in `share` is not one.
  std::optional<int> Places(NumberType type, size_t share = 2) const {
    std::array<uint8_t, kNotDecimal + 1> votes{};
    for (size_t i = 0; i < size; ++i) {
      ++votes[PlacesOf(all[i], type)];
      if (votes[kNotDecimal] > size / share) return std::nullopt;
    }
    int places = kMostPlaces;
    for (size_t finer = votes[places]; places > 0 && finer <= size / 8;) finer += votes[--places];
    return places;
  }

  std::array<double, kCount> all;
  size_t size = 0;
};

bool Inside(KeyRange inner, KeyRange outer) { return inner.min >= outer.min && inner.max <= outer.max; }

}  // namespace

Scale Scale::Decimal(int places) { return {uint8_t(places), {.divisor = kPowersOfTen[places]}}; }

Scale Scale::ReadFrom(ByteReader& in) {
  const auto code = in.Fixed<uint8_t>();
  if (code <= kMostPlaces) return Decimal(code);
  const double given = code == kDivisor || code == kFactor ? in.Fixed<double>() : 0;
  Require(given >= 1 / kMostQuanta && given <= kMostQuanta, "a scale is impossible");
  return {code, code == kFactor ? Quantum{.factor = given} : Quantum{.divisor = given}};
}

void Scale::WriteTo(ByteWriter& out) const {
  out.Fixed(code);
  if (code == kDivisor || code == kFactor) out.Fixed(code == kFactor ? quantum.factor : quantum.divisor);
}

KeyRange Scale::Reach(NumberType type) const {
  const int64_t key = KeyOf(0.99 * kScaledLimit / quantum.per_unit(), type);
  return {~key, key};
}

std::optional<Scale> ChooseScale(const Keys& keys, NumberType type, int zero_bits) {
  constexpr size_t kSampled = 24;
  if (type.width < 4) return std::nullopt;
  Magnitudes<kSampled> sample;
  const size_t picks = std::min(kSampled - 2, keys.size());
  for (size_t i = 0; i < picks; ++i) sample.Add(keys.all[SpreadPosition(i, picks, keys.size())], type);
  sample.Add(keys.range.min, type);
  sample.Add(keys.range.max, type);
  if (sample.size == 0) return std::nullopt;
  if (const std::optional<int> places = sample.Places(type, 8)) return Scale::Decimal(*places);
  // A float32 has too few digits to show a quantum, and so few steps that a dictionary serves.
  if (const auto quantum =
          type.width == 8 && zero_bits < 8 ? FindQuantum({sample.all.data(), sample.size}) : std::nullopt)
    return Scale{quantum->factor == 1 ? Scale::kDivisor : Scale::kFactor, *quantum};
  if (const std::optional<int> places = sample.Places(type)) return Scale::Decimal(*places);

  int places = 0;
  int exponents = 0;
  for (const double magnitude : std::span(sample.all).first(sample.size)) {
    places = std::max(places, BinaryPlacesOf(magnitude));
    exponents += std::ilogb(magnitude);
  }
  const float saved = float(type.mantissa_bits() - places) - float(exponents) / float(sample.size);
  return places <= kMostBinaryPlaces && saved > float(zero_bits + 2)
             ? std::optional(Scale{Scale::kDivisor, {.divisor = std::ldexp(1.0, places)}})
             : std::nullopt;
}

Scaled::Scaled(const Keys& keys, NumberType type, Scale scale)
    : count_(keys.size()), scale_(scale), integers_(count_), corrections_(count_), corrected_(BitmapBytes(count_)) {
  for (int round = 0;; ++round) {
    const size_t inexact =
        Simd().to_scaled(keys.all.data(), count_, type.width, scale_.quantum, integers_.data(), corrections_.data());
    if (inexact == 0) return;
    if (scale_.code > kMostPlaces || round == 2 || inexact < count_ / 1024) break;
    Magnitudes<16> far;
    size_t seen = 0;
    for (size_t i = 0; i < count_ && far.size < far.all.size(); ++i) {
      const bool is_far = uint64_t(corrections_[i]) + kNear > 2 * kNear;
      if (is_far && seen++ % (inexact / 64 + 1) == 0) far.Add(keys.all[i], type);
    }
    const Scale finer = Scale::Decimal(far.Places(type).value_or(0));
    if (seen < count_ / 1024 || finer.code <= scale_.code || !Inside(keys.range, finer.Reach(type))) break;
    scale_ = finer;
  }
  std::fill_n(corrected_.data(), BitmapBytes(count_), 0);
  for (size_t i = 0; i < count_; ++i) {
    const int64_t correction = corrections_[i];
    corrected_[i / 8] |= uint8_t((correction != 0) << (i % 8));
    corrections_[inexact_] = correction;
    inexact_ += correction != 0;
  }
}

float Scaled::Estimate() const {
  const float each = inexact_ > 0 ? EstimateFrame(Keys::Of(corrections_.data(), inexact_)) : 0;
  return EstimateFrame(Keys::Of(integers_.data(), count_)) +
         (ChoiceBits(inexact_, count_) + float(inexact_) * each) / float(count_);
}

void Scaled::Encode(PageWriter& out, const Hints* hints) const {
  out.Tag(Encoding::kScaled);
  scale_.WriteTo(out);
  EncodeFrame(Keys::Of(integers_.data(), count_), out, hints, scale_.quantum.per_unit());
  out.Fixed(uint8_t{inexact_ > 0});
  if (inexact_ == 0) return;
  EncodeBitmap(corrected_.data(), count_, 0.05F, {}, out);
  EncodeFrame(Keys::Of(corrections_.data(), inexact_), out);
}

void DecodeScaled(PageReader& in, Wanted wanted, NumberType type, void* out) {
  const Scale scale = Scale::ReadFrom(in);
  Require(type.is_float() && type.width >= 4, "a scale is impossible");
  DecodeFrame(in, wanted, [&]<class T>(const T* lanes, Affine map) {
    Simd().of<T>().emit_scaled(lanes, wanted.size(), map, scale.quantum, type.width, out);
  });
  if (in.Fixed<uint8_t>() == 0) return;

  const DecodedBitmap corrected(in, wanted.count);
  Require(corrected.ones() > 0, "there are no corrections");
  const WantedSides sides(corrected.bits(), corrected.ones(), wanted);
  WithWidth(type.width, [&]<class Bits>(Bits) {
    const Scratch<Bits> corrections(sides.set.size());
    DecodeFrameAs(in, sides.set, sizeof(Bits), corrections.data());
    const Bits* next = corrections.data();
    ForEachSetBit(sides.bits(), wanted.size(), [&](size_t i) {
      uint8_t* place = static_cast<uint8_t*>(out) + i * sizeof(Bits);
      Store(Bits(Load<Bits>(place) + *next++), place);
    });
  });
}

}  // namespace colonnade
