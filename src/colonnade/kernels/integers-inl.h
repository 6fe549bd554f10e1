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
