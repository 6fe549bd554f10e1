#include "colonnade/table/column_reader.h"

#include "colonnade/array/categories.h"
#include "colonnade/array/concat.h"
#include "colonnade/base/parallel.h"
#include "colonnade/base/scratch.h"

namespace colonnade {
namespace {

void AllocateOwnBuffers(Array& array, uint64_t items) {
  const Field& field = *array.field;
  if (array.null_count > 0 && field.shape() != Shape::kNull) array.validity = Buffer::Zeroed(BitmapBytes(array.length));
  if (field.has_offsets()) AllocateOffsets(array, items);
  array.values =
      field.shape() == Shape::kBytes ? Buffer::Allocate(items) : Buffer::Allocate(array.length, field.width());
}

// Decodes a page into `out`, from its row `row` and its byte or child row `item`.
void DecodeInto(const Node& node, size_t page, const Dictionary* dictionary, const Array& out, size_t row,
                uint64_t item) {
  const size_t rows = node.table.RowsOf(page);
  const size_t nulls = node.table.nulls[page];
  const Scratch<uint8_t> validity(BitmapBytes(rows));
  PageTarget target{.validity = validity.data(), .end_width = out.offset_width, .start = item};
  target.values = out.values.mutable_data() + (out.shape() == Shape::kBytes ? item : row * out.field->width());
  if (out.field->has_offsets()) target.ends = out.offsets.mutable_data() + (row + 1) * out.offset_width;
  node.Decode(page, dictionary, target);
  if (!out.validity.empty() && nulls < rows) {
    CopyBits(nulls > 0 ? validity.data() : nullptr, 0, rows, out.validity.mutable_data(), row);
  }
}

// The validity and the values or offsets of `parts`.
Array ReadOwnBuffers(const FieldPtr& field, std::span<const Part> parts, bool copy) {
  if (parts.size() == 1 && !copy) {
    if (std::optional<Array> view = parts[0].node->View(0, parts[0].node->table.rows)) return *view;
  }
  struct Task {
    size_t part, page, row;
    uint64_t item;
  };
  std::vector<Task> tasks;
  Array out{.field = field};
  uint64_t items = 0;
  for (size_t part = 0; part < parts.size(); ++part) {
    const PageTable& table = parts[part].node->table;
    for (size_t page = 0; page < table.pages(); ++page) {
      tasks.push_back({part, page, out.length, items});
      out.length += table.RowsOf(page);
      out.null_count += table.nulls[page];
      if (field->has_offsets())
        Require(!__builtin_add_overflow(items, table.ItemsOf(page), &items), "a column is too large");
    }
  }
  AllocateOwnBuffers(out, items);

  const size_t bytes = 8 * out.length + items;
  std::vector<std::shared_ptr<const Dictionary>> dictionaries(parts.size());
  ParallelFor(parts.size(), bytes, [&](size_t part) { dictionaries[part] = parts[part].node->LoadDictionary(); });
  ParallelFor(tasks.size(), bytes, [&](size_t index) {
    const Task& task = tasks[index];
    const Part& part = parts[task.part];
    const uint64_t first = part.table_row + part.node->table.FirstRow(task.page);
    Within([&] { return Join("rows ", first, " to ", first + part.node->table.RowsOf(task.page) - 1); },
           [&] { DecodeInto(*part.node, task.page, dictionaries[task.part].get(), out, task.row, task.item); });
  });
  return out;
}

Array ReadChild(const FieldPtr& field, std::span<const Part> parts, size_t index, bool copy) {
  std::vector<Part> children;
  for (const Part& part : parts) children.push_back({part.node->children[index].get(), part.table_row});
  return ReadParts(field->children[index], children, copy);
}

// Each chunk has categories of its own.
Array ReadCategorical(const FieldPtr& field, std::span<const Part> parts, bool copy) {
  std::vector<Array> pieces(parts.size());
  ParallelFor(parts.size(), SIZE_MAX, [&](size_t part) {
    pieces[part] = ReadOwnBuffers(parts[part].node->field, parts.subspan(part, 1), copy);
    pieces[part].children = {ReadChild(field, parts.subspan(part, 1), 0, copy)};
    CheckCodes(pieces[part], Fault::kCorrupt);
  });
  return pieces.size() == 1 && pieces[0].field == field ? pieces[0] : Concat(field, pieces);
}

}  // namespace

Array ReadParts(const FieldPtr& field, std::span<const Part> parts, bool copy) {
  if (field->shape() == Shape::kCategorical) return ReadCategorical(field, parts, copy);
  Array array = ReadOwnBuffers(field, parts, copy);
  for (size_t index = 0; index < field->children.size(); ++index) {
    array.children.push_back(ReadChild(field, parts, index, copy));
  }
  AdoptChildFields(array);
  return array;
}

Array ReadPage(const Node& node, size_t page, const Dictionary* dictionary) {
  Array out{.field = node.field, .length = node.table.RowsOf(page), .null_count = node.table.nulls[page]};
  AllocateOwnBuffers(out, node.field->has_offsets() ? node.table.ItemsOf(page) : 0);
  DecodeInto(node, page, dictionary, out, 0, 0);
  return out;
}

}  // namespace colonnade
