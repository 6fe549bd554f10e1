// Part of kernels.cc: arithmetic on lanes of integers.

template <class T>
bool Ascends(const T* in, size_t count) {
  T descents = 0;
  for (size_t i = 1; i < count; ++i) descents |= T(in[i] < in[i - 1]);
  return descents == 0;
}

// out[i] = finish(map(in[i])), with the cheapest multiplication that the map needs.
template <class T, class Out, class Finish>
HWY_INLINE void EmitMapped(const T* HWY_RESTRICT in, size_t count, Affine map, Out* HWY_RESTRICT out, Finish finish) {
  using Word = std::conditional_t<sizeof(Out) == 8, uint64_t, uint32_t>;
  const auto base = Word(map.base);
  if (map.step == 1) {
    for (size_t i = 0; i < count; ++i) out[i] = finish(Out(base + Word(in[i])));
  } else {
    for (size_t i = 0; i < count; ++i) out[i] = finish(Out(base + Word(in[i]) * Word(map.step)));
  }
}

template <class T>
void EmitIntegers(const T* in, size_t count, Affine map, size_t width, void* out) {
  WithWidth(width, [&]<class Out>(Out) HWY_ATTR {
    EmitMapped(in, count, map, static_cast<Out*>(out), [](Out value) { return value; });
  });
}

template <class T>
uint64_t FromKeys(const int64_t* HWY_RESTRICT keys, size_t count, Affine map, T* HWY_RESTRICT out) {
  if (map.step == 1) {
    for (size_t i = 0; i < count; ++i) out[i] = T(uint64_t(keys[i]) - map.base);
    return 0;
  }
  // An exact division is a multiplication by the inverse modulo 2^64, which Newton's method finds.
  const int twos = std::countr_zero(map.step);
  const uint64_t odd = map.step >> twos;
  uint64_t inverse = odd;
  for (int round = 0; round < 5; ++round) inverse *= 2 - odd * inverse;
  uint64_t most = 0;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t product = (uint64_t(keys[i]) - map.base) * inverse;
    const uint64_t quotient = (product >> twos) | (product << 1 << (63 - twos));
    most = quotient > most ? quotient : most;
    out[i] = T(quotient);
  }
  return most;
}

template <class T>
std::pair<T, T> Extremes(const T* in, size_t count, T origin) {
  const hn::ScalableTag<T> d;
  const size_t lanes = hn::Lanes(d);
  T min = T(in[0] - origin);
  T max = min;
  if (count < lanes) {
    for (size_t i = 1; i < count; ++i) {
      min = std::min(min, T(in[i] - origin));
      max = std::max(max, T(in[i] - origin));
    }
    return {min, max};
  }
  auto least = hn::Sub(hn::LoadU(d, in + count - lanes), hn::Set(d, origin));
  auto greatest = least;
  for (size_t i = 0; i + lanes < count; i += lanes) {
    const auto values = hn::Sub(hn::LoadU(d, in + i), hn::Set(d, origin));
    least = hn::Min(least, values);
    greatest = hn::Max(greatest, values);
  }
  return {hn::GetLane(hn::MinOfLanes(d, least)), hn::GetLane(hn::MaxOfLanes(d, greatest))};
}

template <class T>
void Divide(const T* HWY_RESTRICT in, size_t count, T divisor, T* HWY_RESTRICT quotients, T* HWY_RESTRICT remainders) {
  const double reciprocal = 1.0 / double(divisor);
  for (size_t i = 0; i < count; ++i) {
    // Half a unit keeps the product clear of every integer, by far more than its rounding error.
    quotients[i] = sizeof(T) == 8 ? T(in[i] / divisor) : T(int32_t((double(in[i]) + 0.5) * reciprocal));
    remainders[i] = T(in[i] - T(1U * quotients[i] * divisor));
  }
}

template <class T>
void MultiplyAdd(T* HWY_RESTRICT values, size_t count, T factor, const T* HWY_RESTRICT addends) {
  for (size_t i = 0; i < count; ++i) values[i] = T(1U * values[i] * factor + addends[i]);
}
