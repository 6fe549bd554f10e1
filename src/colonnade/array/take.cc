#include "colonnade/array/take.h"

#include <numeric>

#include "colonnade/base/parallel.h"
#include "colonnade/base/scratch.h"
#include "colonnade/kernels/kernels.h"

namespace colonnade {
namespace {

template <class Index>
void TakeBits(const Array& array, std::span<const Index> rows, Array& taken) {
  if (array.shape() == Shape::kNull) taken.null_count = rows.size();
  if (array.validity.empty()) return;
  const Buffer bits = Buffer::Allocate(DivideUp(rows.size(), 64), 8);
  for (size_t first = 0; first < rows.size(); first += 64) {
    uint64_t word = 0;
    for (size_t i = 0; i < std::min<size_t>(64, rows.size() - first); ++i) {
      word |= uint64_t{GetBit(array.validity.data(), array.validity_skip + rows[first + i])} << i;
    }
    bits.mutable_data<uint64_t>()[first / 64] = word;
  }
  taken.SetValidity(bits);
}

template <class Index>
Buffer TakeFixed(const Array& array, std::span<const Index> rows) {
  constexpr size_t kPerTask = 4096;
  const size_t width = array.field->width();
  Buffer taken = Buffer::Allocate(rows.size(), width);
  if (width == 0) return taken;
  // Rows of a whole column miss the cache, which makes each worth a cache line of other work.
  ParallelFor(DivideUp(rows.size(), kPerTask), sizeof(Index) == 8 ? 32 * rows.size() : 0, [&](size_t task) {
    const std::span<const Index> some =
        rows.subspan(task * kPerTask, std::min(kPerTask, rows.size() - task * kPerTask));
    uint8_t* out = taken.mutable_data() + task * kPerTask * width;
    if (array.shape() != Shape::kWide)
      return Simd().of<Index>().emit_entries(some.data(), some.size(), array.values.data(), width, out);
    for (size_t i = 0; i < some.size(); ++i) std::memcpy(out + i * width, array.values.data() + some[i] * width, width);
  });
  return taken;
}

template <class Index>
void TakeItems(const Array& array, std::span<const Index> rows, Array& taken) {
  const auto size_of = [&](uint64_t row) { return array.IsValid(row) ? array.Offset(row + 1) - array.Offset(row) : 0; };
  uint64_t total = 0;
  for (const uint64_t row : rows) total += size_of(row);
  AllocateOffsets(taken, total);
  const bool bytes = array.shape() == Shape::kBytes;
  if (bytes) taken.values = Buffer::Allocate(total);
  const Scratch<uint64_t> items(bytes ? 0 : total);
  taken.WithOffsets([&]<class T>(T* offsets) {
    for (size_t i = 0; i < rows.size(); ++i) {
      const uint64_t from = array.Offset(rows[i]);
      const uint64_t size = size_of(rows[i]);
      if (!bytes) {
        std::iota(&items[offsets[i]], &items[offsets[i] + size], from);
      } else if (size <= 16 && from + 16 <= array.values.size()) {
        std::memcpy(taken.values.mutable_data() + offsets[i], array.values.data() + from, 16);
      } else {
        CopyBytes(taken.values.mutable_data() + offsets[i], array.values.data() + from, size);
      }
      offsets[i + 1] = T(offsets[i] + size);
    }
  });
  if (!bytes) taken.children = {Take(array.children[0], {items.data(), total})};
}

template <class Index>
Array TakeOwn(const Array& array, std::span<const Index> rows) {
  Array taken{.field = array.field, .length = rows.size()};
  TakeBits(array, rows, taken);
  if (array.field->has_offsets()) {
    TakeItems(array, rows, taken);
  } else {
    taken.values = TakeFixed(array, rows);
  }
  return taken;
}

}  // namespace

Array Take(const Array& array, std::span<const uint64_t> rows) {
  Array taken = TakeOwn(array, rows);
  if (array.shape() == Shape::kFixedList) {
    const size_t size = array.field->size;
    const Scratch<uint64_t> items(rows.size() * size);
    for (size_t i = 0; i < rows.size(); ++i) std::iota(&items[i * size], &items[(i + 1) * size], rows[i] * size);
    taken.children = {Take(array.children[0], {items.data(), rows.size() * size})};
  } else if (array.shape() != Shape::kList) {
    for (const Array& child : array.children)
      taken.children.push_back(array.shape() == Shape::kStruct ? Take(child, rows) : child);
  }
  return taken;
}

Array TakeOwnBuffers(const Array& array, Picks rows) { return TakeOwn(array, rows); }
void TakeValidity(const Array& array, Picks rows, Array& taken) { TakeBits(array, rows, taken); }

}  // namespace colonnade
