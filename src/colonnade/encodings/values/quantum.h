// Finds the step of doubles that are whole multiples of one, such as a converter's counts times its gain, or a count
// per minute given per second.
#pragma once

#include <optional>
#include <span>

#include "colonnade/kernels/kernels.h"

namespace colonnade {

// A quantum's factor or divisor lies between this and its inverse.
inline constexpr double kMostQuanta = 0x1p64;

// From a sample of positive, finite values, of which a few may be off the steps. Reorders it.
std::optional<Quantum> FindQuantum(std::span<double> sample);

}  // namespace colonnade
