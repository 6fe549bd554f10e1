#include "colonnade/format/header.h"

#include <array>

#include "colonnade/base/hash.h"

namespace colonnade {
namespace {

constexpr std::string_view kMagic =
    "\x89"
    "CLN\r\n\x1A\n";
constexpr uint64_t kVersion = 1;
constexpr size_t kPreambleSize = 16;
constexpr size_t kPointerSize = 32;
constexpr size_t kCheckedSize = kPreambleSize + kPointerSize - sizeof(uint32_t);

// The preamble and one pointer. The pointer's checksum covers both.
ByteWriter Serialize(const CommitPointer& pointer) {
  ByteWriter out;
  out.Raw(AsBytes(kMagic));
  out.Fixed(kVersion);
  out.Fixed(pointer.sequence);
  out.Fixed(pointer.commit.offset);
  out.Fixed(pointer.commit.hash);
  out.Fixed(uint32_t(pointer.commit.size));
  out.Fixed(Hash32(out.bytes()));
  return out;
}

}  // namespace

bool StartsAsCln(Bytes start) { return kMagic.starts_with(AsText(start).substr(0, kMagic.size())); }

CommitPointer ReadHeader(const Source& source) {
  const Buffer header = source.Read(0, std::min<uint64_t>(source.size(), kHeaderSize));
  Require(!header.empty(), "the file is empty, so it is not a Colonnade file");
  Require(StartsAsCln(header.bytes()), "not a Colonnade file");
  Require(header.size() == kHeaderSize, "the file is truncated");

  CommitPointer newest;
  for (const size_t at : {kPreambleSize, kPreambleSize + kPointerSize}) {
    std::array<uint8_t, kPreambleSize + kPointerSize> copy;  // a writer may be changing the original
    std::memcpy(copy.data(), header.data(), kPreambleSize);
    std::memcpy(copy.data() + kPreambleSize, header.data() + at, kPointerSize);
    if (!Matches(Hash32({copy.data(), kCheckedSize}), Load<uint32_t>(&copy[kCheckedSize]))) continue;

    ByteReader in(Bytes(copy).subspan(kMagic.size()));
    if (const auto version = in.Fixed<uint64_t>(); version != kVersion) FailNewer("format version", version);
    CommitPointer pointer;
    pointer.sequence = in.Fixed<uint64_t>();
    pointer.commit.offset = in.Fixed<uint64_t>();
    pointer.commit.hash = in.Fixed<uint64_t>();
    pointer.commit.size = in.Fixed<uint32_t>();
    if (pointer.sequence > newest.sequence) newest = pointer;
  }
  Require(newest.sequence > 0, "the header is damaged (checksum mismatch)");
  return newest;
}

void WriteHeader(Sink& sink, const CommitPointer& pointer) {
  ByteWriter header = Serialize(pointer);
  header.Raw(Serialize(pointer).bytes().subspan(kPreambleSize));
  sink.Write(0, header.bytes());
}

void RepairHeader(Sink& sink, const Source& source, const CommitPointer& newest) {
  const ByteWriter serialized = Serialize(newest);
  const Bytes wanted = serialized.bytes().subspan(kPreambleSize);
  for (const size_t at : {kPreambleSize, kPreambleSize + kPointerSize}) {
    if (std::ranges::equal(source.Read(at, kPointerSize).bytes(), wanted)) continue;
    sink.Sync();  // the good copy may not have reached the disk, and this one is about to be in doubt
    sink.Write(at, wanted);
    sink.Sync();
  }
}

void AdvanceHeader(Sink& sink, const CommitPointer& pointer) {
  const ByteWriter serialized = Serialize(pointer);
  for (const size_t at : {kPreambleSize, kPreambleSize + kPointerSize}) {
    sink.Write(at, serialized.bytes().subspan(kPreambleSize));
    sink.Sync();
  }
}

}  // namespace colonnade
