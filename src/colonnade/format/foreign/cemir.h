// CemirCol's files: the signature, one zstd or zlib block of int64 or float64 per column, JSON that locates them, its
// length, and the signature again.
#pragma once

#include <span>

#include "colonnade/format/snapshot.h"
#include "colonnade/io/sink.h"

namespace colonnade {

inline constexpr std::string_view kCemirMagic = "CEM1";

std::shared_ptr<const Snapshot> OpenCemir(std::shared_ptr<const Source> bytes);

// Writes and publishes a file as CemirCol does, with zstd's strongest level. The arrays' fields name the columns.
void WriteCemir(Sink& sink, std::span<const Array> columns);

}  // namespace colonnade
