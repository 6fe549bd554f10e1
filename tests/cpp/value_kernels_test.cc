// The kernels over keys, floats, histograms and text, each against a scalar loop.
#include <cmath>

#include "support.h"

namespace colonnade {
namespace {

using enum NumberClass;

constexpr NumberType kFloats[] = {{2, kFloat}, {4, kFloat}, {8, kFloat}};

template <class T>
class FloatKernel : public testing::Test {};
using Lanes = testing::Types<uint16_t, uint32_t, uint64_t>;
TYPED_TEST_SUITE(FloatKernel, Lanes);

uint64_t FloatBits(double value, size_t width) {
  return width == 4 ? std::bit_cast<uint32_t>(float(value)) : std::bit_cast<uint64_t>(value);
}

// Every power of ten that a scale can have, and some powers of two.
std::vector<double> Divisors() {
  std::vector<double> divisors = {2, 0x1p30, 0x1p64, 30, 0.1, 572957.7951308232, 0x1.fffffffffffffp-3, 1};
  while (divisors.back() < 1e22) divisors.push_back(divisors.back() * 10);
  return divisors;
}

TEST(Keys, SortAsFloatsDo) {
  constexpr NumberType kType = {8, kFloat};
  const double nan = std::nan("");
  const std::vector<double> ascending = {-nan, -HUGE_VAL, -1.5, -5e-324, -0.0, 0.0, 5e-324, 1.5, HUGE_VAL, nan};
  std::vector<int64_t> keys(ascending.size());
  Simd().to_keys(ascending.data(), keys.size(), kType, keys.data());
  for (size_t i = 0; i < keys.size(); ++i) {
    EXPECT_TRUE(i == 0 || keys[i - 1] < keys[i]) << i;
    EXPECT_EQ(kType.IsNan(keys[i]), std::isnan(ascending[i])) << i;
  }
}

TEST(KeyKernel, ToKeysAndTheirRange) {
  ForEachSetAndLength([](size_t count, Random& random) {
    for (const uint8_t width : {1, 2, 4, 8}) {
      for (const NumberClass number_class : {kUnsigned, kSigned, width > 1 ? kFloat : kSigned}) {
        const NumberType type = {width, number_class};
        const auto bits = Generate<uint64_t>(count, [&](size_t) { return random.Bits() & LowBits(8 * width); });
        const auto expected = Generate<int64_t>(count, [&](size_t i) { return KeyOfBits(bits[i], type); });
        const ByteVector values = Narrowed(count, width, [&](size_t i) { return bits[i]; });
        std::vector<int64_t> keys(count);
        const KeyRange range = Simd().to_keys(values.data(), count, type, keys.data());
        ASSERT_EQ(keys, expected) << int(width) << " bytes of class " << int(number_class);
        for (const KeyRange found : {range, Simd().key_range(keys.data(), count)}) {
          ASSERT_EQ(found.min, std::ranges::min(expected));
          ASSERT_EQ(found.max, std::ranges::max(expected));
        }
        ASSERT_EQ(Narrowed(count, width, [&](size_t i) { return type.BitsOf(keys[i]); }), values);
        ASSERT_TRUE(Simd().to_keys(nullptr, 0, type, nullptr).empty());
      }
    }
  });
}

TEST(KeyKernel, OrOfFloatBits) {
  ForEachSetAndLength([](size_t count, Random& random) {
    for (const NumberType type : kFloats) {
      auto bits = Generate<uint64_t>(count, [&](size_t) { return random.Below(4) << (8 * type.width - 2); });
      bits[random.Below(count)] |= random.Bits() & LowBits(8 * type.width);
      uint64_t all = 0;
      for (const uint64_t value : bits) all |= value;
      const auto keys = Generate<int64_t>(count, [&](size_t i) { return KeyOfBits(bits[i], type); });
      ASSERT_EQ(Simd().or_of_float_bits(keys.data(), count) & LowBits(type.mantissa_bits()),
                all & LowBits(type.mantissa_bits()));
    }
  });
}

TYPED_TEST(FloatKernel, EmitFloatBits) {
  using T = TypeParam;
  ForEachSetAndLength([](size_t count, Random& random) {
    const auto in = Generate<T>(count, [&](size_t) { return random.Bits(); });
    for (const NumberType type : kFloats) {
      for (const int shift : {0, int(random.Below(type.mantissa_bits())), type.mantissa_bits()}) {
        const Affine map = {random.Bits(), random.Chance(0.5) ? 1 : random.Bits()};
        ByteVector out(count * type.width);
        Simd().of<T>().emit_float_bits(in.data(), count, map, shift, type.width, out.data());
        ASSERT_EQ(out, Narrowed(count, type.width, [&](size_t i) {
                    const int64_t key = KeyOfBits((map.base + in[i] * map.step) << shift, {type.width, kSigned});
                    return type.BitsOf(key) >> shift << shift;
                  }));
      }
    }
  });
}

template <class T>
void ExpectRealDivision(size_t count, Random& random) {
  for (const double divisor : Divisors()) {
    const auto in = Generate<T>(count, [&](size_t) { return random.AnyWidth(48); });
    const uint64_t base = random.AnyWidth(50);
    const Affine map = {random.Chance(0.5) ? base : 0 - base, random.Chance(0.5) ? 1U : 3U};
    for (const size_t width : {4, 8}) {
      ByteVector out(count * width);
      Simd().of<T>().emit_scaled(in.data(), count, map, {1, divisor}, width, out.data());
      ASSERT_EQ(out, Narrowed(count, width,
                              [&](size_t i) {
                                return FloatBits(double(int64_t(map.base + in[i] * map.step)) / divisor, width);
                              }))
          << divisor << ", " << width << " bytes";
      Simd().of<T>().emit_scaled(in.data(), count, map, {divisor / 1e9, 1}, width, out.data());
      ASSERT_EQ(out, Narrowed(count, width, [&](size_t i) {
                  return FloatBits(double(int64_t(map.base + in[i] * map.step)) * (divisor / 1e9), width);
                }));
    }
  }
}

TYPED_TEST(FloatKernel, EmitScaledIsARealDivisionOrProduct) { ForEachSetAndLength(ExpectRealDivision<TypeParam>); }

// The quotients that a reciprocal is most likely to round wrongly are those next to the midpoint of two doubles:
// k * 2^s = m * 5^e + r, for an odd m of 54 bits and a tiny r. So k is r / 2^s modulo 5^e.
TEST(ScaledKernel, DividesExactlyNextToMidpoints) {
  uint64_t fives = 1;
  for (int places = 1; places <= 22; ++places) {
    fives *= 5;
    std::vector<uint64_t> in = {uint64_t(kScaledLimit) - 1, 1 - uint64_t(kScaledLimit)};
    for (uint64_t r = 1; r < 40; ++r) {
      uint64_t k = r % fives;
      for (int s = 1; s < 54 + BitWidth(fives); ++s) {
        k = (k % 2 == 0 ? k : k + fives) / 2;
        const int bits = 53 + BitWidth(fives) - s;
        if (bits > 51) continue;
        const uint64_t lift = (uint64_t{1} << bits >> 1) / fives * fives;
        for (const uint64_t near : {lift + k, lift + fives - k}) {
          if (double(near) < kScaledLimit) in.push_back(near);
        }
      }
    }
    const double divisor = std::ldexp(double(fives), places);
    const auto expected = Generate<double>(in.size(), [&](size_t i) { return double(int64_t(in[i])) / divisor; });
    ForEachInstructionSet([&] {
      std::vector<double> out(in.size());
      Simd().of<uint64_t>().emit_scaled(in.data(), in.size(), {}, {1, divisor}, 8, out.data());
      ASSERT_EQ(out, expected) << divisor;
    });
  }
}

TEST(ScaledKernel, ToScaled) {
  ForEachSetAndLength([](size_t count, Random& random) {
    for (const uint8_t width : {4, 8}) {
      const double divisor = random.Pick(Divisors());
      const auto values = Generate<double>(count, [&](size_t) {
        const double whole = double(random.AnyWidth(50));
        const double value = (whole + random.Pick(std::array{0.0, 0.0, 0.3, 0.5})) / divisor;
        return (random.Chance(0.5) ? 1 : -1) * (width == 4 ? float(value) : value);
      });
      const auto keys =
          Generate<int64_t>(count, [&](size_t i) { return KeyOfBits(FloatBits(values[i], width), {width, kFloat}); });
      std::vector<int64_t> scaled(count);
      std::vector<int64_t> corrections(count);
      const size_t inexact =
          Simd().to_scaled(keys.data(), count, width, {1, divisor}, scaled.data(), corrections.data());
      ASSERT_EQ(scaled, Generate<int64_t>(count, [&](size_t i) { return std::nearbyint(values[i] * divisor); }));
      ASSERT_EQ(corrections, Generate<int64_t>(count, [&](size_t i) {
                  return KeyOfBits(FloatBits(values[i], width) - FloatBits(double(scaled[i]) / divisor, width),
                                   {width, kSigned});
                }));
      ASSERT_EQ(inexact, count - std::ranges::count(corrections, 0));
    }
  });
}

TEST(HistogramKernel, Log2IsClose) {
  for (int step = -2000; step < 6000; ++step) {
    const float x = std::exp2(float(step) / 199);
    ASSERT_NEAR(Log2(x), std::log2(x), 3e-4) << x;
  }
}

// To the bit, since these costs decide the bytes of a file.
TEST(HistogramKernel, PriceBucketsAndJoinIntervals) {
  ForEachSetAndLength([](size_t count, Random& random) {
    constexpr float kBinCost = 11.3F;
    constexpr float kWidth = 1;
    const auto histogram = Generate<uint32_t>(2 * count, [&](size_t) { return random.AnyWidth(12); });
    std::vector<float> counts(2 * count);
    std::vector<float> costs(2 * count);
    Simd().price_buckets(histogram.data(), 2 * count, kBinCost, counts.data(), costs.data());
    ASSERT_EQ(counts, Generate<float>(2 * count, [&](size_t i) { return histogram[i]; }));
    ASSERT_EQ(costs, Generate<float>(2 * count, [&](size_t i) {
                return histogram[i] == 0 ? 0 : kBinCost - counts[i] * Log2(counts[i]);
              }));

    std::vector<float> sums(count);
    std::vector<float> best(count);
    Simd().join_intervals(counts.data(), costs.data(), count, kWidth, kBinCost, sums.data(), best.data());
    ASSERT_EQ(sums, Generate<float>(count, [&](size_t i) { return histogram[2 * i] + histogram[2 * i + 1]; }));
    ASSERT_EQ(best, Generate<float>(count, [&](size_t i) {
                return std::min(sums[i] * (kWidth - Log2(sums[i])) + kBinCost, costs[2 * i] + costs[2 * i + 1]);
              }));
  });
}

TEST(TextKernel, EmitTextFillsItsRoomExactly) {
  ForEachSetAndLength([](size_t count, Random& random) {
    const size_t longest = random.Pick(std::array{1, 4, 5, 16, 17, 48, 49, 100});
    const ByteVector pool = WithSlack(Generate<uint8_t>(120, [&](size_t) { return random.Bits(); }));
    const auto entries = Generate<TextEntry>(20, [&](size_t) {
      const auto size = uint32_t(random.Below(longest + 1));
      return TextEntry{uint32_t(random.Below(121 - size)), size};
    });
    const auto codes = Generate<uint32_t>(count, [&](size_t) { return random.Below(entries.size()); });
    for (const size_t end_width : {4, 8}) {
      const uint64_t start = random.AnyWidth(8 * end_width - 2);
      ByteVector text;
      const ByteVector expected_ends = Narrowed(count, end_width, [&](size_t i) {
        const TextEntry entry = entries[codes[i]];
        text.insert(text.end(), &pool[entry.start], &pool[entry.start + entry.size]);
        return start + text.size();
      });
      for (const size_t room : {text.size(), text.size() + 1, text.size() / 2, text.size() - !text.empty()}) {
        ByteVector out(room);
        ByteVector ends(count * end_width);
        ASSERT_EQ(Simd().emit_text(codes.data(), count, entries.data(), longest, pool.data(), out, start, end_width,
                                   ends.data()),
                  room == text.size());
        if (room != text.size()) continue;
        ASSERT_EQ(out, text);
        ASSERT_EQ(ends, expected_ends);
      }
    }
  });
}

}  // namespace
}  // namespace colonnade
