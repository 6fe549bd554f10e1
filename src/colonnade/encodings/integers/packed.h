// Bit-packing: a base, and each value's distance from it in a fixed number of bits.
#pragma once

#include "colonnade/encodings/integers/integers.h"
#include "colonnade/kernels/kernels.h"

namespace colonnade {

// The values, less `origin`, must not wrap around the lane.
template <class T>
void EncodePacked(std::span<const T> values, T origin, PageWriter& out) {
  const auto [least, greatest] = Simd().of<T>().extremes(values.data(), values.size(), origin);
  const int width = BitWidth(greatest - least);
  const size_t size = BitmapBytes(values.size() * width);
  out.Tag(Encoding(width));
  WriteLane(T(origin + least), out);
  Simd().of<T>().pack(values.data(), values.size(), T(origin + least), width, out.Reserve(size));
  out.Advance(size);
}

template <class T>
void DecodePacked(PageReader& in, int width, size_t count, T* out) {
  Require(width <= int(8 * sizeof(T)), "packed values are wider than their lane");
  const T base = ReadLane<T>(in);
  const size_t readable = in.left();
  Simd().of<T>().unpack({in.Raw(BitmapBytes(count * width)).data(), readable}, count, base, width, out);
}

}  // namespace colonnade
