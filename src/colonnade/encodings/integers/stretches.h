// Stretches: a run cut into parts that are each encoded in their own way, for values that change their habits.
#pragma once

#include "colonnade/encodings/integers/integers.h"

namespace colonnade {

// Halves a run for as long as that pays or nearly does, and then keeps the cuts that paid in the end.
template <class T>
class StretchCutter {
 public:
  struct Stretch {
    size_t first;
    size_t end;
    PageWriter bytes;
  };

  StretchCutter(std::span<const T> values, std::span<const uint32_t> edges, Cascade cascade)
      : values_(values), edges_(edges), cascade_(cascade) {
    Cut(Encoded(0, values.size()));
  }

  const std::vector<Stretch>& stretches() const { return kept_; }

 private:
  static constexpr size_t kShortest = 256;
  static constexpr size_t kStretchBytes = 12;  // for its count, and its time to decode
  static constexpr size_t kMargin = 256;       // one part in this many is too little to count

  Stretch Encoded(size_t first, size_t end) const {
    Stretch stretch = {first, end, {}};
    EncodeIntegers(values_.subspan(first, end - first), cascade_, stretch.bytes);
    return stretch;
  }

  // The edge nearest to the middle, or the middle itself if that one is too near an end.
  size_t MiddleOf(size_t first, size_t end) const {
    const size_t middle = (first + end) / 2;
    const auto after = std::ranges::lower_bound(edges_, middle);
    const size_t up = after == edges_.end() ? end : *after;
    const size_t down = after == edges_.begin() ? first : after[-1];
    const size_t nearest = up - middle < middle - down ? up : down;
    return nearest >= first + kShortest / 2 && nearest + kShortest / 2 <= end ? nearest : middle;
  }

  // Returns the bytes that it kept, charges included.
  size_t Cut(Stretch whole) {
    const size_t size = whole.bytes.size() + kStretchBytes;
    if (whole.end - whole.first >= 2 * kShortest && size > 64) {
      const size_t middle = MiddleOf(whole.first, whole.end);
      Stretch left = Encoded(whole.first, middle);
      Stretch right = Encoded(middle, whole.end);
      if (left.bytes.size() + right.bytes.size() < size + size / kMargin) {
        const size_t before = kept_.size();
        size_t parts = Cut(std::move(left));
        parts += Cut(std::move(right));
        if (parts + parts / kMargin < size) return parts;
        kept_.resize(before);
      }
    }
    kept_.push_back(std::move(whole));
    return size;
  }

  std::span<const T> values_;
  std::span<const uint32_t> edges_;
  Cascade cascade_;
  std::vector<Stretch> kept_;
};

template <class T>
void EncodeStretches(std::span<const T> values, std::span<const uint32_t> edges, Cascade cascade, PageWriter& out) {
  const StretchCutter<T> cutter(values, edges, cascade);
  if (cutter.stretches().size() == 1) return out.Append(cutter.stretches()[0].bytes);
  out.Tag(Encoding::kStretches);
  for (const auto& stretch : cutter.stretches()) {
    out.Varint(stretch.end - stretch.first);
    out.Append(stretch.bytes);
  }
}

template <class T>
void DecodeStretches(PageReader& in, size_t count, T* out) {
  for (size_t done = 0; done < count;) {
    const size_t size = in.VarintUpTo(count - done);
    Require(size > 0, "a stretch is empty");
    DecodeIntegers(in, size, out + done);
    done += size;
  }
}

}  // namespace colonnade
