#pragma once

#include <memory>
#include <string>

#include "colonnade/io/sink.h"
#include "colonnade/io/source.h"

namespace colonnade {

// Maps a file, and holds no descriptor.
std::shared_ptr<const Source> MapFile(const std::string& path);

// Writes a hidden file beside `path`, which Publish renames. Without `overwrite` an existing file is an error, both
// now and then.
std::unique_ptr<Sink> CreateFile(const std::string& path, bool overwrite);

// Asks the system to start storing a growing file from `offset` on, without waiting, and returns the offset for the
// next call. It is only a hint, so it cannot fail.
uint64_t StartWriteback(const std::string& path, uint64_t offset);

// The time this process has spent waiting for storage to make writes durable.
double SyncSeconds();

}  // namespace colonnade
