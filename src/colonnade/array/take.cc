#include "colonnade/array/take.h"

#include <numeric>

#include "colonnade/base/scratch.h"

namespace colonnade {
namespace {

Buffer TakeFixed(const Array& array, std::span<const uint64_t> rows) {
  const size_t width = array.field->width();
  Buffer taken = Buffer::Allocate(rows.size(), width);
  if (array.shape() == Shape::kWide) {
    for (size_t i = 0; i < rows.size(); ++i) {
      CopyBytes(taken.mutable_data() + i * width, array.values.data() + rows[i] * width, width);
    }
  } else if (width > 0) {
    WithWidth(width, [&]<class T>(T) {
      std::ranges::transform(rows, taken.mutable_data<T>(),
                             [from = array.values.data<T>()](uint64_t row) { return from[row]; });
    });
  }
  return taken;
}

void TakeItems(const Array& array, std::span<const uint64_t> rows, Array& taken) {
  const auto size_of = [&](uint64_t row) { return array.IsValid(row) ? array.Offset(row + 1) - array.Offset(row) : 0; };
  uint64_t total = 0;
  for (const uint64_t row : rows) total += size_of(row);
  AllocateOffsets(taken, total);
  const bool bytes = array.shape() == Shape::kBytes;
  if (bytes) taken.values = Buffer::Allocate(total);
  const Scratch<uint64_t> items(bytes ? 0 : total);
  taken.WithOffsets([&]<class T>(T* offsets) {
    for (size_t i = 0; i < rows.size(); ++i) {
      const uint64_t size = size_of(rows[i]);
      if (bytes) {
        CopyBytes(taken.values.mutable_data() + offsets[i], array.values.data() + array.Offset(rows[i]), size);
      } else {
        std::iota(&items[offsets[i]], &items[offsets[i] + size], array.Offset(rows[i]));
      }
      offsets[i + 1] = T(offsets[i] + size);
    }
  });
  if (!bytes) taken.children = {Take(array.children[0], {items.data(), total})};
}

}  // namespace

Array Take(const Array& array, std::span<const uint64_t> rows) {
  if (array.shape() == Shape::kNull) return Nulls(array.field, rows.size());
  Array taken{.field = array.field, .length = rows.size()};
  if (array.null_count > 0) {
    const Buffer bits = Buffer::Zeroed(BitmapBytes(rows.size()));
    for (size_t i = 0; i < rows.size(); ++i) bits.mutable_data()[i / 8] |= uint8_t(array.IsValid(rows[i]) << (i % 8));
    taken.SetValidity(bits);
  }
  if (array.field->has_offsets()) {
    TakeItems(array, rows, taken);
  } else if (array.shape() == Shape::kFixedList) {
    const size_t size = array.field->size;
    const Scratch<uint64_t> items(rows.size() * size);
    for (size_t i = 0; i < rows.size(); ++i) std::iota(&items[i * size], &items[(i + 1) * size], rows[i] * size);
    taken.children = {Take(array.children[0], {items.data(), rows.size() * size})};
  } else {
    taken.values = TakeFixed(array, rows);
    for (const Array& child : array.children) {
      taken.children.push_back(array.shape() == Shape::kStruct ? Take(child, rows) : child);
    }
  }
  return taken;
}

}  // namespace colonnade
