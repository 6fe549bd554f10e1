// Cuts a histogram into the bins that become a tree's leaves.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "colonnade/kernels/buckets.h"

namespace colonnade {

inline constexpr size_t kMaxBins = 128;

struct Bin {
  uint32_t first;  // buckets, both of which hold values
  uint32_t last;
  uint32_t count;
};

// A value costs the bits to name its bin and the bits of its offset there, and each bin costs `bin_bits`. Returns
// bins, ascending, whose total cost is close to the least.
std::vector<Bin> ChooseBins(std::span<const uint32_t> histogram, Buckets buckets, float bin_bits);

}  // namespace colonnade
