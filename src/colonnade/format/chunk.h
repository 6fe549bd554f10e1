// A chunk is one column of one segment: the data of its nodes, and a directory block that describes them.
#pragma once

#include <memory>
#include <vector>

#include "colonnade/array/concat.h"
#include "colonnade/format/block.h"
#include "colonnade/format/node.h"

namespace colonnade {

// Writes the data of an uncompressed chunk, and returns its directory.
Buffer WritePlainChunk(const Pieces& column, Appender& out);
//ENCODED

std::unique_ptr<const Node> OpenChunk(const NodeSource& source, const FieldPtr& field, const BlockRef& directory);

}  // namespace colonnade
