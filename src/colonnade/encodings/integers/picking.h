// Decoding only some of a page's values. A tree can be descended for a few of them, by ranks in its bitmaps; other
// encodings are decoded whole, but only the wanted integers go on to become numbers.
#pragma once

#include <optional>

#include "colonnade/array/take.h"
#include "colonnade/base/scratch.h"
#include "colonnade/encodings/encoding.h"
#include "colonnade/encodings/hints.h"

namespace colonnade {

// All of `count` encoded values, or those at `picks`, which do not descend.
struct Wanted {
  size_t count;
  std::optional<Picks> picks{};
  const Hints* hints = nullptr;  // for all of them

  size_t size() const { return picks ? picks->size() : count; }
};

// What is wanted of each side of a bitmap.
class WantedSides {
 public:
  WantedSides(const uint8_t* bits, size_t ones, Wanted wanted);

  // The bits of the wanted values.
  const uint8_t* bits() const { return bits_; }
  Wanted clear;
  Wanted set;

 private:
  Scratch<uint16_t> ranks_;
  Scratch<uint8_t> picked_bits_;
  const uint8_t* bits_;
};

// `out`: a place per wanted value, and slack.
template <class T>
void DecodeWanted(PageReader& in, Wanted wanted, T* out);

}  // namespace colonnade
