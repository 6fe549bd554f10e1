#include "colonnade/encodings/integers/tree.h"

#include <array>
#include <numeric>

#include "colonnade/encodings/integers/bins.h"
#include "colonnade/encodings/integers/packed.h"

namespace colonnade {
namespace {

template <class T>
constexpr T kHalf = T{1} << (8 * sizeof(T) - 1);

// Where values lie: around a typical one, modulo the lane.
template <class T>
struct Spread {
  explicit Spread(std::span<const T> values) {
    // A median of medians. Small negative differences are large unsigned values, so the order starts opposite a value.
    const T opposite = T(values[0] + kHalf<T>);
    const auto median = [](T a, T b, T c) { return std::max(std::min(a, b), std::min(std::max(a, b), c)); };
    std::array<T, 27> few;
    for (size_t i = 0; i < few.size(); ++i)
      few[i] = T(values[(2 * i + 1) * values.size() / (2 * few.size())] - opposite);
    for (size_t size = 9; size > 0; size /= 3) {
      for (size_t i = 0; i < size; ++i) few[i] = median(few[i], few[i + size], few[i + 2 * size]);
    }
    center = T(few[0] + opposite);
    std::tie(least, greatest) = Simd().of<T>().extremes(values.data(), values.size(), origin());
  }

  T origin() const { return T(center + kHalf<T>); }
  int OctavesBelow(int precision) const {
    return least < kHalf<T> ? Buckets::Octaves(kHalf<T> - 1 - least, precision) : 0;
  }
  int Octaves(int precision) const {
    return OctavesBelow(precision) + Buckets::Octaves(greatest - kHalf<T>, precision);
  }
  Buckets Scale(int precision) const { return {center, precision, uint32_t(OctavesBelow(precision)) << precision}; }

  T center;
  T least;  // both counted from origin()
  T greatest;
};

// Plans and writes the tree of one run of values.
template <class Lane>
class TreeWriter {
 public:
  TreeWriter(Cascade cascade, int refinements, PageWriter& out)
      : cascade_(cascade), refinements_(refinements), out_(out) {}

  void Write(std::span<const Lane> values) {
    const Spread<Lane> spread(values);
    if (values.size() < 24 || spread.least == spread.greatest) return EncodePacked(values, spread.origin(), out_);

    // The finest scale that is worth its buckets.
    int precision = 0;
    const size_t budget = std::clamp<size_t>(values.size() / 4, 64, 2048);
    while (spread.Octaves(precision) > 1 + (spread.least < kHalf<Lane>) &&
           size_t(spread.Octaves(precision + 1)) << (precision + 1) <= budget) {
      ++precision;
    }
    buckets_ = spread.Scale(precision);
    const size_t bucket_count = size_t(spread.Octaves(precision)) << precision;

    const Scratch<uint16_t> paths(values.size());
    Simd().of<Lane>().to_buckets(values.data(), values.size(), buckets_, paths.data());
    PlanBins({paths.data(), values.size()}, bucket_count, BitWidth(spread.greatest - spread.least));
    if (bins_.size() == 1) return EncodePacked(values, spread.origin(), out_);

    const size_t root = JoinBins(values.size(), spread);
    // Bins are priced by their buckets' edges, which can make one bin look a bit wider than the values are.
    const float tree_bits = bits_per_value_ + 32 * float(bins_.size()) / float(values.size());
    if (tree_bits >= float(BitWidth(spread.greatest - spread.least)))
      return EncodePacked(values, spread.origin(), out_);

    const Scratch<uint16_t> path_of_bucket(bucket_count);
    AssignPaths(root, 0, 0, path_of_bucket.data());
    Simd().of<uint16_t>().emit_entries(paths.data(), values.size(), path_of_bucket.data(), 2, paths.data());
    WriteNode(nodes_[root], values, spread.origin(), paths.data(), 0);
  }

 private:
  struct Node {
    uint32_t count;
    uint32_t weight;
    uint32_t leaves;
    uint64_t least;  // both counted from the spread's origin
    uint64_t greatest;
    std::array<uint16_t, 2> children;  // of a leaf: its bin
  };

  void PlanBins(std::span<const uint16_t> buckets, size_t bucket_count, int span_bits) {
    // Neighbours often share a bucket. Two histograms let the one increment start before the other has finished.
    const Scratch<uint32_t> histogram(2 * bucket_count);
    std::fill_n(histogram.data(), 2 * bucket_count, 0);
    uint32_t* other = histogram.data() + bucket_count;
    for (size_t i = 0; i + 1 < buckets.size(); i += 2) {
      ++histogram[buckets[i]];
      ++other[buckets[i + 1]];
    }
    histogram[buckets.back()] += buckets.size() % 2;
    for (size_t bucket = 0; bucket < bucket_count; ++bucket) histogram[bucket] += other[bucket];

    // A bin costs two tags, a base and some padding, and is charged a little more for the time to decode it.
    const float bin_bits = 32 + float(span_bits) * (0.8F + float(buckets.size()) * 0.0003F * cascade_.haste);
    bins_ = ChooseBins({histogram.data(), bucket_count}, buckets_, bin_bits);
  }

  // Huffman's algorithm. The floor on weights keeps every path within 16 bits.
  size_t JoinBins(size_t total, const Spread<Lane>& spread) {
    nodes_.reserve(2 * bins_.size());
    float bits = 0;
    for (size_t i = 0; i < bins_.size(); ++i) {
      const Bin& bin = bins_[i];
      nodes_.push_back({bin.count,
                        std::max(bin.count, uint32_t(total / 1024 + 1)),
                        1,
                        i == 0 ? spread.least : kHalf<Lane> + buckets_.StartOf(bin.first),
                        i + 1 == bins_.size() ? spread.greatest : kHalf<Lane> + buckets_.StartOf(bin.last + 1) - 1,
                        {uint16_t(i), 0}});
      bits += float(bin.count) *
              (float(BitWidth(nodes_[i].greatest - nodes_[i].least)) + Log2(float(total) / float(bin.count)));
    }
    bits_per_value_ = bits / float(total);
    std::ranges::sort(nodes_, {}, [](const Node& node) { return uint64_t{node.weight} << 16 | node.children[0]; });

    size_t next_leaf = 0;
    size_t next_split = bins_.size();
    const auto lightest = [&] {
      const bool leaf = next_leaf < bins_.size() &&
                        (next_split == nodes_.size() || nodes_[next_leaf].weight <= nodes_[next_split].weight);
      return uint16_t(leaf ? next_leaf++ : next_split++);
    };
    while (nodes_.size() < 2 * bins_.size() - 1) {
      const std::array<uint16_t, 2> pair = {lightest(), lightest()};
      const Node& a = nodes_[pair[0]];
      const Node& b = nodes_[pair[1]];
      nodes_.push_back({a.count + b.count, a.weight + b.weight, a.leaves + b.leaves, std::min(a.least, b.least),
                        std::max(a.greatest, b.greatest), pair});
    }
    return nodes_.size() - 1;
  }

  // Bit `d` of a value's path is the side that it takes at depth `d`.
  void AssignPaths(size_t index, uint16_t path, int depth, uint16_t* path_of_bucket) const {
    const Node& node = nodes_[index];
    if (node.leaves == 1) {
      const Bin& bin = bins_[node.children[0]];
      std::fill(path_of_bucket + bin.first, path_of_bucket + bin.last + 1, path);
      return;
    }
    AssignPaths(node.children[0], path, depth + 1, path_of_bucket);
    AssignPaths(node.children[1], uint16_t(path | (1 << depth)), depth + 1, path_of_bucket);
  }

  // `origin` is the spread's origin in the terms of these values, which a narrower lane has moved.
  template <class T>
  void WriteNode(const Node& node, std::span<const T> values, T origin, const uint16_t* paths, int depth) {
    if (node.leaves == 1) return WriteLeaf(node, values, origin);
    if (const uint8_t lane = LaneFor(node.greatest - node.least);
        lane < sizeof(T) && node.count >= 512 && node.leaves > 2) {
      return WithLane(lane, [&]<class Narrow>(Narrow) {
        const T base = T(origin + node.least);
        const Scratch<Narrow> narrow(node.count);
        Simd().of<T>().emit_integers(values.data(), node.count, {0 - uint64_t{base}, 1}, lane, narrow.data());
        out_.Tag(Encoding::kNarrow);
        out_.Fixed(lane);
        WriteLane(base, out_);
        WriteNode<Narrow>(node, {narrow.data(), node.count}, Narrow(0 - node.least), paths, depth);
      });
    }

    const Node& clear = nodes_[node.children[0]];
    const Node& set = nodes_[node.children[1]];
    constexpr size_t kGap = 32;  // a vector's overrun must not reach the other side
    const Scratch<T> sides(node.count + kGap);
    const Scratch<uint16_t> side_paths(node.count + kGap);
    const size_t second = clear.count + kGap;
    {
      const Scratch<uint8_t> bits(BitmapBytes(node.count));
      Simd().extract_bits(paths, node.count, depth, bits.data());
      out_.Tag(Encoding::kSplit);
      EncodeBitmap(bits.data(), node.count, 0.035F * cascade_.haste * bits_per_value_, cascade_, out_);
      Simd().of<T>().split(bits.data(), values.data(), node.count, sides.data(), &sides[second]);
      if (node.leaves > 2)
        Simd().of<uint16_t>().split(bits.data(), paths, node.count, side_paths.data(), &side_paths[second]);
    }
    WriteNode<T>(clear, {sides.data(), clear.count}, origin, side_paths.data(), depth + 1);
    WriteNode<T>(set, {&sides[second], set.count}, origin, &side_paths[second], depth + 1);
  }

  // A crowd in a few wide buckets is a cluster that the scale was too coarse to see into. It gets a tree of its own.
  template <class T>
  void WriteLeaf(const Node& leaf, std::span<const T> values, T origin) {
    const Bin& bin = bins_[leaf.children[0]];
    if (refinements_ > 0 && leaf.count >= 128 && bin.last - bin.first < 2 && buckets_.WidthOf(bin.first) > 1) {
      return TreeWriter<T>(cascade_, refinements_ - 1, out_).Write(values);
    }
    EncodePacked(values, T(origin + leaf.least), out_);
  }

  Cascade cascade_;
  int refinements_;
  PageWriter& out_;
  Buckets buckets_{};
  std::vector<Bin> bins_;
  std::vector<Node> nodes_;
  float bits_per_value_ = 0;
};

}  // namespace

template <class T>
float EstimateTree(std::span<const T> sample) {
  constexpr int kPrecision = 3;
  constexpr int kUnit = 256;
  // count * log2(count), less the bit or so by which a sample looks tidier than its source for each bucket it touches.
  static const auto kSavings = [] {
    std::array<int32_t, 513> savings{};
    for (size_t count = 1; count < savings.size(); ++count)
      savings[count] = int32_t(kUnit * (float(count) * Log2(float(count)) - 0.8F));
    return savings;
  }();
  const Spread<T> spread(sample);
  if (spread.least == spread.greatest) return 0;
  const Buckets scale = spread.Scale(kPrecision);
  const size_t bucket_count = size_t(spread.Octaves(kPrecision)) << kPrecision;
  std::array<uint16_t, 512> buckets;
  std::array<uint16_t, 128 << kPrecision> histogram;
  std::fill_n(histogram.data(), bucket_count, 0);
  Simd().of<T>().to_buckets(sample.data(), sample.size(), scale, buckets.data());
  for (size_t i = 0; i < sample.size(); ++i) ++histogram[buckets[i]];

  int32_t units = 0;
  for (uint32_t octave = 0; octave < bucket_count; octave += 1 << kPrecision) {
    int32_t count = 0;
    for (uint32_t bucket = octave; bucket < octave + (1 << kPrecision); ++bucket) {
      count += histogram[bucket];
      units -= kSavings[histogram[bucket]];
    }
    units += kUnit * count * scale.WidthOf(octave);
  }
  const auto size = float(sample.size());
  return std::min(float(units) / kUnit / size + Log2(size), float(BitWidth(spread.greatest - spread.least)));
}

template <class T>
void EncodeTree(std::span<const T> values, Cascade cascade, PageWriter& out) {
  TreeWriter<T>(cascade, 2, out).Write(values);
}

template float EstimateTree(std::span<const uint16_t>);
template float EstimateTree(std::span<const uint32_t>);
template float EstimateTree(std::span<const uint64_t>);
template void EncodeTree(std::span<const uint16_t>, Cascade, PageWriter&);
template void EncodeTree(std::span<const uint32_t>, Cascade, PageWriter&);
template void EncodeTree(std::span<const uint64_t>, Cascade, PageWriter&);

}  // namespace colonnade
