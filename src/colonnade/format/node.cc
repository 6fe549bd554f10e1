#include "colonnade/format/node.h"

#include "colonnade/array/take.h"
#include "colonnade/base/scratch.h"

namespace colonnade {

void Node::DecodeInto(size_t page, const PageContext& context, const Array& out, size_t row, uint64_t item) const {
  const size_t rows = table.RowsOf(page);
  const size_t nulls = table.nulls[page];
  const Scratch<uint8_t> validity(BitmapBytes(rows));
  PageTarget target{.validity = validity.data(), .end_width = out.offset_width, .start = item};
  target.values = out.values.mutable_data() + (out.shape() == Shape::kBytes ? item : row * out.field->width());
  if (out.field->has_offsets()) target.ends = out.offsets.mutable_data() + (row + 1) * out.offset_width;
  Decode(page, context, target);
  if (!out.validity.empty() && nulls < rows) {
    CopyBits(nulls > 0 ? validity.data() : nullptr, 0, rows, out.validity.mutable_data(), row);
  }
}

void Node::CopyPage(size_t page, const Array& rows, const PageTarget& target) const {
  Require(rows.null_count == table.nulls[page], "a page has the wrong number of nulls");
  CopyBytes(target.validity, rows.validity.data(), rows.validity.size());
  if (!field->has_offsets()) return CopyBytes(target.values, rows.values.data(), rows.values.size());
  const bool is_bytes = rows.shape() == Shape::kBytes;
  Require(rows.item_count() == table.ItemsOf(page) && (is_bytes || rows.Offset(0) == table.starts[page]),
          "a page has the wrong size");
  CopyEnds(rows, target.start, target.end_width, target.ends);
  if (is_bytes) CopyBytes(target.values, rows.values.data(), rows.item_count());
}

Array Node::ReadPage(size_t page, const PageContext& context) const {
  Array out{.field = field, .length = table.RowsOf(page), .null_count = table.nulls[page]};
  AllocateOwnBuffers(out, out.null_count > 0, field->has_offsets() ? table.ItemsOf(page) : 0);
  DecodeInto(page, context, out, 0, 0);
  return out;
}

Array Node::Pick(size_t page, const PageContext& context, Picks picks) const {
  return TakeOwnBuffers(ReadPage(page, context), picks);
}

void Node::PickInto(size_t page, const PageContext& context, Picks picks, const Array& out, size_t row) const {
  CopyOwnBuffers(Pick(page, context, picks), out, row, 0);
}

uint64_t Node::PlainBytes(uint64_t first, uint64_t end) const {
  if (first >= end) return 0;
  // Items are taken to be spread evenly over a page.
  const auto item = [&](uint64_t row) {
    const size_t page = std::min<size_t>(row >> table.page_shift, table.pages() - 1);
    return table.starts[page] +
           uint64_t(__uint128_t{table.ItemsOf(page)} * (row - table.FirstRow(page)) / table.RowsOf(page));
  };
  uint64_t bytes = (end - first) * (field->has_offsets() ? 4 : field->width());
  if (field->shape() == Shape::kBytes) return bytes + item(end) - item(first);
  if (field->shape() == Shape::kList) return bytes + children[0]->PlainBytes(item(first), item(end));
  if (field->shape() == Shape::kCategorical) return bytes;
  const uint64_t per_row = field->shape() == Shape::kFixedList ? field->size : 1;
  for (const auto& child : children) bytes += child->PlainBytes(first * per_row, end * per_row);
  return bytes;
}

}  // namespace colonnade
