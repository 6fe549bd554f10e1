// Part of kernels.cc: bitmaps.

size_t CountBits(const uint8_t* bits, size_t count) {
  size_t ones = 0;
  for (size_t word = 0; word < count / 64; ++word) ones += std::popcount(Load<uint64_t>(bits + 8 * word));
  return ones + std::popcount(LoadWord(bits, count / 64 * 64, count));
}

size_t FindSetBit(const uint64_t* words, size_t rank) {
  size_t index = 0;
  for (; rank >= size_t(std::popcount(words[index])); ++index) rank -= std::popcount(words[index]);
  uint64_t word = words[index];
  for (; rank > 0; --rank) word &= word - 1;
  return 64 * index + std::countr_zero(word);
}

size_t RankPicks(const uint8_t* bits, size_t count, std::span<const uint16_t> picks, uint8_t* picked_bits,
                 uint16_t* clear, uint16_t* set) {
  if (picks.empty()) return 0;
  std::array<uint16_t, (UINT16_MAX + 1) / 64> before;  // set bits before each word
  before[0] = 0;
  for (size_t word = 0; word < picks.back() / 64U; ++word)
    before[word + 1] = uint16_t(before[word] + std::popcount(Load<uint64_t>(bits + 8 * word)));
  size_t ones = 0;
  unsigned byte = 0;
  for (size_t i = 0; i < picks.size(); ++i) {
    const size_t pick = picks[i];
    const uint64_t word = LoadWord(bits, pick / 64 * 64, count);
    const size_t rank = before[pick / 64] + std::popcount(word & LowBits(pick % 64));
    const unsigned bit = (word >> (pick % 64)) & 1;
    clear[i - ones] = uint16_t(pick - rank);
    set[ones] = uint16_t(rank);
    ones += bit;
    byte = (i % 8 == 0 ? 0 : byte) | bit << (i % 8);
    picked_bits[i / 8] = uint8_t(byte);
  }
  return ones;
}

void BitsToBytes(const uint8_t* bits, size_t count, bool invert, uint8_t* out) {
  const hn::CappedTag<uint8_t, 64> d;
  for (size_t first = 0; first < count; first += 64) {
    alignas(8) uint8_t word[16] = {};  // LoadMaskBits reads eight bytes wherever it starts
    Store(LoadWord(bits, first, count) ^ (invert ? ~uint64_t{0} : 0), word);
    for (size_t lane = 0; lane < 64; lane += hn::Lanes(d)) {
      hn::StoreU(hn::IfThenElseZero(hn::LoadMaskBits(d, word + lane / 8), hn::Set(d, 1)), d, out + first + lane);
    }
  }
}

void BytesToBits(const uint8_t* bytes, size_t count, bool invert, uint8_t* out) {
  const hn::CappedTag<uint8_t, 64> d;
  size_t done = 0;
  for (; done + hn::Lanes(d) <= count; done += hn::Lanes(d)) {
    const auto zero = hn::Eq(hn::LoadU(d, bytes + done), hn::Zero(d));
    hn::StoreMaskBits(d, invert ? zero : hn::Not(zero), out + done / 8);
  }
  uint64_t word = 0;
  for (size_t i = done; i < count; ++i) word |= uint64_t{(bytes[i] == 0) == invert} << (i - done);
  Store(word, out + done / 8);
}
