#include "colonnade/encodings/blob.h"

#include <zstd.h>

#include <memory>

#include "colonnade/base/scratch.h"

namespace colonnade {
namespace {

template <auto kCreate, auto kFree>
auto* ContextOfThisThread() {
  thread_local const std::unique_ptr<std::remove_pointer_t<decltype(kCreate())>, decltype(kFree)> context(kCreate(),
                                                                                                          kFree);
  if (!context) throw std::bad_alloc();
  return context.get();
}

}  // namespace

void EncodeBlob(Bytes bytes, PageWriter& out) {
  if (bytes.size() >= 64) {
    const size_t room = ZSTD_compressBound(bytes.size());
    const Scratch<uint8_t> frame(room);
    const size_t size = ZSTD_compressCCtx(ContextOfThisThread<ZSTD_createCCtx, ZSTD_freeCCtx>(), frame.data(), room,
                                          bytes.data(), bytes.size(), 1);
    if (ZSTD_isError(size)) throw std::bad_alloc();  // with room for the worst case, nothing else can fail
    if (size < bytes.size() - bytes.size() / 32) {
      out.Tag(Encoding::kZstd);
      return out.Sized({frame.data(), size});
    }
  }
  out.Tag(Encoding::kRawBytes);
  out.Raw(bytes);
}

void DecodeBlob(PageReader& in, Encoding encoding, std::span<uint8_t> out) {
  if (encoding == Encoding::kRawBytes) return CopyBytes(out.data(), in.Raw(out.size()).data(), out.size());
  if (encoding != Encoding::kZstd) FailEncoding(encoding);
  const Bytes frame = in.Sized();
  auto* context = ContextOfThisThread<ZSTD_createDCtx, ZSTD_freeDCtx>();
  Require(ZSTD_decompressDCtx(context, out.data(), out.size(), frame.data(), frame.size()) == out.size(),
          "a zstd frame is damaged");
}

}  // namespace colonnade
