// The plain layout: a node's validity, offsets and values as aligned arrays, each followed by a checksum per 4 KiB.
#pragma once

#include <memory>

#include "colonnade/array/concat.h"
#include "colonnade/format/block.h"
#include "colonnade/format/node.h"

namespace colonnade {

// Streams the arrays to `out`, in bounded memory however long the column is.
NodeDraft WritePlainNode(const Pieces& column, Appender& out);

std::unique_ptr<Node> OpenPlainNode(const NodeSource& source, FieldPtr field, PageTable table, ByteReader& locations);

}  // namespace colonnade
