#include "colonnade/table/table.h"

#include <numeric>

#include "colonnade/array/categories.h"
#include "colonnade/array/take.h"
#include "colonnade/base/parallel.h"
#include "colonnade/table/column_reader.h"
#include "colonnade/table/dataset.h"
#include "colonnade/table/prefetch.h"
#include "colonnade/table/scan.h"

namespace colonnade {
namespace {

void CheckColumns(const Filter& filter, size_t columns) {
  if (const Filter::Test* test = filter.test()) {
    if (test->column >= columns) Fail(Fault::kColumn, "there is no column ", test->column, " among ", columns);
    return;
  }
  for (const Filter& part : filter.junction()->parts) CheckColumns(part, columns);
}

}  // namespace

Table::Table(std::shared_ptr<const Snapshot> snapshot)
    : snapshot_(std::move(snapshot)),
      selection_(std::make_shared<const Selection>(Selection{Rows::Range(0, snapshot_->rows())})) {}

Table Table::Open(std::shared_ptr<const Source> source, bool verify, std::optional<BlockRef> commit) {
  return WithinFile(*source, [&] { return Table(Snapshot::Open(source, verify, commit)); });
}

Table Table::OfFiles(std::span<const Table> files) {
  std::vector<std::shared_ptr<const Snapshot>> snapshots(files.size());
  std::ranges::transform(files, snapshots.begin(), &Table::snapshot_);
  return Table(JoinFiles(std::move(snapshots)));
}

void Table::CheckUnchanged(const Rows& rows) const {
  if (!rows.ascends()) return snapshot_->CheckUnchanged(0, UINT64_MAX);
  if (rows.size() > 0) snapshot_->CheckUnchanged(rows[0], rows[rows.size() - 1]);
}

size_t Table::StoredColumn(size_t column) const {
  if (column >= columns()) Fail(Fault::kColumn, "there is no column ", column, " among ", columns());
  return columns_ ? (*columns_)[column] : column;
}

std::vector<size_t> Table::StoredColumns() const {
  std::vector<size_t> stored(columns());
  for (size_t column = 0; column < stored.size(); ++column) stored[column] = StoredColumn(column);
  return stored;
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

Table Table::AllColumns() const {
  Table view = *this;
  view.columns_ = nullptr;
  return view;
}

const Rows& Table::selection() const {
  if (!selection_->filter) return selection_->candidates;
  return selection_->passed.Get([&] {
    return WithinFile(snapshot_->source(), [&] {
      CheckUnchanged(selection_->candidates);
      return Scan(*snapshot_, selection_->candidates, *selection_->filter);
    });
  });
}

Table Table::WithRows(Rows rows, std::optional<Filter> filter) const {
  Table view = *this;
  view.selection_ = std::make_shared<const Selection>(Selection{std::move(rows), std::move(filter)});
  return view;
}

Table Table::Slice(uint64_t first, uint64_t count, int64_t step) const {
  const __int128_t last = first + __int128_t{count - 1} * step;
  if (count > 0 && (step == 0 || first >= rows() || count > rows() || last < 0 || last >= rows())) {
    Fail(Fault::kRow, "the slice is out of range for ", rows(), " rows");
  }
  return WithRows(selection().Take(Rows::Range(first, count, step)));
}

Table Table::Take(std::span<const int64_t> indices) const {
  const auto size = int64_t(rows());
  const Buffer list = Buffer::CopyOf({reinterpret_cast<const uint8_t*>(indices.data()), indices.size_bytes()});
  const std::span own(list.mutable_data<int64_t>(), indices.size());
  const KeyRange range = Simd().key_range(own.data(), own.size());
  if (!own.empty() && (range.min < -size || range.max >= size)) {
    Fail(Fault::kRow, "index ", range.max >= size ? range.max : range.min, " is out of range for ", size, " rows");
  }
  if (range.min < 0) std::ranges::for_each(own, [=](int64_t& index) { index += index < 0 ? size : 0; });
  return WithRows(selection().Take(Rows::List(list)));
}

Table Table::Mask(Bytes keep) const {
  if (keep.size() != rows())
    Fail(Fault::kRow, "the mask has ", keep.size(), " entries, but there are ", rows(), " rows");
  const Buffer bits = Buffer::Zeroed(DivideUp(keep.size(), 64), 8);
  Simd().bytes_to_bits(keep.data(), keep.size(), false, bits.mutable_data());
  return WithRows(selection().Take(Rows::Mask(0, bits, keep.size())));
}

Table Table::Where(const Filter& filter) const {
  CheckColumns(filter, snapshot_->schema().size());
  const std::optional<Filter>& earlier = selection_->filter;
  if (!earlier || selection_->passed.Peek()) return WithRows(selection(), filter);
  return WithRows(selection_->candidates, Filter::All({*earlier, filter}));
}

Array Table::ReadColumn(size_t column, const Rows& ascending, bool copy, const Buffer& into, Finished finished) const {
  const size_t stored = StoredColumn(column);
  std::vector<Part> parts;
  for (uint64_t position = 0; position < ascending.size();) {
    const Snapshot::Chunk chunk = snapshot_->ChunkAt(ascending[position], stored);
    const uint64_t end = ascending.Find(chunk.end_row());
    parts.push_back(Part::Of(chunk, ascending.Take(Rows::Range(position, end - position))));
    position = end;
  }
  // Whichever rows are read, their categories are all of the column's, which the writer keeps in each file's last
  // chunk.
  if (parts.empty() ? HasCategories(*field(column)) : TracksCategories(*field(column))) {
    snapshot_->CheckUnchanged(0, UINT64_MAX);
    std::vector<Part> lasts;
    for (const uint64_t row : snapshot_->LastRows()) lasts.push_back(Part::Of(snapshot_->ChunkAt(row, stored), {}));
    if (parts.size() != 1 || lasts.size() != 1 || parts[0].origin != lasts[0].origin)
      parts.insert(parts.begin(), lasts.begin(), lasts.end());
  }
  return ReadParts(field(column), parts, copy, into, finished);
}

// Rows in any order can come straight from a column that is one array, if looking at all of it costs nothing.
std::optional<Array> Table::GatherColumn(size_t column, std::span<const uint64_t> rows) const {
  if (snapshot_->LastRows().size() > 1) return std::nullopt;
  const Snapshot::Chunk chunk = snapshot_->ChunkAt(0, StoredColumn(column));
  const Node& node = chunk.node;
  if (node.table.rows != snapshot_->rows() || !node.IsViewFree()) return std::nullopt;
  const std::optional<Array> view = node.View(0, node.table.rows);
  return view ? std::optional(colonnade::Take(*view, rows)) : std::nullopt;
}

template <class ReadOne>
std::vector<Array> Table::ReadInputsFirst(const ReadOne& read) const {
  const Rows& rows = selection();
  const uint64_t touched = std::min(snapshot_->rows(), rows.is_contiguous() ? rows.size() + 4096 : 4096 * rows.size());
  // Only whole pages can be shared. The first chunk's inputs stand for those of the rest.
  bool may_wait = rows.is_contiguous() && rows.size() > 0 && columns() > 1;
  std::vector<Array> arrays(columns());
  std::vector<const Array*> finished;
  std::vector<char> is_pending;  // by stored column, after the first round
  std::vector<size_t> left(columns());
  std::iota(left.begin(), left.end(), 0);
  const auto waits = [&](size_t column) {
    return std::ranges::any_of(
        snapshot_->ChunkAt(rows[0], StoredColumn(column)).node.relation.Inputs(),
        [&](size_t input) { return is_pending.empty() || (input < is_pending.size() && is_pending[input]); });
  };
  for (;;) {
    ParallelFor(left.size(), left.size() * (8 * touched + 4096), [&](size_t i) {
      const size_t column = left[i];
      field(column);  // its errors name the column already
      WithinColumn(name(column), [&] {
        if (!may_wait || !waits(column)) arrays[column] = read(column, finished);
      });
    });
    may_wait =
        std::erase_if(left, [&](size_t column) { return arrays[column].field != nullptr; }) > 0 || is_pending.empty();
    if (left.empty()) return arrays;
    finished.resize(snapshot_->schema().size());
    is_pending.resize(finished.size());
    for (size_t column = 0; column < columns(); ++column) {
      is_pending[StoredColumn(column)] = char(!arrays[column].field);
      if (arrays[column].field) finished[StoredColumn(column)] = &arrays[column];
    }
  }
}

std::vector<Array> Table::ReadColumns(bool copy, const Buffer& into) const {
  const Rows& rows = selection();
  const bool may_gather = !snapshot_->verifies() && rows.is_list();
  const Buffer list = may_gather ? rows.AsList() : Buffer();
  const Lazy<std::pair<Rows, Buffer>> sorted;
  const auto sort = [&]() -> auto& { return sorted.Get([&] { return rows.Sorted(); }); };
  if (!rows.ascends() && !may_gather) sort();

  return WithinFile(snapshot_->source(), [&] {
    CheckUnchanged(rows);
    Prefetcher prefetcher;
    if (snapshot_->is_remote()) prefetcher.FetchRows(*snapshot_, StoredColumns(), rows.ascends() ? rows : sort().first);
    return ReadInputsFirst([&](size_t column, Finished finished) {
      if (auto gathered = may_gather ? GatherColumn(column, {list.data<uint64_t>(), rows.size()}) : std::nullopt)
        return *gathered;
      if (rows.ascends()) return ReadColumn(column, rows, copy, into, finished);
      return colonnade::Take(ReadColumn(column, sort().first, copy), {sort().second.data<uint64_t>(), rows.size()});
    });
  });
}

Array Table::ReadRows() const {
  Array all{.field = RowField(), .length = rows(), .children = Read()};
  AdoptChildFields(all);
  return all;
}

Array Table::ReadInto(size_t column, std::span<uint8_t> values) const {
  const Field& type = *field(column);
  WithinColumn(type.name, [&] {
    if (type.shape() != Shape::kNumber) Fail(Fault::kType, type.TypeName(), " cannot be read into a plain array");
    if (values.size() % type.width() != 0 || values.size() / type.width() != rows()) {
      Fail(Fault::kArgument, values.size(), " bytes are not the size of ", rows(), " rows of ", type.TypeName());
    }
    if (reinterpret_cast<uintptr_t>(values.data()) % type.width() != 0) {
      Fail(Fault::kArgument, "the memory is not aligned for ", type.TypeName());
    }
  });
  const Buffer into(values.data(), values.size(), nullptr);
  Array array = Select({{column}}).ReadColumns(true, into)[0];
  if (array.values.data() != into.data()) CopyBytes(values.data(), array.values.data(), values.size());
  array.values = into;
  return array;
}

uint64_t Table::RowsWithin(uint64_t first, uint64_t bytes) const {
  const Rows& rows = selection();
  if (first >= rows.size() || bytes == UINT64_MAX || columns() == 0) return rows.size() - std::min(first, rows.size());
  // The bytes of each of the stored rows [from, end), which are in one segment.
  const auto row_bytes = [&](uint64_t from, uint64_t end) {
    uint64_t total = end - from;
    WithinFile(snapshot_->source(), [&] {
      for (size_t column = 0; column < columns(); ++column) {
        const Snapshot::Chunk chunk = snapshot_->ChunkAt(from, StoredColumn(column));
        total += chunk.node.PlainBytes(from - chunk.first_row, end - chunk.first_row);
      }
    });
    return double(total) / double(end - from);
  };

  // Goes by stretches of whole pages, so that a batch ends where a page does unless it is smaller.
  constexpr uint64_t kStretch = 32768;
  auto left = double(bytes);
  Prefetcher prefetcher;
  for (uint64_t position = first, fetched = first; position < rows.size();) {
    const uint64_t row = rows[position];
    const auto [start, end] = WithinFile(snapshot_->source(), [&] {
      if (snapshot_->is_remote() && position >= fetched) {  // ever more at a time, so that few rounds are needed
        fetched = std::min(rows.size(), position + std::max(kStretch, 4 * (position - first)));
        const Rows ahead = rows.Take(Rows::Range(position, fetched - position));
        prefetcher.FetchDirectories(*snapshot_, StoredColumns(), ahead.ascends() ? ahead : ahead.Sorted().first);
      }
      snapshot_->CheckUnchanged(row, row);
      return snapshot_->SegmentAt(row);
    });
    const uint64_t stretch_end = std::min(end, start + RoundUp(row + 1 - start, kStretch));
    const uint64_t count =
        rows.ascends() ? rows.Find(stretch_end) - position : std::min<uint64_t>(256, rows.size() - position);
    const double each = row_bytes(row, stretch_end);
    if (each * double(count) > left) {
      const bool is_most = left < double(bytes) / 2;
      return is_most ? position - first : std::max<uint64_t>(position - first + uint64_t(left / each), 1);
    }
    left -= each * double(count);
    position += count;
  }
  return rows.size() - first;
}

}  // namespace colonnade
