// Part of kernels.cc: the histograms from which a tree's bins are chosen.

// A float's exponent and leading mantissa bits are exactly the octave and the bucket in it.
template <class T>
void ToBuckets(const T* HWY_RESTRICT in, size_t count, Buckets buckets, uint16_t* HWY_RESTRICT out) {
  using Float = std::conditional_t<sizeof(T) == 8, double, float>;
  using Word = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  using Signed = std::make_signed_t<Word>;
  const Word unit = Word{1} << buckets.precision;
  const int dropped = std::numeric_limits<Float>::digits - 1 - buckets.precision;
  const Word first = std::bit_cast<Word>(Float(unit)) >> dropped;
  for (size_t i = 0; i < count; ++i) {
    const Signed offset = std::make_signed_t<T>(in[i] - T(buckets.center));
    const auto side = Word(offset >> (8 * sizeof(Word) - 1));
    Word distance = (Word(offset) ^ side) + unit;
    if constexpr (sizeof(T) > 2) distance &= ~(distance >> 16);  // so that rounding cannot carry into the bucket
    const Float rounded = sizeof(T) > 2 ? Float(distance) : Float(Signed(distance));
    out[i] = uint16_t(buckets.below + (((std::bit_cast<Word>(rounded) >> dropped) - first) ^ side));
  }
}

// Costs leave out what is the same for every choice: the octave's bits and the log of the total, per value.
void PriceBuckets(const uint32_t* HWY_RESTRICT histogram, size_t count, float bin_cost, float* HWY_RESTRICT counts,
                  float* HWY_RESTRICT costs) {
  for (size_t i = 0; i < count; ++i) {
    counts[i] = float(int32_t(histogram[i]));
    costs[i] = float(int32_t(std::min(histogram[i], 1U))) * bin_cost - counts[i] * Log2(counts[i]);
  }
}

void JoinIntervals(const float* HWY_RESTRICT counts, const float* HWY_RESTRICT costs, size_t count, float width,
                   float bin_cost, float* HWY_RESTRICT joined_counts, float* HWY_RESTRICT joined_costs) {
  for (size_t i = 0; i < count; ++i) {
    const float values = counts[2 * i] + counts[2 * i + 1];
    const float as_one = values * (width - Log2(values)) + bin_cost;
    const float as_two = costs[2 * i] + costs[2 * i + 1];
    joined_counts[i] = values;
    joined_costs[i] = as_one < as_two ? as_one : as_two;
  }
}
