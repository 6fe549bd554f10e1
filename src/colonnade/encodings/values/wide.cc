#include "colonnade/encodings/values/wide.h"

#include "colonnade/encodings/values/blob.h"
#include "colonnade/encodings/values/frame.h"

namespace colonnade {
namespace {

// A limb is stored XORed with this, so that the upper limbs of a small negative number are zero too.
int64_t SignBelow(const uint8_t* value, size_t at) { return at == 0 ? 0 : Load<int64_t>(value + at - 8) >> 63; }

}  // namespace

void EncodeWide(const Array& rows, PageWriter& out) {
  const size_t width = rows.field->width();
  const size_t count = rows.length - rows.null_count;
  const Scratch<uint8_t> memory(rows.null_count > 0 ? count * width : 0);
  for (size_t row = 0, next = 0; rows.null_count > 0 && row < rows.length; ++row) {
    if (rows.IsValid(row)) CopyBytes(&memory[width * next++], rows.Value(row).data(), width);
  }
  const uint8_t* dense = rows.null_count > 0 ? memory.data() : rows.values.data();
  if (rows.field->kind == Kind::kFixedBinary) return EncodeBlob({dense, count * width}, nullptr, out);

  out.Tag(Encoding::kLimbs);
  const Scratch<int64_t> limbs(count);
  for (size_t at = 0; at < width; at += 8) {
    for (size_t i = 0; i < count; ++i)
      limbs[i] = Load<int64_t>(dense + i * width + at) ^ SignBelow(dense + i * width, at);
    EncodeFrame(Keys::Of(limbs.data(), count), out);
  }
}

void DecodeWide(PageReader& in, size_t count, size_t width, uint8_t* out) {
  if (const Encoding encoding = in.Tag(); encoding != Encoding::kLimbs)
    return DecodeBlob(in, encoding, {}, {out, count * width});
  Require(width % 8 == 0, "a value is not a whole number of limbs");
  const Scratch<int64_t> limbs(count);
  for (size_t at = 0; at < width; at += 8) {
    DecodeFrameAs(in, {count}, 8, limbs.data());
    for (size_t i = 0; i < count; ++i) Store(limbs[i] ^ SignBelow(out + i * width, at), out + i * width + at);
  }
}

}  // namespace colonnade
