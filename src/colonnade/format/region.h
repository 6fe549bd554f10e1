// A region is an array of the plain layout, followed by a checksum for each block of it.
#pragma once

#include <atomic>

#include "colonnade/base/hash.h"
#include "colonnade/base/parallel.h"
#include "colonnade/format/block.h"
#include "colonnade/format/node.h"

namespace colonnade {

inline constexpr size_t kCheckedBlock = 4096;

// Writes one array and then the checksums of its blocks.
class RegionWriter {
 public:
  RegionWriter(Appender& out, uint64_t size) : out_(out) {
    if (size > 0) out_.Align(size < kCheckedBlock ? 16 : 64);
    offset_ = out_.position();
  }

  void Write(Bytes bytes) {
    CheckInterrupt();
    out_.Write(bytes);
    while (!bytes.empty()) {
      const Bytes part = bytes.first(std::min(bytes.size(), kCheckedBlock - partial_.size()));
      bytes = bytes.subspan(part.size());
      part.size() == kCheckedBlock ? checksums_.Fixed(Hash32(part)) : partial_.Raw(part);
      if (partial_.size() == kCheckedBlock) EndBlock();
    }
  }

  void Finish(ByteWriter& locations) {
    if (checksums_.size() + partial_.size() == 0) return;
    if (partial_.size() > 0) EndBlock();
    out_.Write(checksums_.bytes());
    locations.Varint(offset_);
    locations.Fixed(Hash32(checksums_.bytes()));
  }

 private:
  void EndBlock() {
    checksums_.Fixed(Hash32(partial_.bytes()));
    partial_.Truncate(0);
  }

  Appender& out_;
  uint64_t offset_;
  ByteWriter partial_;
  ByteWriter checksums_;
};

// One array of a node. Each block is verified the first time that it is read.
class Region {
 public:
  Region(const NodeSource& source, uint64_t size, ByteReader& locations) : source_(source), size_(size) {
    if (size == 0) return;
    offset_ = locations.Varint();
    checksums_hash_ = locations.Fixed<uint32_t>();
    const uint64_t file_size = source.bytes->size();
    Require(size <= file_size && offset_ <= file_size && stored_bytes() <= file_size - offset_,
            "the file is truncated");
    Require(offset_ % 16 == 0, "an array is not aligned");
    if (source.verify && !source.bytes->is_remote()) verified_ = std::make_unique<std::atomic<bool>[]>(blocks());
  }

  uint64_t stored_bytes() const { return size_ + sizeof(uint32_t) * blocks(); }

  Buffer Read(uint64_t first, uint64_t size) const {
    if (size == 0) return {};
    if (!source_.verify) return source_.bytes->Read(offset_ + first, size);
    const uint64_t first_block = first / kCheckedBlock;
    const uint64_t count = DivideUp(first + size, kCheckedBlock) - first_block;
    const uint64_t start = first_block * kCheckedBlock;
    const Buffer data = source_.bytes->Read(offset_ + start, std::min(size_ - start, count * kCheckedBlock));
    if (!verified_ || !std::all_of(&verified_[first_block], &verified_[first_block] + count,
                                   [](const auto& v) { return v.load(); })) {
      Verify(data.bytes(), first_block, count);
    }
    return data.Slice(first - start, size);
  }

  void AddRange(uint64_t first, uint64_t end, std::vector<ByteRange>& ranges) const {
    if (size_ == 0 || first >= end) return;
    const uint64_t start = first / kCheckedBlock * kCheckedBlock;
    ranges.push_back({offset_ + start, std::min(size_, RoundUp(end, kCheckedBlock)) - start});
    if (!checksums_.Peek()) ranges.push_back({offset_ + size_, sizeof(uint32_t) * blocks()});
  }

  Buffer CheckChecksums() const {
    Buffer all = Checksums(0, blocks());
    Require(size_ == 0 || Matches(Hash32(all.bytes()), checksums_hash_), "checksum mismatch");
    return all;
  }

 private:
  uint64_t blocks() const { return DivideUp(size_, kCheckedBlock); }
  Buffer Checksums(uint64_t first, uint64_t count) const {
    return source_.bytes->Read(offset_ + size_ + sizeof(uint32_t) * first, sizeof(uint32_t) * count);
  }

  // A remote file may be replaced by one whose blocks match their own checksums, so those are tied to the directory.
  const Buffer& AllChecksums() const {
    return checksums_.Get([&] { return Buffer::CopyOf(CheckChecksums().bytes()); });
  }

  void Verify(Bytes data, uint64_t first_block, uint64_t count) const {
    constexpr size_t kBlocksPerTask = 128;
    const Buffer checksums = verified_ ? Checksums(first_block, count)
                                       : AllChecksums().Slice(sizeof(uint32_t) * first_block, sizeof(uint32_t) * count);
    ParallelFor(DivideUp(count, kBlocksPerTask), data.size(), [&](size_t task) {
      for (size_t i = task * kBlocksPerTask; i < std::min<size_t>(count, (task + 1) * kBlocksPerTask); ++i) {
        if (verified_ && verified_[first_block + i].load(std::memory_order_relaxed)) continue;
        const Bytes block = data.subspan(i * kCheckedBlock, std::min(kCheckedBlock, data.size() - i * kCheckedBlock));
        Require(Matches(Hash32(block), Load<uint32_t>(checksums.data() + sizeof(uint32_t) * i)), "checksum mismatch");
        if (verified_) verified_[first_block + i].store(true, std::memory_order_relaxed);
      }
    });
  }

  const NodeSource& source_;
  uint64_t size_;
  uint64_t offset_ = 0;
  uint32_t checksums_hash_ = 0;
  std::unique_ptr<std::atomic<bool>[]> verified_;  // per block, unless the file is remote
  Lazy<Buffer> checksums_;
};

}  // namespace colonnade
