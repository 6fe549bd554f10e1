#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "colonnade/base/byte_stream.h"
#include "colonnade/base/hash.h"

namespace colonnade {

inline uint64_t HashOf(int64_t key) {
  const auto product = __uint128_t{uint64_t(key)} * 0x9E3779B97F4A7C15;
  return (uint64_t(product >> 64) ^ uint64_t(product)) * 0xD6E8FEB86659FD93;
}
inline uint64_t HashOf(std::string_view text) { return Hash64(AsBytes(text)); }

// Numbers distinct keys 0, 1, 2, ... in order of first appearance. It does not copy the bytes of text.
template <class Key>
class Interner {
 public:
  static constexpr uint32_t kAbsent = ~uint32_t{0};

  explicit Interner(size_t expected = 0) { Resize(std::bit_ceil(std::max<size_t>(4 * expected, 64))); }

  uint32_t Find(Key key) const { return slots_[SlotOf(key)]; }

  uint32_t Intern(Key key) {
    const size_t slot = SlotOf(key);
    return slots_[slot] != kAbsent ? slots_[slot] : Add(key, slot);
  }

  // Writes the number of each key, and returns the end of `out`.
  uint32_t* InternAll(std::span<const Key> all, uint32_t* out) {
    for (size_t i = 0; i < all.size();) {
      // Most keys are found at the first try, in a loop that keeps the table's fields in registers.
      const uint32_t* slots = slots_;
      const Key* keys = keys_.data();
      const int shift = shift_;
      for (; i < all.size(); ++i) {
        const uint32_t number = slots[HashOf(all[i]) >> shift];
        if (number == kAbsent || !(keys[number] == all[i])) break;
        *out++ = number;
      }
      if (i < all.size()) *out++ = Intern(all[i++]);
    }
    return out;
  }

  const std::vector<Key>& keys() const { return keys_; }
  size_t size() const { return keys_.size(); }

 private:
  size_t SlotOf(Key key) const {
    size_t slot = HashOf(key) >> shift_;
    while (slots_[slot] != kAbsent && !(keys_[slots_[slot]] == key)) slot = (slot + 1) & mask_;
    return slot;
  }

  uint32_t Add(Key key, size_t slot) {
    const auto number = uint32_t(keys_.size());
    keys_.push_back(key);
    slots_[slot] = number;
    // A collision costs a mispredicted branch, so a table that fits the cache is kept very sparse.
    if (keys_.size() * (mask_ < (1 << 14) ? 16 : 3) > mask_) Resize(4 * (mask_ + 1));
    return number;
  }

  [[gnu::noinline]] void Resize(size_t size) {
    memory_ = Buffer::Allocate(size, sizeof(uint32_t));
    slots_ = memory_.mutable_data<uint32_t>();
    std::fill_n(slots_, size, kAbsent);
    mask_ = size - 1;
    shift_ = std::countl_zero(uint64_t{mask_});
    for (size_t number = 0; number < keys_.size(); ++number) slots_[SlotOf(keys_[number])] = uint32_t(number);
  }

  std::vector<Key> keys_;
  Buffer memory_;
  uint32_t* slots_ = nullptr;
  size_t mask_ = 0;
  int shift_ = 0;
};

// The numbers of the keys, in ascending order of key.
std::vector<uint32_t> ByValue(const Interner<int64_t>& keys);

}  // namespace colonnade
