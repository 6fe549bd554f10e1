// What every function of the C interface does on the way in and out.
#pragma once

#include <cstdint>

#include "colonnade.h"
#include "colonnade/base/error.h"

namespace colonnade::c {

// Thrown when a null has nowhere to go.
struct UnexpectedNull : std::runtime_error {
  using runtime_error::runtime_error;
};

// The exception that is being handled.
colonnade_error* CurrentError() noexcept;

template <class Work>
colonnade_error* Guard(const Work& work) noexcept {
  try {
    work();
    return nullptr;
  } catch (...) {
    return CurrentError();
  }
}

template <class T>
T* Required(T* argument, const char* name) {
  if (!argument) Fail(Fault::kArgument, "`", name, "` is NULL");
  return argument;
}

inline void CheckFlags(uint32_t flags, uint32_t known) {
  if (flags & ~known) Fail(Fault::kArgument, "the flags ", flags & ~known, " are unknown");
}

}  // namespace colonnade::c
