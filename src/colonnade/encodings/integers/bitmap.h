// Bitmaps: as they are or, when lopsided or streaky, as the lengths of their runs.
#pragma once

#include "colonnade/base/scratch.h"
#include "colonnade/encodings/integers/integers.h"

namespace colonnade {

// Codes the bitmap only if that saves more than `price` per bit, since a raw one needs no decoding at all.
void EncodeBitmap(const uint8_t* bits, size_t count, float price, Cascade cascade, PageWriter& out);

class DecodedBitmap {
 public:
  DecodedBitmap(PageReader& in, size_t count);

  const uint8_t* bits() const { return bits_; }
  size_t ones() const { return ones_; }

 private:
  Scratch<uint64_t> words_;
  const uint8_t* bits_;
  size_t ones_;
};

// Interleaves items of 1, 2, 4 or 8 bytes as the bitmap says. `clear` and `set` need slack; `out` is used exactly.
void MergeExactly(const uint8_t* bits, size_t count, size_t width, const void* clear, const void* set, void* out);

}  // namespace colonnade
