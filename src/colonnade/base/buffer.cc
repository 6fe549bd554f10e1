// The kernel takes longer to hand over a fresh 4 KiB page than the codec takes to fill it. So large blocks ask for
// huge pages, and the blocks freed last are kept, up to a limit, for the next allocations.
#include "colonnade/base/buffer.h"

#include <pthread.h>
#include <sys/mman.h>

#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>
#include <new>

#include "colonnade/base/bits.h"
#include "colonnade/base/scratch.h"

namespace colonnade {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kSmallestKept = size_t{8} << 10;
constexpr size_t kMostKept = kCheckedMemory ? 0 : size_t{64} << 20;
constexpr size_t kLargestAllocation = size_t{1} << 46;

void* Obtain(size_t size) {
  if (size < kHugePage) {
    void* block = nullptr;
    if (posix_memalign(&block, 64, size) != 0) throw std::bad_alloc();
    return block;
  }
  void* mapping = mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  const size_t lead = -reinterpret_cast<uintptr_t>(mapping) % kHugePage;
  char* block = static_cast<char*>(mapping) + lead;
  if (lead > 0) munmap(mapping, lead);
  munmap(block + size, kHugePage - lead);
#ifdef MADV_HUGEPAGE
  madvise(block, size, MADV_HUGEPAGE);
#endif
  return block;
}

void Release(void* block, size_t size) { size < kHugePage ? std::free(block) : void(munmap(block, size)); }

// Sizes come in eight steps per doubling, so that blocks fit later requests.
size_t BlockSize(size_t size) {
  if (size >= 8 * kHugePage) return RoundUp(size, kHugePage);
  if (size < kSmallestKept || (kCheckedMemory && size < kHugePage)) return size;
  return RoundUp(size, std::bit_floor(size) / 8);
}

class Recycler {
 public:
  static Recycler& Get() {
    static Recycler* const recycler = [] {
      const auto unlock = [] { Get().mutex_.unlock(); };
      pthread_atfork([] { Get().mutex_.lock(); }, unlock, unlock);
      return new Recycler;  // never destroyed: buffers may outlive static objects
    }();
    return *recycler;
  }

  void* Take(size_t size) {
    if (size >= kSmallestKept) {
      const std::lock_guard lock(mutex_);
      if (const auto shelf = shelves_.find(size); shelf != shelves_.end()) {
        void* block = shelf->second.back().block;
        shelf->second.pop_back();
        Removed(shelf);
        return block;
      }
    }
    return Obtain(size);
  }

  void Give(void* block, size_t size) {
    if (size < kSmallestKept || size > kMostKept) return Release(block, size);
    const std::lock_guard lock(mutex_);
    shelves_[size].push_back({block, ++clock_});
    kept_ += size;
    while (kept_ > kMostKept) {
      const auto oldest = std::ranges::min_element(shelves_, {}, [](const auto& s) { return s.second.front().time; });
      Release(oldest->second.front().block, oldest->first);
      oldest->second.pop_front();
      Removed(oldest);
    }
  }

 private:
  struct Kept {
    void* block;
    uint64_t time;
  };
  using Shelves = std::map<size_t, std::deque<Kept>>;

  void Removed(Shelves::iterator shelf) {
    kept_ -= shelf->first;
    if (shelf->second.empty()) shelves_.erase(shelf);
  }

  std::mutex mutex_;
  Shelves shelves_;
  size_t kept_ = 0;
  uint64_t clock_ = 0;
};

}  // namespace

Buffer Buffer::Allocate(size_t count, size_t item_size) {
  size_t size = 0;
  if (__builtin_mul_overflow(count, item_size, &size) || size > kLargestAllocation) throw std::bad_alloc();
  const size_t block_size = BlockSize(size + kSlack);
  void* block = Recycler::Get().Take(block_size);
  Buffer buffer(block, size, std::shared_ptr<void>(block, [=](void* b) { Recycler::Get().Give(b, block_size); }));
  buffer.writable_ = true;
  return buffer;
}

Buffer Buffer::Zeroed(size_t count, size_t item_size) {
  Buffer buffer = Allocate(count, item_size);
  std::memset(buffer.mutable_data(), 0, buffer.size());
  return buffer;
}

Buffer Buffer::CopyOf(Bytes bytes) {
  Buffer buffer = Allocate(bytes.size());
  CopyBytes(buffer.mutable_data(), bytes.data(), bytes.size());
  return buffer;
}

}  // namespace colonnade
