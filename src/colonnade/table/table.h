#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "colonnade/array/array.h"
#include "colonnade/format/snapshot.h"

namespace colonnade {

// A lazy, immutable view of one commit of a file. Cheap to copy, and safe to use from several threads.
class Table {
 public:
  // Opens the newest commit, or the one that `commit()` gave earlier. Without `verify`, data checksums are skipped.
  static Table Open(std::shared_ptr<const Source> source, bool verify = true, std::optional<BlockRef> commit = {});

  const Snapshot& snapshot() const { return *snapshot_; }
  uint64_t rows() const { return snapshot_->rows(); }
  size_t columns() const { return columns_ ? columns_->size() : snapshot_->schema().size(); }
  // The place in the file of one of this view's columns.
  size_t StoredColumn(size_t column) const;
  std::string_view name(size_t column) const { return snapshot_->schema().name(StoredColumn(column)); }
  const FieldPtr& field(size_t column) const;
  size_t IndexOf(std::string_view name) const;
  // The columns as the members of a struct, which carries the table's metadata.
  FieldPtr RowField() const;

  Table Select(std::span<const size_t> columns) const;

  // Each column as one array. Unless `copy` is set, one that is uncompressed and in one piece is a view of the file.
  std::vector<Array> Read(bool copy = false) const;

  // A function that gives the rows as arrays of RowField, a segment or so at a time, and then nothing.
  std::function<std::optional<Array>()> Batches() const;

 private:
  explicit Table(std::shared_ptr<const Snapshot> snapshot) : snapshot_(std::move(snapshot)) {}

  // Rows [first, end), which are whole chunks of every column.
  std::vector<Array> ReadRows(uint64_t first, uint64_t end, bool copy) const;

  std::shared_ptr<const Snapshot> snapshot_;
  std::shared_ptr<const std::vector<size_t>> columns_;  // all, if absent
};

// Runs `work`, and names the file in any error about its content.
template <class Work>
decltype(auto) WithinFile(const Source& source, const Work& work) {
  return Within([&] { return source.name(); }, work);
}

}  // namespace colonnade
