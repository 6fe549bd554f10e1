// Part of kernels.cc: predicting values from earlier ones, and from other columns.

template <class T>
HWY_INLINE uint64_t Weighted(T value, int32_t weight) {
  return uint64_t(int64_t{std::make_signed_t<T>(value)}) * uint64_t(int64_t{weight});
}

constexpr uint64_t kTapHalf = uint64_t{1} << (kTapShift - 1);

template <class T>
void SubtractTaps(const T* HWY_RESTRICT in, size_t count, std::span<const Tap> taps, T* HWY_RESTRICT out) {
  const Scratch<uint64_t> memory(count);
  uint64_t* HWY_RESTRICT sums = memory.data();
  std::fill_n(sums, count, kTapHalf);
  for (const Tap tap : taps) {
    for (size_t i = tap.lag; i < count; ++i) sums[i] += Weighted(in[i - tap.lag], tap.weight);
  }
  for (size_t i = 0; i < count; ++i) out[i] = T(in[i] - T(int64_t(sums[i]) >> kTapShift));
}

// Each value waits for the one before, so the nearest taps stay in registers, each adding to a sum that is due later.
// The others are summed a block at a time, no longer than their least lag.
template <size_t kNear, class T>
HWY_INLINE void AddTapsNear(T* values, size_t count, std::span<const Tap> taps) {
  std::array<int32_t, kNear> weights{};
  std::array<uint64_t, kNear + 1> due{};
  size_t block = 512;
  for (const Tap tap : taps)
    tap.lag <= kNear ? void(weights[tap.lag - 1] = tap.weight) : void(block = std::min<size_t>(block, tap.lag));
  std::array<uint64_t, 512> far;
  for (size_t first = 0; first < count; first += block) {
    const size_t size = std::min(block, count - first);
    std::fill_n(far.data(), size, kTapHalf);
    for (const Tap tap : taps) {
      if (tap.lag <= kNear) continue;
      for (size_t i = tap.lag - std::min<size_t>(tap.lag, first); i < size; ++i)
        far[i] += Weighted(values[first + i - tap.lag], tap.weight);
    }
    for (size_t i = 0; i < size; ++i) {
      const T value = values[first + i] = T(values[first + i] + T(int64_t(due[0] + far[i]) >> kTapShift));
#pragma GCC unroll 8
      for (size_t k = 0; k < kNear; ++k) due[k] = due[k + 1] + Weighted(value, weights[k]);
    }
  }
}

template <class T>
void AddTaps(T* values, size_t count, std::span<const Tap> taps) {
  size_t near = 0;
  for (const Tap tap : taps) near = tap.lag <= 8 ? tap.lag : near;
  if (near == 0) return AddTapsNear<0>(values, count, taps);
  near <= 3 ? AddTapsNear<3>(values, count, taps) : AddTapsNear<8>(values, count, taps);
}

// In two halves, since only AVX-512 converts doubles to 64-bit integers.
HWY_INLINE uint64_t RoundedToInteger(double value) {
  const double high = value * 0x1p-32 + kRounder;
  const double low = value - (high - kRounder) * 0x1p32 + kRounder;
  return (std::bit_cast<uint64_t>(high) << 32) + std::bit_cast<uint64_t>(low) - std::bit_cast<uint64_t>(kRounder);
}

template <class T>
void AddGuesses(T* HWY_RESTRICT values, size_t count, const double* HWY_RESTRICT guesses, double gain, bool subtract) {
  const uint64_t flip = subtract ? ~uint64_t{0} : 0;
  for (size_t i = 0; i < count; ++i) {
    const double guess = guesses[i] * gain - 0.0625;  // so that exact halves do not lie on the edge
    values[i] = T(values[i] + ((RoundedToInteger(std::abs(guess) < 0x1p64 ? guess : 0) ^ flip) - flip));
  }
}

void AddTerm(const int64_t* HWY_RESTRICT keys, size_t count, NumberType type, int64_t origin, double weight,
             double* HWY_RESTRICT sums) {
  const auto add = [&](auto value_of) HWY_ATTR {
    for (size_t i = 0; i < count; ++i) sums[i] += weight * value_of(keys[i]);
  };
  if (!type.is_float() || type.width < 4)
    return add([origin](int64_t key) { return double(int64_t(Difference(key, origin))); });
  if (type.width == 4)
    return add([](int64_t key) HWY_ATTR { return Tame(std::bit_cast<float>(FlipNegative(int32_t(key)))); });
  add([](int64_t key) HWY_ATTR { return Tame(std::bit_cast<double>(FlipNegative(key))); });
}

void KeysOfGuesses(const double* HWY_RESTRICT guesses, const double* HWY_RESTRICT ratios, size_t count, double offset,
                   size_t width, int shift, int64_t* HWY_RESTRICT keys) {
  const auto emit = [&](auto key_of) HWY_ATTR {
    for (size_t i = 0; i < count; ++i) keys[i] = key_of(Tame((guesses[i] + offset) * Tame(ratios[i]))) >> shift;
  };
  if (width == 4)
    return emit([](double x) HWY_ATTR { return int64_t{FlipNegative(std::bit_cast<int32_t>(float(x)))}; });
  emit([](double x) HWY_ATTR { return FlipNegative(std::bit_cast<int64_t>(x)); });
}
