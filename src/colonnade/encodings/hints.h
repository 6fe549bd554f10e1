// What other columns say about the values of a page.
#pragma once

#include <optional>

#include "colonnade/base/buffer.h"

namespace colonnade {

struct Hints {
  Buffer guesses{};  // a double per value, in the column's own unit, that is near it but for a constant
  Buffer ranks{};    // a uint16 per value, by which sorting brings similar values together
  size_t rank_limit = 0;
};

// Those of the values whose bit equals `side`. Nothing, without `hints`.
std::optional<Hints> HintsOfSide(const Hints* hints, const uint8_t* bits, size_t count, bool side);

inline const Hints* PointerTo(const std::optional<Hints>& hints) { return hints ? &*hints : nullptr; }

}  // namespace colonnade
