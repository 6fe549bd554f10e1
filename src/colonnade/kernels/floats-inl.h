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

// Correctly rounded division by a constant. A fused multiply-add gives the exact remainder of the first guess, and a
// second one mends the guess, which is several times faster than dividing.
struct Divider {
  explicit Divider(double by) : divisor(by), reciprocal(1 / by) {}

  HWY_INLINE double operator()(double dividend) const {
#if (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2) || HWY_ARCH_ARM_A64
    const double guess = dividend * reciprocal;
    return __builtin_fma(__builtin_fma(-guess, divisor, dividend), reciprocal, guess);
#else
    return dividend / divisor;
#endif
  }

  double divisor;
  double reciprocal;
};

template <class T, class Float>
HWY_INLINE void EmitScaledAs(const T* HWY_RESTRICT in, size_t count, Affine map, double divisor,
                             Float* HWY_RESTRICT out) {
  const uint64_t base = map.base + std::bit_cast<uint64_t>(kRounder);
  const auto emit = [&](uint64_t step, auto divide) HWY_ATTR {
    for (size_t i = 0; i < count; ++i) out[i] = Float(divide(std::bit_cast<double>(base + in[i] * step) - kRounder));
  };
  if (map.step == 1 && divisor == 1) return emit(1, [](double whole) { return whole; });
  if (map.step == 1) return emit(1, Divider(divisor));
  emit(map.step, Divider(divisor));
}

template <class T>
void EmitScaled(const T* in, size_t count, Affine map, double divisor, size_t width, void* out) {
  if (width == 4) return EmitScaledAs(in, count, map, divisor, static_cast<float*>(out));
  EmitScaledAs(in, count, map, divisor, static_cast<double*>(out));
}

template <class Float, class Bits>
HWY_INLINE size_t ToScaledFrom(const int64_t* HWY_RESTRICT keys, size_t count, double divisor,
                               int64_t* HWY_RESTRICT scaled, int64_t* HWY_RESTRICT corrections) {
  using Unsigned = std::make_unsigned_t<Bits>;
  const Divider divide(divisor);
  size_t inexact = 0;
  for (size_t i = 0; i < count; ++i) {
    const Bits bits = FlipNegative(Bits(keys[i]));
    const double rounded = double(std::bit_cast<Float>(bits)) * divisor + kRounder;
    scaled[i] = std::bit_cast<int64_t>(rounded) - std::bit_cast<int64_t>(kRounder);
    corrections[i] = Bits(Unsigned(bits) - std::bit_cast<Unsigned>(Float(divide(rounded - kRounder))));
    inexact += corrections[i] != 0;
  }
  return inexact;
}

size_t ToScaled(const int64_t* keys, size_t count, size_t width, double divisor, int64_t* scaled,
                int64_t* corrections) {
  if (width == 4) return ToScaledFrom<float, int32_t>(keys, count, divisor, scaled, corrections);
  return ToScaledFrom<double, int64_t>(keys, count, divisor, scaled, corrections);
}
