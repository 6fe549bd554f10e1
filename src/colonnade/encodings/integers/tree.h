// The partition tree, which is the codec's entropy coder. A leaf bit-packs the values of one bin. A split holds a bit
// per value, saying which of its two subtrees has it. The tree has the shape of a Huffman code over the bins, so most
// bitmaps are near half and half and need no coding, and decoding is a vector merge per level.
#pragma once

#include "colonnade/base/scratch.h"
#include "colonnade/encodings/integers/bitmap.h"
#include "colonnade/encodings/integers/integers.h"
#include "colonnade/kernels/kernels.h"

namespace colonnade {

// Bits per value, judged from a sample of up to 512 values.
template <class T>
float EstimateTree(std::span<const T> sample);

template <class T>
void EncodeTree(std::span<const T> values, Cascade cascade, PageWriter& out);

template <class T>
void DecodeSplit(PageReader& in, size_t count, T* out) {
  const DecodedBitmap bitmap(in, count);
  const size_t clear = count - bitmap.ones();
  Require(clear > 0 && clear < count, "a split has an empty side");
  const Scratch<T> sides(count);
  DecodeIntegers(in, clear, sides.data());
  DecodeIntegers(in, count - clear, sides.data() + clear);
  Simd().of<T>().merge(bitmap.bits(), sides.data(), sides.data() + clear, count, out);
}

// A subtree whose values lie close together works in narrower lanes.
template <class T>
void DecodeNarrow(PageReader& in, size_t count, T* out) {
  WithLane(in.Fixed<uint8_t>(), [&]<class Narrow>(Narrow) {
    Require(sizeof(Narrow) < sizeof(T), "a narrower lane is not narrower");
    const T base = ReadLane<T>(in);
    const Scratch<Narrow> narrow(count);
    DecodeIntegers(in, count, narrow.data());
    Simd().of<Narrow>().emit_integers(narrow.data(), count, {base, 1}, sizeof(T), out);
  });
}

}  // namespace colonnade
