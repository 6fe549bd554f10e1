#include "colonnade/io/range_source.h"

#include <algorithm>
#include <mutex>

namespace colonnade {
namespace {

constexpr uint64_t kTailSize = uint64_t{32} << 10;
// A request takes as long as receiving more than this, so smaller gaps are fetched too. Ranges stop growing where
// fetching them side by side pays.
constexpr uint64_t kLargestGap = uint64_t{32} << 10;
constexpr uint64_t kLargestMerged = uint64_t{8} << 20;

// Fetched ranges, ascending.
struct Fetched {
  std::vector<ByteRange> ranges;
  std::vector<Buffer> buffers;

  const Buffer* Holding(ByteRange wanted, uint64_t& first) const {
    const size_t after = std::ranges::upper_bound(ranges, wanted.offset, {}, &ByteRange::offset) - ranges.begin();
    if (after == 0 || wanted.end() > ranges[after - 1].end()) return nullptr;
    first = wanted.offset - ranges[after - 1].offset;
    return &buffers[after - 1];
  }
};

class Ranged final : public Source {
 public:
  Ranged(std::string name, uint64_t size, Buffer start, FetchRanges fetch)
      : name_(std::move(name)), size_(size), fetch_(std::move(fetch)) {
    const uint64_t known = start.size();
    ends_ = {std::make_shared<Fetched>(Fetched{{{0, known}}, {std::move(start)}})};
    if (const uint64_t tail = std::min(size, kTailSize); size > known) ends_.push_back(Request({{size - tail, tail}}));
    held_.assign(ends_.begin(), ends_.end());
  }

  const std::string& name() const override { return name_; }
  uint64_t size() const override { return size_; }
  bool is_remote() const override { return true; }

  Hold Prefetch(std::span<const ByteRange> ranges) const override {
    std::vector<ByteRange> wanted(ranges.begin(), ranges.end());
    std::erase_if(wanted, [&](ByteRange range) {
      const auto has = [&](const auto& end) {
        uint64_t first = 0;
        return end->Holding(range, first) != nullptr;
      };
      return range.size == 0 || range.offset > size_ || range.size > size_ - range.offset ||
             std::ranges::any_of(ends_, has);
    });
    std::ranges::sort(wanted, {}, &ByteRange::offset);
    std::vector<ByteRange> merged;
    for (const ByteRange range : wanted) {
      const bool joins = !merged.empty() &&
                         (range.offset < merged.back().end() ||
                          (range.offset <= merged.back().end() + kLargestGap && merged.back().size < kLargestMerged));
      if (!joins) merged.push_back(range);
      merged.back().size = std::max(merged.back().end(), range.end()) - merged.back().offset;
    }
    if (merged.empty()) return nullptr;
    std::shared_ptr<const Fetched> fetched = Request(std::move(merged));
    const std::lock_guard lock(mutex_);
    std::erase_if(held_, [](const auto& held) { return held.expired(); });
    held_.push_back(fetched);
    return fetched;
  }

 private:
  Buffer Fetch(uint64_t offset, uint64_t length) const override {
    if (length == 0) return {};
    for (const std::lock_guard lock(mutex_); const auto& held : held_) {
      uint64_t first = 0;
      const std::shared_ptr<const Fetched> fetched = held.lock();
      if (const Buffer* buffer = fetched ? fetched->Holding({offset, length}, first) : nullptr)
        return buffer->Slice(first, length);
    }
    return Request({{offset, length}})->buffers[0];
  }

  std::shared_ptr<const Fetched> Request(std::vector<ByteRange> ranges) const {
    std::vector<Buffer> buffers = fetch_(ranges);
    Require(std::ranges::equal(buffers, ranges, {}, &Buffer::size, &ByteRange::size),
            "a range came back with the wrong length: the file is truncated or was replaced");
    for (size_t i = 0; i < ranges.size(); ++i) {
      // Arrays are used where they lie, so memory must be aligned as the file is. Readers share it, so it is read-only.
      const auto copy = std::make_shared<const Buffer>(Buffer::Allocate(ranges[i].size + 64));
      uint8_t* place = copy->mutable_data() + ranges[i].offset % 64;
      std::ranges::copy(buffers[i].bytes(), place);
      buffers[i] = Buffer(place, ranges[i].size, copy);
    }
    return std::make_shared<Fetched>(Fetched{std::move(ranges), std::move(buffers)});
  }

  std::string name_;
  uint64_t size_;
  FetchRanges fetch_;
  std::vector<std::shared_ptr<const Fetched>> ends_;
  mutable std::mutex mutex_;
  mutable std::vector<std::weak_ptr<const Fetched>> held_;
};

}  // namespace

std::shared_ptr<const Source> RangeSource(std::string name, uint64_t size, Buffer start, FetchRanges fetch) {
  return std::make_shared<Ranged>(std::move(name), size, std::move(start), std::move(fetch));
}

}  // namespace colonnade
