// Part of kernels.cc: floats as integers.

template <class T>
void EmitFloatBits(const T* in, size_t count, Affine map, int shift, size_t width, void* out) {
  WithWidth(width, [&]<class Out>(Out) HWY_ATTR {
    const auto kept = Out(~LowBits(shift));
    EmitMapped(in, count, {map.base << shift, map.step << shift}, static_cast<Out*>(out),
               [kept](Out key) HWY_ATTR { return Out(Out(FlipNegative(std::make_signed_t<Out>(key))) & kept); });
  });
}

uint64_t OrOfFloatBits(const int64_t* keys, size_t count) {
  int64_t bits = 0;
  for (size_t i = 0; i < count; ++i) bits |= FlipNegative(keys[i]);
  return uint64_t(bits);
}

// Adding this rounds a double within +-2^51 to an integer, which then stands in the low bits.
constexpr double kRounder = 0x1.8p52;

// Applies a quantum. In a division, a fused multiply-add gives the exact remainder of the first guess, and a second one
// mends the guess: that is correctly rounded, and several times faster than dividing.
struct Scaler {
  explicit Scaler(Quantum by) : quantum(by), size(by.factor / by.divisor), mending(by.divisor == 1 ? 0 : size) {}

  HWY_INLINE double operator()(double whole) const {
#if (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2) || HWY_ARCH_ARM_A64
    const double guess = whole * size;
    return __builtin_fma(__builtin_fma(-guess, quantum.divisor, whole), mending, guess);
#else
    return whole * quantum.factor / quantum.divisor;
#endif
  }

  Quantum quantum;
  double size;
  double mending;
};

template <class T, class Float>
HWY_INLINE void EmitScaledAs(const T* HWY_RESTRICT in, size_t count, Affine map, Quantum quantum,
                             Float* HWY_RESTRICT out) {
  const uint64_t base = map.base + std::bit_cast<uint64_t>(kRounder);
  const auto emit = [&](uint64_t step, auto scale) HWY_ATTR {
    for (size_t i = 0; i < count; ++i) out[i] = Float(scale(std::bit_cast<double>(base + in[i] * step) - kRounder));
  };
  if (map.step == 1 && quantum.per_unit() == 1) return emit(1, [](double whole) { return whole; });
  if (map.step == 1) return emit(1, Scaler(quantum));
  emit(map.step, Scaler(quantum));
}

template <class T>
void EmitScaled(const T* in, size_t count, Affine map, Quantum quantum, size_t width, void* out) {
  if (width == 4) return EmitScaledAs(in, count, map, quantum, static_cast<float*>(out));
  EmitScaledAs(in, count, map, quantum, static_cast<double*>(out));
}

template <class Float, class Bits>
HWY_INLINE size_t ToScaledFrom(const int64_t* HWY_RESTRICT keys, size_t count, Quantum quantum,
                               int64_t* HWY_RESTRICT scaled, int64_t* HWY_RESTRICT corrections) {
  using Unsigned = std::make_unsigned_t<Bits>;
  const Scaler scale(quantum);
  const double per_unit = quantum.per_unit();
  size_t inexact = 0;
  for (size_t i = 0; i < count; ++i) {
    const Bits bits = FlipNegative(Bits(keys[i]));
    const double rounded = double(std::bit_cast<Float>(bits)) * per_unit + kRounder;
    scaled[i] = std::bit_cast<int64_t>(rounded) - std::bit_cast<int64_t>(kRounder);
    corrections[i] = Bits(Unsigned(bits) - std::bit_cast<Unsigned>(Float(scale(rounded - kRounder))));
    inexact += corrections[i] != 0;
  }
  return inexact;
}

size_t ToScaled(const int64_t* keys, size_t count, size_t width, Quantum quantum, int64_t* scaled,
                int64_t* corrections) {
  if (width == 4) return ToScaledFrom<float, int32_t>(keys, count, quantum, scaled, corrections);
  return ToScaledFrom<double, int64_t>(keys, count, quantum, scaled, corrections);
}
