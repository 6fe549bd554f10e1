#pragma once

#include <atomic>
#include <memory>

namespace colonnade {

// A value made on first use. It takes no lock, so it is safe across fork; threads that race each make the value,
// and one result is kept.
template <class T>
class Lazy {
 public:
  Lazy() = default;
  Lazy(Lazy&& other) noexcept : value_(other.value_.exchange(nullptr)) {}
  ~Lazy() { delete value_.load(); }

  const T* Peek() const { return value_.load(std::memory_order_acquire); }

  // `make` returns a T, or a std::unique_ptr to one.
  template <class Make>
  const T& Get(const Make& make) const {
    if (const T* known = Peek()) return *known;
    std::unique_ptr<const T> made;
    if constexpr (std::is_convertible_v<decltype(make()), std::unique_ptr<const T>>) {
      made = make();
    } else {
      made = std::make_unique<T>(make());
    }
    const T* winner = nullptr;
    return value_.compare_exchange_strong(winner, made.get()) ? *made.release() : *winner;
  }

 private:
  mutable std::atomic<const T*> value_ = nullptr;
};

}  // namespace colonnade
