#pragma once

#include <memory>
#include <span>

#include "colonnade/format/node_plan.h"

namespace colonnade {

// Gives the columns of a segment the relations that save most, without circles or long chains. A plan may be null. The
// others then point to one another.
void Relate(std::span<const std::unique_ptr<NodePlan>> segment);

}  // namespace colonnade
