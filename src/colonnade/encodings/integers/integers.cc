#include "colonnade/encodings/integers/integers.h"

#include "colonnade/encodings/integers/delta.h"
#include "colonnade/encodings/integers/packed.h"
#include "colonnade/encodings/integers/runs.h"
#include "colonnade/encodings/integers/stretches.h"
#include "colonnade/encodings/integers/stride.h"
#include "colonnade/encodings/integers/taps.h"
#include "colonnade/encodings/integers/tree.h"

namespace colonnade {

template <class T>
void DecodeIntegers(PageReader& in, size_t count, T* out) {
  const Encoding encoding = in.Tag();
  if (encoding <= Encoding::kPacked) return DecodePacked(in, int(encoding), count, out);
  const PageReader::Level level(in);
  switch (encoding) {
    case Encoding::kSplit:
      return DecodeSplit(in, count, out);
    case Encoding::kNarrow:
      return DecodeNarrow(in, count, out);
    case Encoding::kDelta:
      return DecodeDelta(in, count, out);
    case Encoding::kRuns:
      return DecodeRuns(in, count, out);
    case Encoding::kStride:
      return DecodeStride(in, count, out);
    case Encoding::kStretches:
      return DecodeStretches(in, count, out);
    case Encoding::kTaps:
      return DecodeTaps(in, count, out);
    default:
      FailEncoding(encoding);
  }
}

template void DecodeIntegers(PageReader&, size_t, uint16_t*);
template void DecodeIntegers(PageReader&, size_t, uint32_t*);
template void DecodeIntegers(PageReader&, size_t, uint64_t*);

}  // namespace colonnade
