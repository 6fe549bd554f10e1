// The encoded layout: a node's dictionary, if it has one, and then its pages, each with a checksum in the directory.
#pragma once

#include <memory>
#include <vector>

#include "colonnade/format/node.h"
#include "colonnade/format/node_plan.h"

namespace colonnade {

// Encodes the pages in parallel, and adds them to `data`.
NodeDraft EncodeNode(const NodePlan& plan, std::vector<Buffer>& data);

// `offset` is where the node's data starts in the file, and is moved to its end.
std::unique_ptr<Node> OpenEncodedNode(const NodeSource& source, FieldPtr field, PageTable table, ByteReader& locations,
                                      uint64_t& offset);

}  // namespace colonnade
