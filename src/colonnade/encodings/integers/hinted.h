// Integers in terms of other columns: less their guesses, or sorted by their ranks. Sorting turns a lookup into runs,
// puts the readings of one sensor side by side, and lets each group of rows have a tree of its own.
#pragma once

#include "colonnade/encodings/hints.h"
#include "colonnade/encodings/integers/integers.h"

namespace colonnade {

// Uses the hints only where they pay. `gain` is the integers per unit of a guess.
template <class T>
void EncodeHinted(std::span<const T> values, const Hints* hints, double gain, PageWriter& out);

template <class T>
void DecodeHinted(PageReader& in, size_t count, const Hints* hints, T* out);

// Where the values of each rank start, once `count` of them are sorted.
std::vector<uint32_t> StartsOfRanks(const Hints& hints, size_t count);

}  // namespace colonnade
