#pragma once

#include <utility>

namespace colonnade {

// An ArrowSchema, ArrowArray or ArrowArrayStream that is released with its owner, unless it was moved away.
template <class Struct>
struct Owned : Struct {
  Owned() : Struct{} {}
  explicit Owned(Struct* from) : Struct(*from) { from->release = nullptr; }
  Owned(Owned&& other) noexcept : Owned(&other) {}
  ~Owned() {
    if (this->release) this->release(this);
  }
};

}  // namespace colonnade
