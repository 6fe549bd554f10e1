#pragma once

#include <optional>

#include "colonnade/table/table.h"

namespace colonnade {

// How many rows from `first` on take about `bytes` in memory, as the directories suggest. At least one, if any.
uint64_t RowsWithin(const Table& table, uint64_t first, uint64_t bytes);

// A table's rows as successive arrays of its RowField, each small enough for Arrow's 32-bit offsets.
class Batches {
 public:
  static constexpr uint64_t kUsualBytes = uint64_t{32} << 20;

  // About `bytes` are decoded at a time. A table without rows gives one empty batch.
  Batches(Table table, uint64_t bytes) : table_(std::move(table)), bytes_(bytes) {}

  std::optional<Array> Next();

 private:
  Table table_;
  uint64_t bytes_;
  uint64_t next_row_ = 0;
  std::optional<Array> rest_;  // decoded, but not yet given
  bool started_ = false;
};

}  // namespace colonnade
