// Part of kernels.cc: from codes to a dictionary's entries.

// Plain loads, since gathers are no faster on most CPUs. Indices are loaded a word at a time, and entries stored so.
template <class T>
void EmitEntries(const T* in, size_t count, const void* table, size_t width, void* out) {
  WithWidth(width, [&]<class Out>(Out) HWY_ATTR {
    const Out* entries = static_cast<const Out*>(table);
    Out* to = static_cast<Out*>(out);
    constexpr size_t kBatch = 8;
    size_t done = 0;
    for (; done + kBatch <= count; done += kBatch) {
      Out batch[kBatch];
      for (size_t i = 0; i < kBatch; ++i) batch[i] = entries[in[done + i]];
      std::memcpy(to + done, batch, sizeof(batch));
    }
    for (; done < count; ++done) to[done] = entries[in[done]];
  });
}

// Copies in steps of kStep bytes, so that most entries take one step, and the next entry overwrites the excess.
template <size_t kStep, class End>
HWY_INLINE bool EmitTextWith(const uint32_t* codes, size_t count, const TextEntry* entries, const uint8_t* pool,
                             std::span<uint8_t> out, uint64_t start, End* ends) {
  size_t used = 0;
  for (size_t i = 0; i < count; ++i) {
    const TextEntry entry = entries[codes[i]];
    const uint8_t* from = pool + entry.start;
    uint8_t* to = out.data() + used;
    used += entry.size;
    if (used + kStep <= out.size()) [[likely]] {
      std::memcpy(to, from, kStep);
      for (size_t at = kStep; kStep > 16 && at < entry.size; at += kStep) std::memcpy(to + at, from + at, kStep);
    } else if (used <= out.size()) {
      CopyBytes(to, from, entry.size);
    } else {
      return false;
    }
    ends[i] = End(start + used);
  }
  return used == out.size();
}

bool EmitText(const uint32_t* codes, size_t count, const TextEntry* entries, size_t longest, const uint8_t* pool,
              std::span<uint8_t> out, uint64_t start, size_t end_width, void* ends) {
  const auto emit = [&](auto* typed_ends) HWY_ATTR {
    if (longest <= 4) return EmitTextWith<4>(codes, count, entries, pool, out, start, typed_ends);
    if (longest <= 16) return EmitTextWith<16>(codes, count, entries, pool, out, start, typed_ends);
    return EmitTextWith<48>(codes, count, entries, pool, out, start, typed_ends);
  };
  return end_width == 4 ? emit(static_cast<uint32_t*>(ends)) : emit(static_cast<uint64_t*>(ends));
}
