// What is decided for a whole node before its pages are encoded.
#pragma once

#include <map>
#include <memory>

#include "colonnade/encodings/dictionaries/dictionary_plan.h"
#include "colonnade/format/relation.h"

namespace colonnade {

// With Effort::kMax, all the nodes that may be related have pages of 2^15 rows.
inline constexpr uint8_t kMaxEffortShift = 15;

struct NodePlan {
  // Plans the dictionary. Requires that categories be unified.
  NodePlan(Pieces rows, Effort chosen);

  Pieces column;
  Effort effort;
  std::shared_ptr<const DictionaryPlan> dictionary;
  Relation relation;
  std::map<size_t, const NodePlan*> inputs;  // of the relation, by column

  bool CanRelate() const;
  InputKeys KeysOf(size_t first, size_t count) const;
  std::optional<Hints> HintsFor(size_t first, size_t count) const;
};

}  // namespace colonnade
