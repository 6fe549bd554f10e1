// Part of kernels.cc: splitting values by a bitmap, and merging them again.
//
// A Shuffler does this for one vector. AVX-512 has instructions for it, which Highway 1.0 does not expose; elsewhere
// the vector's bits index a table of permutations.

// For each pattern of bits and each lane, where the lane comes from, as `kParts` consecutive indices. When merging,
// the top bit of an index says that it is into the vector of set values.
template <size_t kLanes, size_t kParts, bool kMerging>
alignas(16) constexpr auto kPermutations = [] {
  std::array<uint8_t, (kLanes * kParts) << kLanes> table{};
  for (size_t bits = 0; bits < size_t{1} << kLanes; ++bits) {
    size_t taken[2] = {};
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const size_t bit = (bits >> lane) & 1;
      const size_t rank = taken[bit]++;
      for (size_t part = 0; part < kParts; ++part) {
        uint8_t* row = &table[bits * kLanes * kParts];
        if (kMerging) row[lane * kParts + part] = uint8_t((rank * kParts + part) | (bit << 7));
        if (!kMerging && bit) row[rank * kParts + part] = uint8_t(lane * kParts + part);
      }
    }
  }
  return table;
}();

// Any 128-bit vector permutes bytes.
template <class T>
struct Shuffler {
  static constexpr hn::Full128<T> d{};
  static constexpr size_t kLanes = 16 / sizeof(T);
  using V = hn::Vec<hn::Full128<T>>;

  static HWY_INLINE V Merge(uint64_t bits, V clear, V set) {
    const hn::Full128<uint8_t> bytes;
    const auto from = hn::Load(bytes, &kPermutations<kLanes, sizeof(T), true>[16 * bits]);
    return hn::BitCast(d,
                       hn::Or(hn::TableLookupBytesOr0(hn::BitCast(bytes, clear), from),
                              hn::TableLookupBytesOr0(hn::BitCast(bytes, set), hn::Xor(from, hn::Set(bytes, 0x80)))));
  }
  static HWY_INLINE V Keep(uint64_t bits, V values) {
    const hn::Full128<uint8_t> bytes;
    const auto from = hn::Load(bytes, &kPermutations<kLanes, sizeof(T), false>[16 * bits]);
    return hn::BitCast(d, hn::TableLookupBytes(hn::BitCast(bytes, values), from));
  }
};

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3

template <class T>
  requires(sizeof(T) >= 4 || HWY_TARGET <= HWY_AVX3_DL)
struct Shuffler<T> {
  static constexpr hn::ScalableTag<T> d{};
  static constexpr size_t kLanes = 64 / sizeof(T);
  using V = hn::Vec<hn::ScalableTag<T>>;

  // On AMD, the forms that zero unused lanes wait for whatever last wrote their register, so these keep the input's.
  static HWY_INLINE V Merge(uint64_t bits, V clear, V set) {
    __asm__("" : "+v"(clear.raw), "+v"(set.raw));  // expanding straight from memory is slow on AMD
    if constexpr (sizeof(T) == 2) {
      return V{_mm512_mask_expand_epi16(_mm512_mask_expand_epi16(clear.raw, __mmask32(~bits), clear.raw),
                                        __mmask32(bits), set.raw)};
    } else if constexpr (sizeof(T) == 4) {
      return V{_mm512_mask_expand_epi32(_mm512_mask_expand_epi32(clear.raw, __mmask16(~bits), clear.raw),
                                        __mmask16(bits), set.raw)};
    } else {
      return V{_mm512_mask_expand_epi64(_mm512_mask_expand_epi64(clear.raw, __mmask8(~bits), clear.raw), __mmask8(bits),
                                        set.raw)};
    }
  }
  static HWY_INLINE V Keep(uint64_t bits, V values) {
    if constexpr (sizeof(T) == 2) {
      return V{_mm512_mask_compress_epi16(values.raw, __mmask32(bits), values.raw)};
    } else if constexpr (sizeof(T) == 4) {
      return V{_mm512_mask_compress_epi32(values.raw, __mmask16(bits), values.raw)};
    } else {
      return V{_mm512_mask_compress_epi64(values.raw, __mmask8(bits), values.raw)};
    }
  }
};

#elif HWY_TARGET == HWY_AVX2

// A 256-bit vector permutes 32-bit words.
template <class T>
  requires(sizeof(T) >= 4)
struct Shuffler<T> {
  static constexpr hn::ScalableTag<T> d{};
  static constexpr hn::ScalableTag<int32_t> words{};
  static constexpr size_t kLanes = 32 / sizeof(T);
  using V = hn::Vec<hn::ScalableTag<T>>;

  template <bool kMerging>
  static HWY_INLINE auto Row(uint64_t bits) {
    const auto* row = reinterpret_cast<const int8_t*>(&kPermutations<kLanes, sizeof(T) / 4, kMerging>[8 * bits]);
    return hn::PromoteTo(words, hn::LoadU(hn::Full64<int8_t>(), row));
  }
  static HWY_INLINE V Merge(uint64_t bits, V clear, V set) {
    const auto row = Row<true>(bits);
    const auto from = hn::IndicesFromVec(words, hn::And(row, hn::Set(words, 7)));
    return hn::BitCast(d, hn::IfNegativeThenElse(row, hn::TableLookupLanes(hn::BitCast(words, set), from),
                                                 hn::TableLookupLanes(hn::BitCast(words, clear), from)));
  }
  static HWY_INLINE V Keep(uint64_t bits, V values) {
    return hn::BitCast(d,
                       hn::TableLookupLanes(hn::BitCast(words, values), hn::IndicesFromVec(words, Row<false>(bits))));
  }
};

#endif

// Calls `step(first lane, its vector's bits)` for each vector.
template <size_t kLanes, class Step>
HWY_INLINE void ForEachVector(const uint8_t* bits, size_t count, const Step& step) {
  size_t first = 0;
  for (; first + 64 <= count; first += 64) {
    const auto word = Load<uint64_t>(bits + first / 8);
#pragma GCC unroll 8
    for (size_t lane = 0; lane < 64; lane += kLanes) step(first + lane, (word >> lane) & LowBits(kLanes));
  }
  for (uint64_t word = LoadWord(bits, first, count); first < count; first += kLanes, word >>= kLanes) {
    step(first, word & LowBits(kLanes));
  }
}

template <class T>
void Split(const uint8_t* bits, const T* in, size_t count, T* clear, T* set) {
  using S = Shuffler<T>;
  size_t ones = 0;
  ForEachVector<S::kLanes>(bits, count, [&](size_t first, uint64_t mask) HWY_ATTR {
    const auto values = hn::LoadU(S::d, in + first);
    hn::StoreU(S::Keep(mask ^ LowBits(S::kLanes), values), S::d, clear + (first - ones));
    hn::StoreU(S::Keep(mask, values), S::d, set + ones);
    ones += std::popcount(mask);
  });
}

template <class T>
void Merge(const uint8_t* bits, const T* clear, const T* set, size_t count, T* out) {
  using S = Shuffler<T>;
  size_t ones = 0;
  ForEachVector<S::kLanes>(bits, count, [&](size_t first, uint64_t mask) HWY_ATTR {
    hn::StoreU(S::Merge(mask, hn::LoadU(S::d, clear + (first - ones)), hn::LoadU(S::d, set + ones)), S::d, out + first);
    ones += std::popcount(mask);
  });
}

// Writes the mask that `test(first lane)` gives for each vector of `d`.
template <class D, class Test>
HWY_INLINE void StoreTests(D d, size_t count, uint8_t* bits, const Test& test) {
  for (size_t first = 0; first < count; first += 64) {
    uint64_t word = 0;
    for (size_t lane = 0; lane < 64; lane += hn::Lanes(d)) {
      alignas(8) uint8_t mask[8] = {};
      hn::StoreMaskBits(d, test(first + lane), mask);
      word |= Load<uint64_t>(mask) << lane;
    }
    Store(word & LowBits(count - first), bits + first / 8);
  }
}

void MarkInside(const int64_t* keys, size_t count, std::span<const int64_t> edges, bool invert, uint8_t* bits) {
  const hn::ScalableTag<int64_t> d;
  const auto first = hn::FirstN(d, invert != (edges.size() % 2 == 1) ? hn::Lanes(d) : 0);
  StoreTests(d, count, bits, [&](size_t i) HWY_ATTR {
    auto inside = first;
    for (const int64_t edge : edges) inside = hn::Xor(inside, hn::Lt(hn::LoadU(d, keys + i), hn::Set(d, edge)));
    return inside;
  });
}

size_t ToPositions(const uint8_t* bits, size_t count, uint16_t* out) {
  using S = Shuffler<uint16_t>;
  size_t found = 0;
  const auto lanes = hn::Iota(S::d, 0);
  ForEachVector<S::kLanes>(bits, count, [&](size_t first, uint64_t mask) HWY_ATTR {
    hn::StoreU(S::Keep(mask, hn::Add(lanes, hn::Set(S::d, uint16_t(first)))), S::d, out + found);
    found += std::popcount(mask);
  });
  return found;
}

void ExtractBits(const uint16_t* in, size_t count, int bit, uint8_t* bits) {
  const hn::ScalableTag<uint16_t> d;
  const auto wanted = hn::Set(d, uint16_t(1 << bit));
  StoreTests(d, count, bits, [&](size_t i) HWY_ATTR { return hn::TestBit(hn::LoadU(d, in + i), wanted); });
}
