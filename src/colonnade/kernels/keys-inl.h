// Part of kernels.cc: from numbers to their keys. The compiler vectorises these loops for each instruction set.

template <class T, class KeyOf>
HWY_INLINE KeyRange MapToKeys(const void* values, size_t count, int64_t* HWY_RESTRICT keys, const KeyOf& key_of) {
  const T* HWY_RESTRICT in = static_cast<const T*>(values);
  using Key = decltype(key_of(T{}));
  Key min = std::numeric_limits<Key>::max();
  Key max = std::numeric_limits<Key>::min();
  for (size_t i = 0; i < count; ++i) {
    const Key key = key_of(in[i]);
    keys[i] = int64_t(key);
    min = key < min ? key : min;
    max = key > max ? key : max;
  }
  return count > 0 ? KeyRange{int64_t(min), int64_t(max)} : KeyRange{};
}

// Turns the bits of a float, read as a signed integer, into its key, and back.
template <class Signed>
HWY_INLINE Signed FlipNegative(Signed bits) {
  return Signed(bits ^ ((bits >> (8 * sizeof(Signed) - 1)) & std::numeric_limits<Signed>::max()));
}

KeyRange ToKeys(const void* values, size_t count, NumberType type, int64_t* keys) {
  return WithWidth(type.width, [&]<class T>(T) HWY_ATTR {
    using Signed = std::make_signed_t<T>;
    if (type.is_float())
      return MapToKeys<Signed>(values, count, keys, [](Signed v) HWY_ATTR { return FlipNegative(v); });
    if (type.number_class == NumberClass::kSigned) {
      return MapToKeys<Signed>(values, count, keys, [](Signed v) { return v; });
    }
    if constexpr (sizeof(T) == 8) {
      return MapToKeys<Signed>(values, count, keys, [](Signed v) { return v ^ INT64_MIN; });
    } else {
      return MapToKeys<T>(values, count, keys, [](T v) { return v; });
    }
  });
}

KeyRange RangeOf(const int64_t* keys, size_t count) {
  int64_t min = INT64_MAX;
  int64_t max = INT64_MIN;
  for (size_t i = 0; i < count; ++i) {
    min = keys[i] < min ? keys[i] : min;
    max = keys[i] > max ? keys[i] : max;
  }
  return {min, max};
}
