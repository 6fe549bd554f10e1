// Part of kernels.cc: values, and bits, in terms of their neighbours.

template <class T>
void Differences(const T* HWY_RESTRICT in, size_t count, T* HWY_RESTRICT out) {
  for (size_t i = 1; i < count; ++i) out[i - 1] = T(in[i] - in[i - 1]);
}

// Sums inside each 128-bit block by shifts, and then passes the blocks' totals on.
template <class T>
void PrefixSum(T* values, size_t count) {
  constexpr hn::ScalableTag<T> d;
  constexpr hn::Repartition<uint32_t, decltype(d)> words;
  constexpr hn::Repartition<uint8_t, decltype(d)> bytes;
  constexpr uint32_t kWords = hn::MaxLanes(words);
  const auto word = hn::Iota(words, 0);
  const auto last_in_block =
      hn::Or(hn::And(hn::Iota(bytes, 0), hn::Set(bytes, sizeof(T) - 1)), hn::Set(bytes, 16 - sizeof(T)));
  const auto move = [&](auto v, auto from) HWY_ATTR {
    return hn::TableLookupLanes(hn::BitCast(words, v),
                                hn::IndicesFromVec(words, hn::And(from, hn::Set(words, kWords - 1))));
  };
  const auto shift_up = [&](auto v, uint32_t by) HWY_ATTR {
    return hn::BitCast(d, hn::IfThenZeroElse(hn::FirstN(words, by), move(v, hn::Sub(word, hn::Set(words, by)))));
  };

  auto carry = hn::Zero(d);
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    auto v = hn::LoadU(d, values + i);
    if constexpr (sizeof(T) <= 2) v = hn::Add(v, hn::ShiftLeftBytes<2>(d, v));
    if constexpr (sizeof(T) <= 4) v = hn::Add(v, hn::ShiftLeftBytes<4>(d, v));
    v = hn::Add(v, hn::ShiftLeftBytes<8>(d, v));
    auto totals = hn::BitCast(d, hn::TableLookupBytes(hn::BitCast(bytes, v), last_in_block));
    for (uint32_t by = 4; by < kWords; by *= 2) {
      const auto earlier = shift_up(totals, by);
      v = hn::Add(v, earlier);
      totals = hn::Add(totals, earlier);
    }
    hn::StoreU(hn::Add(v, carry), d, values + i);
    carry = hn::Add(carry, kWords > 4 ? hn::BitCast(d, move(totals, hn::Or(word, hn::Set(words, ~3U)))) : totals);
  }
}

template <class T>
void MarkRunEnds(const T* in, size_t count, uint8_t* bits) {
  const hn::ScalableTag<T> d;
  StoreTests(d, count, bits, [&](size_t i) HWY_ATTR { return hn::Ne(hn::LoadU(d, in + i), hn::LoadU(d, in + i + 1)); });
  SetBit(bits, count - 1);
}

template <class T>
void Repeat(const T* values, const uint16_t* repeats, size_t count, T* out) {
  const hn::ScalableTag<T> d;
  for (size_t run = 0; run < count; ++run) {
    const auto value = hn::Set(d, values[run]);
    const size_t last = repeats[run];
    for (size_t i = 0; i <= last; i += hn::Lanes(d)) hn::StoreU(value, d, out + i);
    out += last + 1;
  }
}

void MarkFlips(const uint8_t* bits, size_t count, uint8_t* out) {
  uint64_t previous = 0;
  for (size_t first = 0; first < count; first += 64) {
    const uint64_t word = LoadWord(bits, first, count);
    Store((word ^ (word << 1) ^ (previous >> 63)) & LowBits(count - first), out + first / 8);
    previous = word;
  }
}

void ToGaps(const uint8_t* bits, size_t count, uint16_t* HWY_RESTRICT out) {
  const Scratch<uint16_t> memory(count + 1);
  uint16_t* HWY_RESTRICT positions = memory.data();
  positions[0] = UINT16_MAX;
  const size_t found = ToPositions(bits, count, positions + 1);
  for (size_t i = 0; i < found; ++i) out[i] = uint16_t(positions[i + 1] - positions[i] - 1);
}

// The word being filled stays in a register, since reading it back from memory would chain the steps together.
size_t FromGaps(const uint16_t* gaps, size_t count, size_t limit, uint64_t* words) {
  size_t position = SIZE_MAX;
  uint64_t word = 0;
  for (size_t i = 0; i < count; ++i) {
    const size_t next = position + 1 + gaps[i];
    if (next >= limit) [[unlikely]] {
      return next + 1;
    }
    word = (word & (0 - uint64_t{(next ^ position) < 64})) | (uint64_t{1} << (next % 64));
    words[next / 64] = word;
    position = next;
  }
  return position + 1;
}
