// Offsets waste nothing only in a bin whose size is a power of two. So a first pass finds the best aligned intervals
// of such sizes in each octave, with bins priced cheaply, and a dynamic programme then joins neighbours at full price.
#include "colonnade/encodings/integers/bins.h"

#include <algorithm>
#include <cmath>

#include "colonnade/base/scratch.h"
#include "colonnade/kernels/kernels.h"

namespace colonnade {
namespace {

class AlignedIntervals {
 public:
  // Level 0 is the buckets, and each level has half as many intervals as the one below, up to whole octaves.
  AlignedIntervals(std::span<const uint32_t> histogram, int levels, float bin_bits)
      : histogram_(histogram), levels_(levels), counts_(2 * histogram.size()), costs_(2 * histogram.size()) {
    Simd().price_buckets(histogram.data(), histogram.size(), bin_bits, counts_.data(), costs_.data());
    for (int level = 1; level <= levels; ++level) {
      Simd().join_intervals(&counts_[Start(level - 1)], &costs_[Start(level - 1)], histogram.size() >> level,
                            float(level), bin_bits, &counts_[Start(level)], &costs_[Start(level)]);
    }
  }

  std::vector<Bin> Best() const {
    std::vector<Bin> bins;
    bins.reserve(kMaxBins);
    for (size_t octave = 0; octave < histogram_.size() >> levels_; ++octave) Collect(levels_, octave, bins);
    return bins;
  }

 private:
  size_t Start(int level) const { return 2 * (histogram_.size() - (histogram_.size() >> level)); }

  void Collect(int level, size_t index, std::vector<Bin>& bins) const {
    const size_t at = Start(level) + index;
    if (counts_[at] == 0) return;
    if (const size_t halves = level > 0 ? Start(level - 1) + 2 * index : 0;
        level > 0 && costs_[at] >= costs_[halves] + costs_[halves + 1]) {
      Collect(level - 1, 2 * index, bins);
      Collect(level - 1, 2 * index + 1, bins);
      return;
    }
    Bin bin = {uint32_t(index << level), uint32_t(((index + 1) << level) - 1), uint32_t(counts_[at])};
    while (histogram_[bin.first] == 0) ++bin.first;
    while (histogram_[bin.last] == 0) --bin.last;
    bins.push_back(bin);
  }

  std::span<const uint32_t> histogram_;
  int levels_;
  Scratch<float> counts_;
  Scratch<float> costs_;
};

std::vector<Bin> JoinNeighbours(const std::vector<Bin>& parts, Buckets buckets, float bin_bits) {
  constexpr size_t kMostJoined = 10;
  struct Prefix {
    uint64_t start;  // of the part after it
    uint32_t count;
    float cost;
    size_t last_bin;  // the part at which its last bin starts
  };
  const Scratch<Prefix> best(parts.size() + 1);
  best[0] = {0, 0, 0, 0};
  for (size_t end = 1; end <= parts.size(); ++end) {
    best[end - 1].start = buckets.StartOf(parts[end - 1].first);
    const uint64_t greatest = buckets.StartOf(parts[end - 1].last + 1) - 1;
    Prefix prefix = {0, best[end - 1].count + parts[end - 1].count, INFINITY, 0};
    const auto consider = [&](size_t first) {
      const auto count = float(prefix.count - best[first].count);
      const float cost =
          best[first].cost + count * (float(BitWidth(greatest - best[first].start)) - Log2(count)) + bin_bits;
      prefix.last_bin = cost < prefix.cost ? first : prefix.last_bin;
      prefix.cost = std::min(cost, prefix.cost);
    };
    for (size_t first = end - std::min(end, kMostJoined); first < end; ++first) consider(first);
    if (end > kMostJoined) {  // a long bin can still grow, and everything can be one bin
      consider(best[end - 1].last_bin);
      consider(0);
    }
    best[end] = prefix;
  }

  std::vector<Bin> bins;
  for (size_t end = parts.size(); end > 0; end = best[end].last_bin) {
    const size_t first = best[end].last_bin;
    bins.push_back({parts[first].first, parts[end - 1].last, best[end].count - best[first].count});
  }
  std::ranges::reverse(bins);
  return bins;
}

}  // namespace

std::vector<Bin> ChooseBins(std::span<const uint32_t> histogram, Buckets buckets, float bin_bits) {
  std::vector<Bin> bins = AlignedIntervals(histogram, buckets.precision, bin_bits * 0.5F).Best();
  do {
    bins = JoinNeighbours(bins, buckets, bin_bits);
    bin_bits *= 2;
  } while (bins.size() > kMaxBins);
  return bins;
}

}  // namespace colonnade
