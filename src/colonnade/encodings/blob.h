// Bytes of a known size: compressed by zstd, or as they are if that saves too little to be worth undoing.
#pragma once

#include <span>

#include "colonnade/encodings/encoding.h"

namespace colonnade {

void EncodeBlob(Bytes bytes, PageWriter& out);
// `encoding` is the tag, already read.
void DecodeBlob(PageReader& in, Encoding encoding, std::span<uint8_t> out);

}  // namespace colonnade
