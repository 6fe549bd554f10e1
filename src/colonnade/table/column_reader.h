// The one read path: from stretches of stored nodes to an array.
#pragma once

#include <span>

#include "colonnade/array/array.h"
#include "colonnade/format/node.h"

namespace colonnade {

// A whole node, and the row of the table at which it starts.
struct Part {
  const Node* node;
  uint64_t table_row;
};

// Joins `parts` into one array of `field`. Pages are decoded in parallel, straight into place. Unless `copy` is set,
// a single uncompressed part comes back as a view of the file.
Array ReadParts(const FieldPtr& field, std::span<const Part> parts, bool copy);

// One page of a node, without children.
Array ReadPage(const Node& node, size_t page, const Dictionary* dictionary);

}  // namespace colonnade
