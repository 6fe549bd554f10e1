#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "colonnade/base/lazy.h"
#include "colonnade/format/commit.h"
#include "colonnade/format/node.h"
#include "colonnade/format/schema.h"

namespace colonnade {

// One commit of a file. Opening reads the header, the commit and the schema; the index, segments and chunks are read
// when a row leads to them, and then kept. Safe to use from several threads.
class Snapshot {
 public:
  // Opens the newest commit, or `wanted`, which may be older.
  Snapshot(std::shared_ptr<const Source> bytes, bool verify, const std::optional<BlockRef>& wanted);

  const Source& source() const { return *source_.bytes; }
  bool verifies() const { return source_.verify; }
  const BlockRef& commit_ref() const { return commit_ref_; }
  const Schema& schema() const { return schema_; }
  uint64_t rows() const { return rows_; }
  uint64_t segments() const { return segments_; }

  struct Chunk {
    const Node& node;
    uint64_t first_row;
    uint64_t directory_bytes;

    uint64_t end_row() const { return first_row + node.table.rows; }
  };
  // The chunk that holds `row`. A table without rows may still have a segment, for its categories: that is row zero.
  Chunk ChunkAt(uint64_t row, size_t column) const;
  // The first row of the segment that holds `row`, and the row after it.
  std::pair<uint64_t, uint64_t> SegmentAt(uint64_t row) const;

 private:
  struct Segment {
    std::vector<ChunkEntry> entries;
    std::vector<Lazy<Node>> chunks;
  };
  struct Branch {
    IndexEntry entry;
    uint64_t first_row;
    Lazy<std::vector<Branch>> children{};
    Lazy<Segment> segment{};
  };

  static std::vector<Branch> Branches(const std::vector<IndexEntry>& entries, uint64_t first_row);
  const Branch& LeafAt(uint64_t row) const;
  const Segment& SegmentOf(const Branch& leaf) const;

  NodeSource source_;
  BlockRef commit_ref_;
  Commit commit_;
  Schema schema_;
  std::vector<Branch> roots_;
  uint64_t rows_ = 0;
  uint64_t segments_ = 0;
};

}  // namespace colonnade
