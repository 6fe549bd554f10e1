// The start of a file: a signature, and two copies of the pointer to the newest commit.
#pragma once

#include <cstdint>

#include "colonnade/format/block.h"

namespace colonnade {

inline constexpr size_t kHeaderSize = 80;

struct CommitPointer {
  uint64_t sequence = 0;  // 1 for a file's first commit
  BlockRef commit;

  uint64_t end() const { return commit.offset + commit.size; }
};

// Whether a file starts as a .cln file does, as far as it goes.
bool StartsAsCln(Bytes start);

// The newest pointer that is intact.
CommitPointer ReadHeader(const Source& source);

// Writes the whole header of a file that no reader can see yet.
void WriteHeader(Sink& sink, const CommitPointer& pointer);

// Brings a stale or damaged copy up to the newest, before a writer relies on it.
void RepairHeader(Sink& sink, const Source& source, const CommitPointer& newest);

// Makes a commit, whose bytes are already durable, the newest: one copy, a sync, the other copy, a sync.
void AdvanceHeader(Sink& sink, const CommitPointer& pointer);

}  // namespace colonnade
