// Run lengths: how often each value repeats, and the values once each.
#pragma once

#include <numeric>

#include "colonnade/base/scratch.h"
#include "colonnade/encodings/integers/integers.h"
#include "colonnade/kernels/kernels.h"

namespace colonnade {

// The runs of equal neighbours in some values.
template <class T>
class Runs {
 public:
  explicit Runs(std::span<const T> values) : all_(values), ends_(BitmapBytes(values.size())), values_(values.size()) {
    Simd().of<T>().mark_run_ends(values.data(), values.size(), ends_.data());
    count_ = Simd().count_bits(ends_.data(), values.size());
  }

  size_t count() const { return count_; }

  // Bits per original value.
  float Estimate(Cascade rest) {
    return (ChoiceBits(count_, all_.size()) + float(count_) * EstimateIntegers(Values(), rest)) / float(all_.size());
  }

  void Encode(Cascade rest, PageWriter& out) {
    out.Tag(Encoding::kRuns);
    out.Varint(count_);
    {
      const Scratch<uint16_t> repeats(all_.size());
      Simd().to_gaps(ends_.data(), all_.size(), repeats.data());
      EncodeIntegers<uint16_t>({repeats.data(), count_}, rest.Side(), out);
    }
    EncodeIntegers(Values(), rest, out);
  }

 private:
  std::span<const T> Values() {
    if (!std::exchange(gathered_, true)) {
      const Scratch<T> repeated(all_.size());
      Simd().of<T>().split(ends_.data(), all_.data(), all_.size(), repeated.data(), values_.data());
    }
    return {values_.data(), count_};
  }

  std::span<const T> all_;
  Scratch<uint8_t> ends_;
  Scratch<T> values_;
  size_t count_;
  bool gathered_ = false;
};

// The first part of encoded runs: how often each value repeats.
struct RunLengths {
  RunLengths(PageReader& in, size_t count) : runs(in.VarintUpTo(count)), repeats(runs) {
    Require(runs > 0, "there are no runs");
    DecodeIntegers(in, runs, repeats.data());
    Require(runs + std::accumulate(repeats.data(), repeats.data() + runs, uint32_t{0}) == count,
            "the runs do not add up");
  }

  size_t runs;
  Scratch<uint16_t> repeats;
};

template <class T>
void DecodeRuns(PageReader& in, size_t count, T* out) {
  const RunLengths lengths(in, count);
  const Scratch<T> values(lengths.runs);
  DecodeIntegers(in, lengths.runs, values.data());
  Simd().of<T>().repeat(values.data(), lengths.repeats.data(), lengths.runs, out);
}

}  // namespace colonnade
