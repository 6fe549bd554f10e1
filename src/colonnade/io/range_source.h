#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "colonnade/io/source.h"

namespace colonnade {

// Fetches ranges of a file, concurrently if it can, and gives a buffer for each.
using FetchRanges = std::function<std::vector<Buffer>(const std::vector<ByteRange>&)>;

// A file whose bytes must be asked for, as in an object store. `start` is its first bytes, already fetched. Its last
// ones are fetched at once, since the metadata is there.
std::shared_ptr<const Source> RangeSource(std::string name, uint64_t size, Buffer start, FetchRanges fetch);

}  // namespace colonnade
