// The primitives of docs/format.md: little-endian integers, varints, zigzag varints and length-prefixed strings.
#pragma once

#include <cstdint>
#include <string_view>

#include "colonnade/base/bits.h"
#include "colonnade/base/buffer.h"
#include "colonnade/base/error.h"

namespace colonnade {

inline Bytes AsBytes(std::string_view text) { return {reinterpret_cast<const uint8_t*>(text.data()), text.size()}; }
inline std::string_view AsText(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

class ByteWriter {
 public:
  // Room for `size` more bytes and Buffer::kSlack, of which Advance keeps some.
  uint8_t* Reserve(size_t size) {
    if (size_ + size > memory_.size()) Grow(size_ + size);
    return memory_.mutable_data() + size_;
  }
  void Advance(size_t size) { size_ += size; }

  template <class T>
  void Fixed(T value) {
    Store(value, Reserve(sizeof(T)));
    Advance(sizeof(T));
  }
  void Varint(uint64_t value) {
    uint8_t* out = Reserve(10);
    size_t size = 0;
    for (; value >= 0x80; value >>= 7) out[size++] = uint8_t(value | 0x80);
    out[size++] = uint8_t(value);
    Advance(size);
  }
  void Zigzag(int64_t value) { Varint((uint64_t(value) << 1) ^ uint64_t(value >> 63)); }
  void Raw(Bytes bytes) {
    CopyBytes(Reserve(bytes.size()), bytes.data(), bytes.size());
    Advance(bytes.size());
  }
  void Sized(Bytes bytes) {
    Varint(bytes.size());
    Raw(bytes);
  }
  void Text(std::string_view text) { Sized(AsBytes(text)); }

  size_t size() const { return size_; }
  Bytes bytes() const { return {memory_.data(), size_}; }
  Buffer buffer() const { return memory_.Slice(0, size_); }
  void Truncate(size_t size) { size_ = size; }

 private:
  [[gnu::noinline]] void Grow(size_t size) {
    Buffer larger = Buffer::Allocate(std::max({size, 2 * memory_.size(), size_t{256}}));
    CopyBytes(larger.mutable_data(), memory_.data(), size_);
    memory_ = std::move(larger);
  }

  Buffer memory_;
  size_t size_ = 0;
};

// Reads untrusted bytes: whatever would pass their end throws.
class ByteReader {
 public:
  explicit ByteReader(Bytes bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  size_t left() const { return end_ - next_; }
  void RequireEnd() const { Require(next_ == end_, "a block is longer than its content"); }

  Bytes Raw(uint64_t size) {
    Require(size <= left(), "a block ends early");
    next_ += size;
    return {next_ - size, size};
  }
  template <class T>
  T Fixed() {
    return Load<T>(Raw(sizeof(T)).data());
  }
  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      Require(shift < 64, "a varint is too long");
      const auto byte = Fixed<uint8_t>();
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
  }
  uint64_t VarintUpTo(uint64_t most) {
    const uint64_t value = Varint();
    Require(value <= most, "a count is out of range");
    return value;
  }
  // The number of items that follow, each of at least one byte.
  size_t Count() { return VarintUpTo(left()); }
  int64_t Zigzag() {
    const uint64_t value = Varint();
    return int64_t((value >> 1) ^ (0 - (value & 1)));
  }
  Bytes Sized() { return Raw(Varint()); }
  std::string_view Text() { return AsText(Sized()); }

 private:
  const uint8_t* next_;
  const uint8_t* end_;
};

}  // namespace colonnade
