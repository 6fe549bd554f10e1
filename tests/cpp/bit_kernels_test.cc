// The kernels and other loops over bitmaps, each against a loop that takes one bit at a time.
#include <set>

#include "colonnade/encodings/integers/bitmap.h"
#include "support.h"

namespace colonnade {
namespace {

TEST(InstructionSets, EachHasKernelsOfItsOwn) {
  std::set<int64_t> targets;
  ForEachInstructionSet([&] { targets.insert(Simd().target); });
  EXPECT_EQ(targets.size(), InstructionSets().size());
  EXPECT_TRUE(Fails(Fault::kArgument, "'MMX'", [] { LimitInstructionSet("MMX"); }));
}

TEST(BitKernel, CountBits) {
  EXPECT_EQ(Simd().count_bits(nullptr, 0), 0);
  ForEachSetAndLength([](size_t count, Random& random) {
    const ByteVector bits = RandomBitmap(count, random);
    size_t ones = 0;
    for (size_t i = 0; i < count; ++i) ones += GetBit(bits.data(), i);
    ASSERT_EQ(Simd().count_bits(bits.data(), count), ones);
  });
}

TEST(BitKernel, BetweenBitsAndBytes) {
  ForEachSetAndLength([](size_t count, Random& random) {
    for (const bool invert : {false, true}) {
      const ByteVector bits = RandomBitmap(count, random);
      ByteVector out = Room<uint8_t>(count);
      Simd().bits_to_bytes(bits.data(), count, invert, out.data());
      ASSERT_EQ(First(count, out),
                Generate<uint8_t>(count, [&](size_t i) { return GetBit(bits.data(), i) != invert; }));

      const auto bytes = Generate<uint8_t>(count, [&](size_t) { return random.AnyWidth(8); });
      out = Room<uint8_t>(bits.size());
      Simd().bytes_to_bits(bytes.data(), count, invert, out.data());
      ASSERT_EQ(First(bits.size(), out), Bitmap(count, [&](size_t i) { return (bytes[i] != 0) != invert; }));
    }
  });
}

TEST(BitKernel, ExtractBits) {
  ForEachSetAndLength([](size_t count, Random& random) {
    const auto in = WithSlack(Generate<uint16_t>(count, [&](size_t) { return random.Bits(); }));
    for (int bit = 0; bit < 16; ++bit) {
      ByteVector out = Room<uint8_t>(BitmapBytes(count));
      Simd().extract_bits(in.data(), count, bit, out.data());
      ASSERT_EQ(First(BitmapBytes(count), out), Bitmap(count, [&](size_t i) { return (in[i] >> bit) & 1; })) << bit;
    }
  });
}

TEST(BitKernel, MarkFlips) {
  ForEachSetAndLength([](size_t count, Random& random) {
    const ByteVector bits = RandomBitmap(count, random);
    ByteVector out = Room<uint8_t>(bits.size());
    Simd().mark_flips(bits.data(), count, out.data());
    ASSERT_EQ(First(bits.size(), out),
              Bitmap(count, [&](size_t i) { return GetBit(bits.data(), i) != (i > 0 && GetBit(bits.data(), i - 1)); }));
  });
}

TEST(BitKernel, BetweenBitsAndGaps) {
  ForEachSetAndLength([](size_t count, Random& random) {
    const ByteVector bits = RandomBitmap(count, random);
    std::vector<uint16_t> gaps;
    size_t end = 0;
    for (size_t i = 0; i < count; ++i) {
      if (GetBit(bits.data(), i)) gaps.push_back(uint16_t(i - std::exchange(end, i + 1)));
    }
    std::vector<uint16_t> out = Room<uint16_t>(count);
    Simd().to_gaps(bits.data(), count, out.data());
    ASSERT_EQ(First(gaps.size(), out), gaps);

    std::vector<uint64_t> words(DivideUp(count, 64));
    ASSERT_EQ(Simd().from_gaps(gaps.data(), gaps.size(), count, words.data()), end);
    ASSERT_EQ(Narrowed(words.size(), 8, [&](size_t i) { return words[i]; }),
              Bitmap(64 * words.size(), [&](size_t i) { return i < count && GetBit(bits.data(), i); }));

    gaps.insert(gaps.end(), {uint16_t(count - end), 65535});
    ASSERT_GT(Simd().from_gaps(gaps.data(), gaps.size(), count, words.data()), count);
  });
}

TEST(MergeExactly, InterleavesItemsOfEveryWidth) {
  ForEachSetAndLength([](size_t count, Random& random) {
    const ByteVector bits = RandomBitmap(count, random);
    for (const size_t width : {1, 2, 4, 8}) {
      const ByteVector all = Narrowed(count, width, [&](size_t) { return random.Bits(); });
      ByteVector sides[2];
      for (size_t i = 0; i < all.size(); ++i) sides[GetBit(bits.data(), i / width)].push_back(all[i]);
      ByteVector out(all.size());
      MergeExactly(bits.data(), count, width, WithSlack(sides[0]).data(), WithSlack(sides[1]).data(), out.data());
      ASSERT_EQ(out, all) << width;
    }
  });
}

TEST(CopyBits, AtEveryAlignmentKeepsTheNeighbours) {
  Random random(1);
  for (size_t count = 0; count < 140; ++count) {
    for (size_t from = 0; from < 10; ++from) {
      for (size_t to = 0; to < 10; ++to) {
        const ByteVector source = RandomBitmap(from + count, random);
        const bool ones = random.Chance(0.1);
        const bool neighbour = random.Chance(0.5);
        const auto outside = [&](size_t i) { return i < to || i >= to + count; };
        ByteVector out = Bitmap(RoundUp(to + count, 8), [&](size_t i) { return outside(i) && neighbour; });
        CopyBits(ones ? nullptr : source.data(), from, count, out.data(), to);
        ASSERT_EQ(out, Bitmap(8 * out.size(),
                              [&](size_t i) {
                                return outside(i) ? neighbour : ones || GetBit(source.data(), from + i - to);
                              }))
            << count << " bits from " << from << " to " << to;
      }
    }
  }
}

TEST(CopyBits, ThreadsFillNeighbouringStretches) {
  const ScopedThreads threads(4);
  Random random(1);
  for (const size_t stretch : {1, 3, 13, 67}) {
    constexpr size_t kStretches = 20'000;
    const ByteVector source = Bitmap(stretch * kStretches, [&](size_t) { return random.Chance(0.9); });
    ByteVector out(source.size());
    ParallelFor(kStretches, SIZE_MAX,
                [&](size_t i) { CopyBits(source.data(), i * stretch, stretch, out.data(), i * stretch); });
    ASSERT_EQ(out, source) << stretch;
  }
}

}  // namespace
}  // namespace colonnade
