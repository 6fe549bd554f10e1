#pragma once

#include <memory>
#include <vector>

#include "colonnade/format/snapshot.h"

namespace colonnade {

// Each file is a mapping, of which a process may have about 65,000.
inline constexpr size_t kMaxFiles = 50'000;

// The rows of several files, end to end. Throws unless their columns have the same names, order and types.
std::shared_ptr<const Snapshot> JoinFiles(std::vector<std::shared_ptr<const Snapshot>> files);

}  // namespace colonnade
