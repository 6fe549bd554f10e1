#pragma once

#include <memory>
#include <string>

#include "colonnade/io/sink.h"
#include "colonnade/io/source.h"

namespace colonnade {

// Maps a file, and holds no descriptor.
std::shared_ptr<const Source> MapFile(const std::string& path);

// Writes a hidden file beside `path`, which Publish renames. Without `overwrite` an existing file is an error, both
// now and then. Replacing a file that has a writer is an error too, unless the caller `holds_lock` on it.
std::unique_ptr<Sink> CreateFile(const std::string& path, bool overwrite, bool holds_lock = false);

// An existing file, to add to. It has one writer at a time: a second gets a StorageError with EWOULDBLOCK.
std::unique_ptr<Sink> ReopenFile(const std::string& path);

// Asks the system to start storing a growing file from `offset` on, without waiting, and returns the offset for the
// next call. It is only a hint, so it cannot fail.
uint64_t StartWriteback(const std::string& path, uint64_t offset);

// The time this process has spent waiting for storage to make writes durable.
double SyncSeconds();

}  // namespace colonnade
