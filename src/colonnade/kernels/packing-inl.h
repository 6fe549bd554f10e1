// Part of kernels.cc: bit-packing. Values lie one after another, so a run of any length wastes under a byte.

class BitPacker {
 public:
  explicit BitPacker(uint8_t* out) : out_(out) {}

  // Requires at most 56 bits.
  HWY_INLINE void Put(uint64_t bits, int count) {
    pending_ |= bits << used_;
    used_ += count;
    Store(pending_, out_);
    out_ += used_ / 8;
    pending_ >>= used_ & ~7U;
    used_ &= 7;
  }

 private:
  uint8_t* out_;
  uint64_t pending_ = 0;
  unsigned used_ = 0;
};

// Joins the two halves of each lane, which hold `width` bits each.
template <class D, class V>
HWY_INLINE hn::Vec<D> JoinHalves(D d, V halves, int width) {
  constexpr int kHalf = 4 * sizeof(hn::TFromD<D>);
  const auto v = hn::BitCast(d, halves);
  return hn::Or(hn::And(v, hn::Set(d, hn::TFromD<D>(LowBits(kHalf)))),
                hn::ShiftLeftSame(hn::ShiftRight<kHalf>(v), width));
}

// Vectors first close the gaps inside each 64-bit word, so that the serial part has fewer pieces to join.
template <class T>
void Pack(const T* in, size_t count, T base, int width, uint8_t* out) {
  if (width == 0) return;
  const hn::ScalableTag<T> d;
  const hn::Repartition<uint64_t, decltype(d)> words;
  constexpr size_t kPerWord = 8 / sizeof(T);
  constexpr size_t kBatch = 64;
  const int word_bits = int(kPerWord) * width;
  BitPacker packer(out);
  const auto put = [&](uint64_t bits, int size) HWY_ATTR {
    if (size <= 56) return packer.Put(bits, size);
    packer.Put(uint32_t(bits), 32);
    packer.Put(bits >> 32, size - 32);
  };

  size_t done = 0;
  for (; done + kBatch <= count; done += kBatch) {
    HWY_ALIGN uint64_t joined[kBatch / kPerWord];
    for (size_t i = 0; i < kBatch; i += hn::Lanes(d)) {
      const auto v = hn::Sub(hn::LoadU(d, in + done + i), hn::Set(d, base));
      if constexpr (kPerWord == 4) {
        hn::Store(JoinHalves(words, JoinHalves(hn::Repartition<uint32_t, decltype(d)>(), v, width), 2 * width), words,
                  joined + i / 4);
      } else if constexpr (kPerWord == 2) {
        hn::Store(JoinHalves(words, v, width), words, joined + i / 2);
      } else {
        hn::Store(v, words, joined + i);
      }
    }
    for (const uint64_t word : joined) put(word, word_bits);
  }
  for (; done < count; ++done) put(T(in[done] - base), width);
}

// Each lane picks the two words that its bits straddle, and shifts them together. Eight values fill whole bytes, so
// the pattern repeats after one vector, or after a few if they are short.
template <class T>
void Unpack(Bytes in, size_t count, T base, int width, T* out) {
  if (width == 0) {
    const hn::ScalableTag<T> d;
    for (size_t i = 0; i < count; i += hn::Lanes(d)) hn::StoreU(hn::Set(d, base), d, out + i);
    return;
  }
  using Word = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  constexpr hn::ScalableTag<Word> d;
  constexpr size_t kLanes = hn::MaxLanes(d);
  constexpr size_t kGroup = std::max<size_t>(kLanes, 8);
  constexpr size_t kSteps = kGroup / kLanes;
  constexpr Word kBits = 8 * sizeof(Word);
  constexpr size_t kReach = kGroup * sizeof(Word) + sizeof(Word);  // the most bytes that a group loads

  decltype(hn::IndicesFromVec(d, hn::Zero(d))) picks[kSteps];
  hn::Vec<decltype(d)> down[kSteps];
  hn::Vec<decltype(d)> up[kSteps];
  for (size_t step = 0; step < kSteps; ++step) {
    const auto bit =
        hn::Add(hn::Mul(hn::Iota(d, 0), hn::Set(d, Word(width))), hn::Set(d, Word(step * kLanes * width % 8)));
    picks[step] = hn::IndicesFromVec(d, hn::ShiftRight<std::countr_zero(kBits)>(bit));
    down[step] = hn::And(bit, hn::Set(d, kBits - 1));
    up[step] = hn::Sub(hn::Set(d, kBits - 1), down[step]);
  }
  const auto mask = hn::Set(d, Word(LowBits(width)));
  const auto bases = hn::Set(d, base);
  const auto unpack_group = [&](const uint8_t* from, T* to) HWY_ATTR {
    const hn::Repartition<uint8_t, decltype(d)> bytes;
    for (size_t step = 0; step < kSteps; ++step) {
      const uint8_t* at = from + step * kLanes * width / 8;
      const auto low = hn::TableLookupLanes(hn::BitCast(d, hn::LoadU(bytes, at)), picks[step]);
      const auto high = hn::TableLookupLanes(hn::BitCast(d, hn::LoadU(bytes, at + sizeof(Word))), picks[step]);
      const auto v =
          hn::Add(hn::And(hn::Or(hn::Shr(low, down[step]), hn::Shl(hn::Add(high, high), up[step])), mask), bases);
      if constexpr (sizeof(T) == 2) {
        const hn::Rebind<T, decltype(d)> narrow;
        hn::StoreU(hn::TruncateTo(narrow, v), narrow, to + step * kLanes);
      } else {
        hn::StoreU(v, d, to + step * kLanes);
      }
    }
  };

  const size_t group_bytes = kGroup * width / 8;
  size_t done = 0;
  size_t at = 0;
  for (; done < count && at + kReach <= in.size(); done += kGroup, at += group_bytes) unpack_group(&in[at], out + done);
  if (done >= count) return;
  uint8_t tail[2 * kReach] = {};
  std::memcpy(tail, &in[at], in.size() - at);
  for (at = 0; done < count; done += kGroup, at += group_bytes) unpack_group(tail + at, out + done);
}
