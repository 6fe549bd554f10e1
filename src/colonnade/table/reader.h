#pragma once

#include <span>
#include <vector>

#include "colonnade/format/snapshot.h"
#include "colonnade/table/rows.h"

namespace colonnade {

// Some rows, in any order, of some stored columns, each as one array. `copy` and `into` are as in ReadParts.
std::vector<Array> ReadColumns(const Snapshot& snapshot, std::span<const size_t> columns, const Rows& rows, bool copy,
                               const Buffer& into = {});

}  // namespace colonnade
