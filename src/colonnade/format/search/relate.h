#pragma once

#include <optional>
#include <span>

#include "colonnade/format/node_plan.h"

namespace colonnade {

// Gives the columns of a segment the relations that save most, without circles or long chains. The plans then
// point to one another.
void Relate(std::span<std::optional<NodePlan>> segment);

}  // namespace colonnade
