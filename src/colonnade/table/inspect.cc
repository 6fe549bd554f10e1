#include "colonnade/table/inspect.h"

#include "colonnade/array/categories.h"
#include "colonnade/array/concat.h"
#include "colonnade/array/take.h"
#include "colonnade/base/parallel.h"
#include "colonnade/table/column_reader.h"
#include "colonnade/table/prefetch.h"

namespace colonnade {
namespace {

void AddSizes(const Node& node, ColumnInfo& info, EncodingSet& encodings) {
  const Field& field = *node.field;
  const uint64_t rows = node.table.rows;
  encodings |= node.table.encodings;
  info.stored_bytes += node.stored_bytes();
  info.plain_bytes += field.kind == Kind::kBool ? BitmapBytes(rows) : rows * field.width();
  if (field.has_offsets()) info.plain_bytes += rows * (field.has_wide_offsets() ? 8 : 4);
  if (field.shape() == Shape::kBytes) info.plain_bytes += node.table.starts.back();
  if (std::ranges::any_of(node.table.nulls, [](uint32_t n) { return n > 0; })) info.plain_bytes += BitmapBytes(rows);
  for (const auto& child : node.children) AddSizes(*child, info, encodings);
}

// Long text is cut in the statistics, so the pages that may hold an extreme are read to find it whole.
Bounds ExactBounds(const Node& node) {
  Bounds stated;
  for (const Bounds& page : node.bounds()) stated.Include(page);
  if (!stated.cut) return stated;
  Bounds exact;
  const NodeDecoder decoder(node);
  for (size_t page = 0; page < node.table.pages(); ++page) {
    const Bounds& bounds = node.bounds()[page];
    if (!bounds.any || (bounds.min != stated.min && bounds.max != stated.max)) continue;
    exact.Include(BoundsOf(decoder.ReadPage(page), SIZE_MAX));
  }
  return exact;
}

// The first and last category that a chunk uses, as a categorical of two rows.
Array UsedCategories(const Node& node, const Bounds& codes) {
  Array used = BoundsAsArray(node.field, codes);
  used.children = {ReadNode(*node.children[0])};
  CheckCodes(used, Fault::kCorrupt);
  return used;
}

ColumnInfo DescribeColumn(const Snapshot& snapshot, size_t column) {
  ColumnInfo info{.field = snapshot.schema().field(column)};
  const bool is_categorical = info.field->shape() == Shape::kCategorical;
  EncodingSet encodings = 0;
  Bounds all;
  std::vector<Array> used;
  for (uint64_t row = 0; row < snapshot.rows();) {
    const Snapshot::Chunk chunk = snapshot.ChunkAt(row, column);
    info.stored_bytes += chunk.directory_bytes;
    AddSizes(chunk.node, info, encodings);
    for (const auto& needed : NeededBy(chunk.node)) info.needs.insert(needed.first);
    for (const uint32_t nulls : chunk.node.table.nulls) info.nulls += nulls;
    const Bounds bounds = ExactBounds(chunk.node);
    all.Include(bounds);
    if (is_categorical && info.field->ordered && bounds.any) used.push_back(UsedCategories(chunk.node, bounds));
    row = chunk.end_row();
  }
  info.has_nan = all.has_nan;
  info.encodings = NamesOf(encodings);
  if (!used.empty()) {
    const Array codes = Concat(info.field, used);
    const KeyRange keys = BoundsOf(codes).keys;
    const NumberType type = codes.field->number_type();
    info.bounds = Take(codes.children[0], {{type.BitsOf(keys.min), type.BitsOf(keys.max)}});
  } else if (all.any && !is_categorical) {
    info.bounds = BoundsAsArray(info.field, all);
  }
  return info;
}

// The damaged rows of one column, and the first cause seen.
class Damage {
 public:
  // Runs `check`, which concerns rows [first, end), and returns whether it passed.
  template <class Check>
  bool Try(uint64_t first, uint64_t end, const Check& check) {
    try {
      check();
      return true;
    } catch (const Error& error) {
      if (error.fault() != Fault::kCorrupt) throw;
      Add(first, end, error.what());
      return false;
    }
  }

  void Add(const Damage& other) {
    for (const auto& [first, end] : other.rows_) Add(first, end, other.cause_);
  }

  bool any() const { return !rows_.empty(); }

  std::string Report() {
    constexpr size_t kListed = 8;
    std::ranges::sort(rows_);
    std::vector<std::pair<uint64_t, uint64_t>> merged;
    for (const auto& [first, end] : rows_) {
      if (merged.empty() || first > merged.back().second) merged.emplace_back(first, end);
      merged.back().second = std::max(merged.back().second, end);
    }
    std::string text;
    for (size_t i = 0; i < std::min(merged.size(), kListed); ++i) {
      text += Join(i > 0 ? ", " : "rows ", merged[i].first, " to ", merged[i].second - 1);
    }
    return Join(text, merged.size() > kListed ? Join(" and ", merged.size() - kListed, " more stretches") : "", ": ",
                cause_);
  }

 private:
  void Add(uint64_t first, uint64_t end, const std::string& cause) {
    if (rows_.empty()) cause_ = cause;
    rows_.emplace_back(first, std::max(end, first + 1));
  }

  std::vector<std::pair<uint64_t, uint64_t>> rows_;
  std::string cause_;
};

// The rows of the table that depend on rows [first, end) of a node.
using RowMap = std::function<std::pair<uint64_t, uint64_t>(uint64_t first, uint64_t end)>;

RowMap ChildRowMap(const Node& parent, const RowMap& parent_map) {
  return [&](uint64_t first, uint64_t end) {
    const PageTable& table = parent.table;
    if (first == end || parent.field->shape() == Shape::kCategorical) return parent_map(0, table.rows);
    if (parent.field->shape() == Shape::kStruct) return parent_map(first, end);
    if (parent.field->shape() == Shape::kFixedList)
      return parent_map(first / parent.field->size, DivideUp(end, parent.field->size));
    const auto page_of = [&](uint64_t item) {
      return std::ranges::upper_bound(table.starts, item) - table.starts.begin() - 1;
    };
    return parent_map(table.FirstRow(page_of(first)), std::min(table.rows, table.FirstRow(page_of(end - 1) + 1)));
  };
}

void VerifyPage(const Node& node, const NodeDecoder& decoder, size_t page) {
  Array rows = decoder.ReadPage(page);
  if (rows.shape() != Shape::kCategorical) return;
  rows.children = {Array{.length = node.children[0]->table.rows}};
  CheckCodes(rows, Fault::kCorrupt);
}

void VerifyNode(const Node& node, const RowMap& map, Damage& damage) {
  const PageTable& table = node.table;
  const auto [first, end] = map(0, table.rows);
  std::optional<NodeDecoder> decoder;
  std::vector<Damage> pages(damage.Try(first, end, [&] { decoder.emplace(node); }) ? table.pages() : 0);
  constexpr size_t kPagesAtOnce = 256;
  for (size_t start = 0; start < pages.size(); start += kPagesAtOnce) {
    const size_t count = std::min(kPagesAtOnce, pages.size() - start);
    Prefetcher prefetcher;
    prefetcher.Add(node, table.FirstRow(start), std::min(table.rows, table.FirstRow(start + count)));
    prefetcher.Fetch();
    ParallelFor(count, 8 * table.rows, [&](size_t index) {
      const size_t page = start + index;
      const auto [from, to] = map(table.FirstRow(page), table.FirstRow(page) + table.RowsOf(page));
      pages[page].Try(from, to, [&] { VerifyPage(node, *decoder, page); });
    });
  }
  for (const Damage& page : pages) damage.Add(page);
  if (std::ranges::none_of(pages, &Damage::any)) {
    damage.Try(first, end, [&] {
      node.bounds();
      node.CheckRest();
    });
  }
  for (const auto& child : node.children) VerifyNode(*child, ChildRowMap(node, map), damage);
}

Damage VerifyColumn(const Snapshot& snapshot, size_t column) {
  Damage damage;
  for (uint64_t row = 0; row < snapshot.rows() || (row == 0 && snapshot.segments() > 0);) {
    uint64_t end = snapshot.SegmentAt(row).second;
    damage.Try(row, end, [&] {
      const Snapshot::Chunk chunk = snapshot.ChunkAt(row, column);
      const auto map = [&](uint64_t from, uint64_t to) {
        return std::pair(chunk.first_row + from, chunk.first_row + to);
      };
      VerifyNode(chunk.node, map, damage);
      end = chunk.end_row();
    });
    row = std::max(end, row + 1);
  }
  return damage;
}

// Readies a look at every chunk of the table's columns.
Prefetcher Begin(const Table& table) {
  const Snapshot& snapshot = table.snapshot();
  snapshot.CheckUnchanged(0, UINT64_MAX);
  Prefetcher prefetcher;
  prefetcher.FetchDirectories(snapshot, table.StoredColumns(), Rows::Range(0, snapshot.rows()));
  return prefetcher;
}

}  // namespace

std::vector<ColumnInfo> Describe(const Table& table) {
  std::vector<ColumnInfo> columns;
  WithinFile(table.snapshot().source(), [&] {
    const Prefetcher directories = Begin(table);
    for (size_t column = 0; column < table.columns(); ++column) {
      table.field(column);
      WithinColumn(table.name(column),
                   [&] { columns.push_back(DescribeColumn(table.snapshot(), table.StoredColumn(column))); });
    }
  });
  return columns;
}

void Verify(const Table& table) {
  WithinFile(table.snapshot().source(), [&] {
    const Prefetcher directories = Begin(table);
    std::vector<Damage> columns(table.columns());
    ParallelFor(columns.size(), SIZE_MAX, [&](size_t column) {
      table.field(column);
      WithinColumn(table.name(column),
                   [&] { columns[column] = VerifyColumn(table.snapshot(), table.StoredColumn(column)); });
    });
    std::string report;
    for (size_t column = 0; column < columns.size(); ++column) {
      if (!columns[column].any()) continue;
      report += Join(report.empty() ? "" : "; ", "column '", table.name(column), "', ", columns[column].Report());
    }
    if (!report.empty()) Fail(Fault::kCorrupt, "damaged: ", report);
  });
}

}  // namespace colonnade
