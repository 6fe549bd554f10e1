#include "colonnade/encodings/hints.h"

#include "colonnade/base/scratch.h"
#include "colonnade/kernels/kernels.h"

namespace colonnade {
namespace {

template <class T>
Buffer SideOf(const Buffer& all, const uint8_t* bits, size_t count, bool side) {
  if (all.empty()) return {};
  const Buffer kept = Buffer::Allocate(count, sizeof(T));
  const Scratch<T> rest(count);
  Simd().of<T>().split(bits, all.data<T>(), count, side ? rest.data() : kept.mutable_data<T>(),
                       side ? kept.mutable_data<T>() : rest.data());
  return kept;
}

}  // namespace

std::optional<Hints> HintsOfSide(const Hints* hints, const uint8_t* bits, size_t count, bool side) {
  if (!hints) return std::nullopt;
  return Hints{SideOf<uint64_t>(hints->guesses, bits, count, side), SideOf<uint16_t>(hints->ranks, bits, count, side),
               hints->rank_limit};
}

}  // namespace colonnade
