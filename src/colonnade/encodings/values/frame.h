// A frame turns keys into integers: it takes out their least value and their common divisor, and picks the narrowest
// lane that holds the rest.
#pragma once

#include <span>

#include "colonnade/base/scratch.h"
#include "colonnade/encodings/integers/integers.h"
#include "colonnade/encodings/integers/picking.h"
#include "colonnade/kernels/kernels.h"

namespace colonnade {

// Some keys, at least one, and their range.
struct Keys {
  std::span<const int64_t> all;
  KeyRange range;

  static Keys Of(const int64_t* keys, size_t count) { return {{keys, count}, Simd().key_range(keys, count)}; }
  size_t size() const { return all.size(); }
};

// `per_unit` is the keys in one unit of the guesses among the `hints`.
void EncodeFrame(const Keys& keys, PageWriter& out, const Hints* hints = nullptr, double per_unit = 1);
// Bits per key.
float EstimateFrame(const Keys& keys);

// Calls `use(lanes, map)`, where the wanted keys are the lanes under the map.
template <class Use>
void DecodeFrame(PageReader& in, Wanted wanted, const Use& use) {
  const Affine map = {uint64_t(in.Zigzag()), in.Varint()};
  WithLane(in.Fixed<uint8_t>(), [&]<class T>(T) {
    const Scratch<T> lanes(wanted.size());
    DecodeWanted(in, wanted, lanes.data());
    use(static_cast<const T*>(lanes.data()), map);
  });
}

// Writes the low `width` bytes of each key, with `flip` added to it.
inline void DecodeFrameAs(PageReader& in, Wanted wanted, size_t width, void* out, uint64_t flip = 0) {
  DecodeFrame(in, wanted, [&]<class T>(const T* lanes, Affine map) {
    Simd().of<T>().emit_integers(lanes, wanted.size(), {map.base + flip, map.step}, width, out);
  });
}

}  // namespace colonnade
