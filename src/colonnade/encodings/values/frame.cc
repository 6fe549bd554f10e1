#include "colonnade/encodings/values/frame.h"

#include <numeric>

#include "colonnade/encodings/integers/hinted.h"

namespace colonnade {
namespace {

// Narrows `step` to a common divisor of every `stride`th key's distance from the least.
uint64_t CommonStep(const Keys& keys, uint64_t step, size_t stride) {
  for (size_t i = 0; i < keys.size() && step > 1; i += stride) {
    if (const uint64_t rest = Difference(keys.all[i], keys.range.min) % step; rest != 0) step = std::gcd(step, rest);
  }
  return step;
}

// Calls `use(integers, map)`.
template <class Use>
void WithFrame(const Keys& keys, const Use& use) {
  const uint64_t span = keys.range.span();
  Affine map = {uint64_t(keys.range.min), CommonStep(keys, std::max<uint64_t>(span, 1), keys.size() / 32 + 1)};
  const auto fits = [&]<class T>(T) {
    const Scratch<T> lanes(keys.size());
    if (Simd().of<T>().from_keys(keys.all.data(), keys.size(), map, lanes.data()) > span / map.step) return false;
    use(std::span<const T>(lanes.data(), keys.size()), map);
    return true;
  };
  while (!WithLane(LaneFor(span / map.step), fits)) map.step = CommonStep(keys, map.step, 1);
}

}  // namespace

void EncodeFrame(const Keys& keys, PageWriter& out, const Hints* hints, double per_unit) {
  WithFrame(keys, [&]<class T>(std::span<const T> integers, Affine map) {
    out.Zigzag(int64_t(map.base));
    out.Varint(map.step);
    out.Fixed(uint8_t{sizeof(T)});
    EncodeHinted(integers, hints, per_unit / double(map.step), out);
  });
}

float EstimateFrame(const Keys& keys) {
  float bits = 0;
  if (keys.range.span() > 0)
    WithFrame(keys, [&](auto integers, Affine /*map*/) { bits = EstimateIntegers(integers, {}); });
  return bits;
}

}  // namespace colonnade
