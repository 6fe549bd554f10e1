#include "colonnade/table/table.h"

#include "colonnade/base/parallel.h"
#include "colonnade/table/column_reader.h"

namespace colonnade {

Table Table::Open(std::shared_ptr<const Source> source, bool verify, std::optional<BlockRef> commit) {
  return WithinFile(*source, [&] { return Table(std::make_shared<Snapshot>(source, verify, commit)); });
}

size_t Table::StoredColumn(size_t column) const {
  if (column >= columns()) Fail(Fault::kColumn, "there is no column ", column, " among ", columns());
  return columns_ ? (*columns_)[column] : column;
}

const FieldPtr& Table::field(size_t column) const { return snapshot_->schema().field(StoredColumn(column)); }

size_t Table::IndexOf(std::string_view name) const {
  if (const std::optional<size_t> stored = snapshot_->schema().Find(name)) {
    const size_t column = columns_ ? std::ranges::find(*columns_, *stored) - columns_->begin() : *stored;
    if (column < columns()) return column;
  }
  constexpr size_t kListed = 12;
  std::string known;
  for (size_t column = 0; column < std::min(columns(), kListed); ++column) {
    known += Join(column > 0 ? ", '" : "; the columns are '", this->name(column), "'");
  }
  Fail(Fault::kColumn, "there is no column '", name, "'", known, columns() > kListed ? ", ..." : "");
}

FieldPtr Table::RowField() const {
  Field row{.kind = Kind::kStruct, .nullable = false, .metadata = snapshot_->schema().metadata()};
  for (size_t column = 0; column < columns(); ++column) row.children.push_back(field(column));
  return std::make_shared<const Field>(std::move(row));
}

Table Table::Select(std::span<const size_t> columns) const {
  auto stored = std::make_shared<std::vector<size_t>>();
  for (const size_t column : columns) stored->push_back(StoredColumn(column));
  Table view = *this;
  view.columns_ = std::move(stored);
  return view;
}

std::vector<Array> Table::Read(bool copy) const { return ReadRows(0, rows(), copy); }

std::vector<Array> Table::ReadRows(uint64_t first, uint64_t end, bool copy) const {
  std::vector<Array> arrays(columns());
  WithinFile(snapshot_->source(), [&] {
    ParallelFor(columns(), columns() * (8 * (end - first) + 4096), [&](size_t column) {
      const FieldPtr& type = field(column);
      WithinColumn(name(column), [&] {
        std::vector<Part> parts;
        for (uint64_t row = first; row < end || (parts.empty() && snapshot_->segments() > 0);) {
          const Snapshot::Chunk chunk = snapshot_->ChunkAt(row, StoredColumn(column));
          parts.push_back({&chunk.node, chunk.first_row});
          row = chunk.end_row();
        }
        arrays[column] = ReadParts(type, parts, copy);
      });
    });
  });
  return arrays;
}

std::function<std::optional<Array>()> Table::Batches() const {
  return [table = *this, field = RowField(), done = false]() mutable -> std::optional<Array> {
    if (std::exchange(done, true)) return std::nullopt;
    return Array{.field = field, .length = table.rows(), .children = table.Read()};
  };
}

}  // namespace colonnade
