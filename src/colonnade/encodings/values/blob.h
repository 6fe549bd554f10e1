// Bytes of a known size: compressed by zstd, or as they are if that saves too little to be worth undoing.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "colonnade/array/concat.h"
#include "colonnade/encodings/encoding.h"

struct ZSTD_CCtx_s;

namespace colonnade {

inline constexpr uint64_t kGreatestRatio = 44'000;  // zstd's, with a block of 128 KiB in three bytes

// Samples of a chunk's text, which zstd treats as if they came before each of its pages. Pages can then be short, for
// reading single rows, and still be as small as long ones. Safe to use from several threads.
class Primer {
 public:
  // Null unless a primer would save more than its own size.
  static std::unique_ptr<Primer> For(const Pieces& text);

  explicit Primer(Buffer content) : content_(std::move(content)) {}

  Bytes content() const { return content_.bytes(); }
  size_t Compress(Bytes bytes, std::span<uint8_t> frame) const;

 private:
  Buffer content_;
  mutable std::mutex mutex_;
  mutable std::vector<std::shared_ptr<ZSTD_CCtx_s>> idle_;  // contexts that have already digested the content
};

void EncodeBlob(Bytes bytes, const Primer* primer, PageWriter& out);
// `encoding` is the tag, already read.
void DecodeBlob(PageReader& in, Encoding encoding, Bytes primer, std::span<uint8_t> out);

}  // namespace colonnade
