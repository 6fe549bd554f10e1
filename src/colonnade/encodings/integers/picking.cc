#include "colonnade/encodings/integers/picking.h"

#include "colonnade/encodings/integers/bitmap.h"
#include "colonnade/encodings/integers/hinted.h"
#include "colonnade/encodings/integers/runs.h"

namespace colonnade {
namespace {

template <class T>
void PickPacked(PageReader& in, size_t width, size_t count, Picks picks, T* out) {
  Require(width <= 8 * sizeof(T), "packed values are wider than their lane");
  const T base = ReadLane<T>(in);
  const Bytes packed = in.Raw(BitmapBytes(count * width));
  for (size_t i = 0; i < picks.size(); ++i) {
    const size_t bit = picks[i] * width;
    uint64_t value = LoadWord(packed.data(), bit / 8 * 8, count * width) >> (bit % 8);
    if (bit % 8 + width > 64) value |= uint64_t{packed[bit / 8 + 8]} << (64 - bit % 8);
    out[i] = T(base + (value & LowBits(width)));
  }
}

template <class T>
void PickSplit(PageReader& in, Wanted wanted, T* out) {
  const DecodedBitmap bitmap(in, wanted.count);
  Require(bitmap.ones() > 0 && bitmap.ones() < wanted.count, "a split has an empty side");
  const WantedSides sides(bitmap.bits(), bitmap.ones(), wanted);
  const Scratch<T> values(wanted.size());
  DecodeWanted(in, sides.clear, values.data());
  DecodeWanted(in, sides.set, &values[sides.clear.size()]);
  Simd().of<T>().merge(sides.bits(), values.data(), &values[sides.clear.size()], wanted.size(), out);
}

template <class T>
void PickRuns(PageReader& in, size_t count, Picks picks, T* out) {
  const RunLengths lengths(in, count);
  const Scratch<uint16_t> runs(picks.size());
  size_t run = 0;
  size_t last = lengths.repeats[0];
  for (size_t i = 0; i < picks.size(); ++i) {
    while (picks[i] > last) last += 1 + lengths.repeats[++run];
    runs[i] = uint16_t(run);
  }
  DecodeWanted(in, {lengths.runs, Picks(runs.data(), picks.size())}, out);
}

}  // namespace

WantedSides::WantedSides(const uint8_t* bits, size_t ones, Wanted wanted)
    : clear{wanted.count - ones},
      set{ones},
      ranks_(wanted.picks ? 2 * wanted.size() + 2 : 0),
      picked_bits_(wanted.picks ? BitmapBytes(wanted.size()) : 0),
      bits_(wanted.picks ? picked_bits_.data() : bits) {
  if (!wanted.picks) return;
  uint16_t* set_ranks = &ranks_[wanted.size() + 1];
  const size_t picked_ones =
      Simd().rank_picks(bits, wanted.count, *wanted.picks, picked_bits_.data(), ranks_.data(), set_ranks);
  clear.picks = Picks(ranks_.data(), wanted.size() - picked_ones);
  set.picks = Picks(set_ranks, picked_ones);
}

template <class T>
void DecodeWanted(PageReader& in, Wanted wanted, T* out) {
  if (!wanted.picks) return DecodeHinted(in, wanted.count, wanted.hints, out);
  const Picks picks = *wanted.picks;
  const Encoding encoding = PageReader(in).Tag();
  const bool are_few = 48 * picks.size() <= wanted.count;
  if (encoding <= Encoding::kPacked && 8 * picks.size() <= wanted.count)
    return PickPacked(in, size_t(in.Tag()), wanted.count, picks, out);
  if (encoding == Encoding::kSplit && are_few) {
    const PageReader::Level level(in);
    in.Tag();
    return PickSplit(in, wanted, out);
  }
  if (encoding == Encoding::kRuns && are_few) {
    const PageReader::Level level(in);
    in.Tag();
    return PickRuns(in, wanted.count, picks, out);
  }
  const Scratch<T> all(wanted.count);
  DecodeHinted(in, wanted.count, wanted.hints, all.data());
  Simd().of<uint16_t>().emit_entries(picks.data(), picks.size(), all.data(), sizeof(T), out);
}

template void DecodeWanted(PageReader&, Wanted, uint16_t*);
template void DecodeWanted(PageReader&, Wanted, uint32_t*);
template void DecodeWanted(PageReader&, Wanted, uint64_t*);

}  // namespace colonnade
