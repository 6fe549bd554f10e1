#pragma once

#include <cstddef>
#include <cstdint>

#include "colonnade/base/bits.h"
#include "colonnade/base/buffer.h"

namespace colonnade {

// Under AddressSanitizer every buffer is an allocation of its own, so that overruns are seen.
#ifdef COLONNADE_CHECKED_MEMORY
inline constexpr bool kCheckedMemory = true;
#else
inline constexpr bool kCheckedMemory = false;
#endif

struct ScratchStack {
  static constexpr size_t kSize = kCheckedMemory ? 0 : size_t{3} << 20;

  static ScratchStack& OfThisThread() {
    thread_local ScratchStack stack;
    return stack;
  }

  Buffer memory = Buffer::Allocate(kSize);
  size_t used = 0;
};

// Uninitialised working memory for one scope, with Buffer::kSlack after it. It comes from a stack that each thread
// owns, so it costs nothing to get and is usually still in the cache.
template <class T>
class Scratch {
 public:
  explicit Scratch(size_t count) : stack_(ScratchStack::OfThisThread()), mark_(stack_.used) {
    const size_t size = RoundUp(count * sizeof(T), 64) + Buffer::kSlack;
    if (count < ScratchStack::kSize && size <= ScratchStack::kSize - mark_) {
      data_ = reinterpret_cast<T*>(stack_.memory.mutable_data() + mark_);
      stack_.used += size;
    } else {
      overflow_ = Buffer::Allocate(count, sizeof(T));
      data_ = overflow_.mutable_data<T>();
    }
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { stack_.used = mark_; }

  T* data() const { return data_; }
  T& operator[](size_t index) const { return data_[index]; }

 private:
  ScratchStack& stack_;
  size_t mark_;
  T* data_;
  Buffer overflow_;
};

}  // namespace colonnade
