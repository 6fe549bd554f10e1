// colstore's files: a header with checksummed counters, a JSON manifest of NumPy dtypes, and records that each hold
// the raw values of every column in turn. The values have no checksum.
#pragma once

#include "colonnade/format/snapshot.h"

namespace colonnade {

inline constexpr std::string_view kCstoreMagic("CSTORE\0\1", 8);

std::shared_ptr<const Snapshot> OpenCstore(std::shared_ptr<const Source> bytes);

}  // namespace colonnade
