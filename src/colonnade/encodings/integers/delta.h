// Delta: the first value, and each later value less the one before it.
#pragma once

#include "colonnade/base/scratch.h"
#include "colonnade/encodings/integers/integers.h"
#include "colonnade/encodings/integers/sample.h"
#include "colonnade/kernels/kernels.h"

namespace colonnade {

template <class T>
void TakeDifferences(Sample<T>& sample) {
  --sample.rows;
  const std::span<T> values = sample.values();
  for (size_t i = 0; i < values.size(); ++i) values[i] = T(sample.memory[i + sample.snippets] - values[i]);
}

// Requires two values. `encode_rest` gets the differences.
template <class T, class EncodeRest>
void EncodeDelta(std::span<const T> values, PageWriter& out, const EncodeRest& encode_rest) {
  const Scratch<T> differences(values.size());
  Simd().of<T>().differences(values.data(), values.size(), differences.data());
  out.Tag(Encoding::kDelta);
  WriteLane(values[0], out);
  encode_rest(std::span<const T>(differences.data(), values.size() - 1));
}

template <class T>
void DecodeDelta(PageReader& in, size_t count, T* out) {
  Require(count > 1, "a single value has no differences");
  out[0] = ReadLane<T>(in);
  DecodeIntegers(in, count - 1, out + 1);
  Simd().of<T>().prefix_sum(out, count);
}

}  // namespace colonnade
