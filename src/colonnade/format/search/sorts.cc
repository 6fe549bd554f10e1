// Finds the one or two columns by which sorting makes a column smallest.
#include "colonnade/encodings/integers/hinted.h"
#include "colonnade/encodings/values/numbers.h"
#include "colonnade/format/search/candidates.h"

namespace colonnade {
namespace {

// The rows in the order of `minor`, or in their own, sorted again by `major`. None if most groups would have a single
// row, or if no row would move.
std::vector<uint16_t> OrderBy(const Hints& major, const PageSample* minor, size_t rows) {
  std::vector<uint16_t> order(rows);
  std::vector<uint32_t> next = StartsOfRanks(major, rows);
  const auto* ranks = major.ranks.data<uint16_t>();
  for (size_t i = 0; i < rows; ++i) {
    const auto row = minor ? minor->order[i] : uint16_t(i);
    order[next[ranks[row]]++] = row;
  }
  const uint16_t* others = minor ? minor->by_keys.ranks.data<uint16_t>() : ranks;
  size_t groups = 1;
  for (size_t i = 1; i < rows; ++i)
    groups += (ranks[order[i]] ^ ranks[order[i - 1]]) + (others[order[i]] ^ others[order[i - 1]]) > 0;
  return groups > rows / 2 || std::ranges::is_sorted(order) ? std::vector<uint16_t>() : order;
}

// Bits per value, judged from windows of the rows in that order, or in their own if there is none.
float EstimateInOrder(const InputKeys& column, std::span<const uint16_t> order) {
  const size_t rows = column.all().size();
  const size_t size = std::min<size_t>(rows / 2, 512);
  const size_t windows = std::clamp<size_t>(rows / (4 * size), 2, 12);
  const Scratch<int64_t> keys(size);
  float bits = 0;
  for (size_t window = 0; window < windows; ++window) {
    const size_t first = (2 * window + 1) * (rows - size) / (2 * windows);
    for (size_t i = 0; i < size; ++i) keys[i] = column.all()[order.empty() ? first + i : order[first + i]];
    bits += EstimateNumbers(Keys::Of(keys.data(), size), column.type);
  }
  return bits / float(windows);
}

}  // namespace

PageSample::PageSample(const NodePlan& plan, size_t first, size_t count)
    : keys(plan.KeysOf(first, count)),
      by_keys(Relation{.sort_keys = {0}}.HintsFor(count, [&](size_t) { return keys; })),
      order(OrderBy(by_keys, nullptr, count)) {}

std::vector<Relation> SortsFor(const Sampled& target, std::span<const Sampled> inputs) {
  constexpr float kWorthTrying = 0.3F;  // bits per row
  const InputKeys& column = target.page->keys;
  std::vector<Relation> relations;
  float least = EstimateInOrder(column, {});
  for (const Sampled* major = nullptr; least > kWorthTrying && relations.size() < Relation::kMaxSortKeys;) {
    const Sampled* best = nullptr;
    least -= kWorthTrying;
    for (const Sampled& input : inputs) {
      if (input.page->order.empty() || &input == major) continue;
      const std::vector<uint16_t> both =
          major ? OrderBy(major->page->by_keys, input.page, input.page->order.size()) : std::vector<uint16_t>();
      if (major && both.empty()) continue;
      if (const float bits = EstimateInOrder(column, major ? both : input.page->order); bits < least)
        std::tie(best, least) = std::pair(&input, bits);
    }
    if (!best) break;
    relations.push_back(major ? relations[0] : Relation());
    relations.back().sort_keys.push_back(best->column);
    major = best;
  }
  return relations;
}

}  // namespace colonnade
