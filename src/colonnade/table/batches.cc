#include "colonnade/table/batches.h"

#include <ranges>

namespace colonnade {
namespace {

// Whether no array under rows [first, end) spans more items than its kind's offsets can count.
bool Fits(const Array& array, uint64_t first, uint64_t end) {
  if (array.field->has_offsets()) {
    std::tie(first, end) = std::pair(array.Offset(first), array.Offset(end));
    if (end - first > INT32_MAX && !array.field->has_wide_offsets()) return false;
  }
  const uint64_t per_row = array.shape() == Shape::kFixedList ? array.field->size : 1;
  return array.shape() == Shape::kCategorical || std::ranges::all_of(array.children, [&](const Array& child) {
           return Fits(child, first * per_row, end * per_row);
         });
}

}  // namespace

std::optional<Array> Batches::Next() {
  if (!rest_) {
    if (std::exchange(started_, true) && next_row_ == table_.rows()) return std::nullopt;
    const uint64_t count = table_.RowsWithin(next_row_, bytes_);
    rest_ = table_.Slice(next_row_, count).ReadRows();
    next_row_ += count;
  }
  Array batch = std::move(*rest_);
  rest_.reset();
  const auto fits = [&](uint64_t rows) { return Fits(batch, 0, rows); };
  if (batch.length < 2 || fits(batch.length)) return batch;
  const uint64_t count =
      *std::ranges::partition_point(std::views::iota(uint64_t{2}, uint64_t{batch.length} + 1), fits) - 1;
  rest_ = batch.Slice(count, batch.length - count);
  return batch.Slice(0, count);
}

}  // namespace colonnade
