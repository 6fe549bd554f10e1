// Relations that are worth a trial, found from samples of a segment's columns.
#pragma once

#include <array>
#include <bitset>

#include "colonnade/encodings/integers/regression.h"
#include "colonnade/format/node_plan.h"

namespace colonnade {

// Short windows of rows from all over a column of numbers, as the doubles that a term makes of them.
struct NumberSample {
  static constexpr size_t kRows = 512;

  explicit NumberSample(const NodePlan& plan);

  int64_t origin = 0;
  double unit = 0;  // the least difference seen, or zero if it never changes
  // For each sampled row, its value and the two before it.
  std::array<Series, 3> values;
  // For the sampled rows, and for those before them: whether the value rose, and whether it fell.
  std::array<std::bitset<kRows>, 2> rises;
  std::array<std::bitset<kRows>, 2> falls;
};

// One page of a column.
struct PageSample {
  PageSample(const NodePlan& plan, size_t first, size_t count);

  InputKeys keys;
  Hints by_keys;
  std::vector<uint16_t> order;  // its rows, sorted by those; none if that makes no groups
};

struct Sampled {
  size_t column;
  const NumberSample* numbers;  // null unless it is a number that varies
  const PageSample* page;
};

std::vector<Relation> SumsFor(const Sampled& target, std::span<const Sampled> inputs);
std::vector<Relation> SortsFor(const Sampled& target, std::span<const Sampled> inputs);

}  // namespace colonnade
