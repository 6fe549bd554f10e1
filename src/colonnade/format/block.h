#pragma once

#include <cstdint>
#include <memory>

#include "colonnade/base/byte_stream.h"
#include "colonnade/io/sink.h"
#include "colonnade/io/source.h"

namespace colonnade {

// Where a block of metadata lies, and the hash of its bytes. Since blocks refer to each other this way, the hash of
// a commit covers everything in its table.
struct BlockRef {
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t hash = 0;

  void WriteTo(ByteWriter& out) const;
  static BlockRef ReadFrom(ByteReader& in);
  bool operator==(const BlockRef&) const = default;
};

// A copy, which stays whole whatever happens to the file. `what` names the block if it is damaged.
Buffer ReadBlock(const Source& source, const BlockRef& ref, const char* what);

// Adds bytes to the end of a sink, gathering small writes.
class Appender {
 public:
  Appender(Sink& sink, uint64_t position) : sink_(sink), position_(position) {}

  uint64_t position() const { return position_; }
  // Requires that nothing has been written.
  void StartAt(uint64_t position) { position_ = position; }
  void Write(Bytes bytes);
  void Align(size_t alignment);
  BlockRef WriteBlock(Bytes bytes);
  void Flush();

 private:
  Sink& sink_;
  uint64_t position_;
  ByteWriter gathered_;
};

}  // namespace colonnade
