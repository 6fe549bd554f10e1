// The loops that touch every value. Each is written once, in the -inl.h files beside this one, and compiled for every
// instruction set; all of them give the same results.
//
// A pointer marked "slack" must have Buffer::kSlack bytes after its items, which the kernel may read or overwrite.
// Any other is used exactly.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "colonnade/base/buffer.h"
#include "colonnade/kernels/number_type.h"

namespace colonnade {

// The map x -> base + x * step, modulo 2^64.
struct Affine {
  uint64_t base = 0;
  uint64_t step = 1;
};

// Kernels over lanes of one unsigned type.
template <class T>
struct LaneKernels {
  bool (*ascends)(const T* in, size_t count);
  // Writes the low `width` bytes of each mapped value.
  void (*emit_integers)(const T* in, size_t count, Affine map, size_t width, void* out);
  //LANE
};

struct Kernels {
  int64_t target;  // Highway's number for the instruction set

  size_t (*count_bits)(const uint8_t* bits, size_t count);
  // Between a bitmap and one byte per bit, negated if `invert`. Any byte but zero is true. `out`: slack.
  void (*bits_to_bytes)(const uint8_t* bits, size_t count, bool invert, uint8_t* out);
  void (*bytes_to_bits)(const uint8_t* bytes, size_t count, bool invert, uint8_t* out);

  KeyRange (*to_keys)(const void* values, size_t count, NumberType type, int64_t* keys);
  KeyRange (*key_range)(const int64_t* keys, size_t count);
  //KERNELS

  std::tuple<LaneKernels<uint16_t>, LaneKernels<uint32_t>, LaneKernels<uint64_t>> lanes;

  template <class T>
  const LaneKernels<T>& of() const {
    return std::get<LaneKernels<T>>(lanes);
  }
};

// The kernels of the best instruction set that this CPU has.
const Kernels& Simd();

// The instruction sets that this CPU can run, best first, and a way to use a lesser one.
std::vector<std::string> InstructionSets();
void LimitInstructionSet(std::string_view name);

}  // namespace colonnade
