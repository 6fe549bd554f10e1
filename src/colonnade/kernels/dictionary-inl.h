// Part of kernels.cc: from codes to a dictionary's entries. Gathers are no faster than plain loads on most CPUs, so
// vectors serve only where the entries fit in registers, and to copy text.

template <class T>
void EmitEntries(const T* in, size_t count, Affine map, const void* table, size_t width, void* out) {
  WithWidth(width, [&]<class Out>(Out) HWY_ATTR {
    const Out* entries = static_cast<const Out*>(table) + map.base;
    Out* to = static_cast<Out*>(out);
#pragma GCC unroll 8
    for (size_t i = 0; i < count; ++i) to[i] = entries[in[i] * map.step];
  });
}

template <class End>
HWY_INLINE bool EmitTextWith(const uint32_t* codes, size_t count, const TextEntry* entries, const uint8_t* pool,
                             std::span<uint8_t> out, uint64_t start, End* ends) {
  const hn::CappedTag<uint8_t, 32> d;
  size_t used = 0;
  for (size_t i = 0; i < count; ++i) {
    const TextEntry entry = entries[codes[i]];
    const uint8_t* from = pool + entry.start;
    uint8_t* to = out.data() + used;
    used += entry.size;
    if (used + hn::Lanes(d) <= out.size()) [[likely]] {
      size_t at = 0;
      do {
        hn::StoreU(hn::LoadU(d, from + at), d, to + at);
        at += hn::Lanes(d);
      } while (at < entry.size);
    } else if (used <= out.size()) {
      CopyBytes(to, from, entry.size);
    } else {
      return false;
    }
    ends[i] = End(start + used);
  }
  return used == out.size();
}

bool EmitText(const uint32_t* codes, size_t count, const TextEntry* entries, const uint8_t* pool,
              std::span<uint8_t> out, uint64_t start, size_t end_width, void* ends) {
  if (end_width == 4) return EmitTextWith(codes, count, entries, pool, out, start, static_cast<uint32_t*>(ends));
  return EmitTextWith(codes, count, entries, pool, out, start, static_cast<uint64_t*>(ends));
}
