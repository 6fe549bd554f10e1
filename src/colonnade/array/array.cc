#include "colonnade/array/array.h"

#include "colonnade/kernels/kernels.h"

namespace colonnade {

void Array::SetValidity(const Buffer& bits, size_t skip) {
  validity = bits.Slice(skip / 8, BitmapBytes(skip % 8 + length));
  validity_skip = skip % 8;
  const size_t before = Simd().count_bits(validity.data(), validity_skip);
  null_count = length + before - Simd().count_bits(validity.data(), validity_skip + length);
  if (null_count == 0) {
    validity = {};
    validity_skip = 0;
  }
}

Buffer Array::CopyValidity() const {
  Buffer bits = Buffer::Zeroed(BitmapBytes(length));
  CopyValidityTo(bits.mutable_data(), 0);
  return bits;
}

void Array::CopyValidityTo(uint8_t* bits, size_t first) const {
  if (null_count < length) CopyBits(null_count > 0 ? validity.data() : nullptr, validity_skip, length, bits, first);
}

Array Array::Slice(size_t first, size_t count) const {
  if (first == 0 && count == length) return *this;
  Array slice{.field = field, .length = count, .offset_width = offset_width};
  if (shape() == Shape::kNull) {
    slice.null_count = count;
  } else if (null_count > 0) {
    slice.SetValidity(validity, validity_skip + first);
  }
  if (field->has_offsets()) {
    slice.offsets = offsets.Slice(first * offset_width, (count + 1) * offset_width);
    slice.values = values;
  } else {
    slice.values = values.Slice(first * field->width(), count * field->width());
  }
  const size_t per_row = shape() == Shape::kFixedList ? field->size : 1;
  const bool aligned = shape() == Shape::kFixedList || shape() == Shape::kStruct;
  for (const Array& child : children) {
    slice.children.push_back(aligned ? child.Slice(first * per_row, count * per_row) : child);
  }
  return slice;
}

Array Array::Child(size_t index) const {
  return shape() == Shape::kList ? children[0].Slice(Offset(0), item_count()) : children[index];
}

uint64_t Array::PlainBytes(size_t first, size_t end) const {
  const uint64_t rows = end - first;
  switch (shape()) {
    case Shape::kCategorical:
      return 4 * rows;
    case Shape::kBytes:
      return 4 * rows + Offset(end) - Offset(first);
    case Shape::kList:
      return 4 * rows + children[0].PlainBytes(Offset(first), Offset(end));
    case Shape::kFixedList:
      return children[0].PlainBytes(first * field->size, end * field->size);
    default:
      uint64_t bytes = rows * field->width();
      for (const Array& child : children) bytes += child.PlainBytes(first, end);
      return bytes;
  }
}

Array Nulls(const FieldPtr& field, size_t length) {
  Array array{.field = field, .length = length, .null_count = length};
  if (array.shape() == Shape::kNull) return array;
  array.SetValidity(Buffer::Zeroed(BitmapBytes(length)));
  array.values = Buffer::Zeroed(length, field->width());
  if (field->has_offsets()) {
    array.offset_width = field->has_wide_offsets() ? 8 : 4;
    array.offsets = Buffer::Zeroed(length + 1, array.offset_width);
  }
  const size_t per_row = array.shape() == Shape::kStruct ? 1 : array.shape() == Shape::kFixedList ? field->size : 0;
  for (const FieldPtr& child : field->children) array.children.push_back(Nulls(child, length * per_row));
  return array;
}

void AllocateOffsets(Array& array, uint64_t item_count) {
  array.offset_width = array.field->has_wide_offsets() || item_count > INT32_MAX ? 8 : 4;
  array.offsets = Buffer::Allocate(array.length + 1, array.offset_width);
  array.WithOffsets([](auto* offsets) { offsets[0] = 0; });
}

void AllocateOwnBuffers(Array& array, bool has_nulls, uint64_t item_count) {
  const Field& field = *array.field;
  if (has_nulls && field.shape() != Shape::kNull) array.validity = Buffer::Zeroed(BitmapBytes(array.length));
  if (field.has_offsets()) AllocateOffsets(array, item_count);
  array.values =
      field.shape() == Shape::kBytes ? Buffer::Allocate(item_count) : Buffer::Allocate(array.length, field.width());
}

void CopyOwnBuffers(const Array& from, const Array& to, size_t row, uint64_t item) {
  if (!to.validity.empty()) from.CopyValidityTo(to.validity.mutable_data(), row);
  const size_t width = to.field->width();
  if (!to.field->has_offsets())
    return CopyBytes(to.values.mutable_data() + row * width, from.values.data(), from.length * width);
  CopyEnds(from, item, to.offset_width, to.offsets.mutable_data() + (row + 1) * to.offset_width);
  if (to.shape() == Shape::kBytes)
    CopyBytes(to.values.mutable_data() + item, from.values.data() + from.Offset(0), from.item_count());
}

void CopyEnds(const Array& from, uint64_t start, size_t width, uint8_t* ends) {
  from.WithOffsets([&]<class T>(const T* offsets) {
    Simd().of<T>().emit_integers(offsets + 1, from.length, {start - offsets[0], 1}, width, ends);
  });
}

void RebaseOffsets(Array& array) {
  const Array old = {.length = array.length, .offset_width = array.offset_width, .offsets = array.offsets};
  AllocateOffsets(array, old.item_count());
  CopyEnds(old, 0, array.offset_width, array.offsets.mutable_data() + array.offset_width);
}

Array Trimmed(Array array) {
  if (array.shape() == Shape::kList) {
    array.children[0] = array.Child(0);
  } else {
    array.values = array.values.Slice(array.Offset(0), array.item_count());
  }
  RebaseOffsets(array);
  return array;
}

void CheckOffsets(const Array& array, uint64_t limit, Fault fault) {
  const bool ascending = array.WithOffsets([&]<class T>(const T* offsets) {
    return Simd().of<T>().ascends(offsets, array.length + 1) && std::make_signed_t<T>(offsets[array.length]) >= 0;
  });
  if (!ascending || array.Offset(array.length) > limit) Fail(fault, "offsets are out of order or out of range");
}

void CheckCodes(const Array& array, Fault fault) {
  const NumberType type = array.field->number_type();
  const uint64_t largest = type.number_class == NumberClass::kSigned ? type.magnitude_mask() : ~uint64_t{1};
  const uint64_t limit = std::min<uint64_t>(array.children[0].length, largest + 1);
  WithWidth(type.width, [&]<class T>(T) {
    const T* codes = array.values.data<T>();
    T most = 0;
    for (size_t row = 0; row < array.length; ++row) most = std::max(most, codes[row]);
    for (size_t row = 0; most >= limit && row < array.length; ++row) {
      if (codes[row] >= limit && array.IsValid(row)) Fail(fault, "a code is not one of the categories");
    }
  });
}

}  // namespace colonnade
