// The kernel takes longer to hand over fresh memory than the codec takes to fill it. So large blocks ask for huge
// pages, and freed blocks are kept for the next allocations: many for a second, and a few for good.
#include "colonnade/base/buffer.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>
#include <new>
#include <thread>

#include "colonnade/base/bits.h"
#include "colonnade/base/scratch.h"

namespace colonnade {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kSmallestKept = size_t{8} << 10;
constexpr size_t kKeptForGood = size_t{16} << 20;
constexpr size_t kMostKept = kCheckedMemory ? 0 : size_t{256} << 20;
constexpr auto kKeptFor = std::chrono::seconds(1);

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
  if (kCheckedMemory && size < kHugePage) return size;
  return RoundUp(size, std::bit_floor(size) / 8);
}

class Recycler {
 public:
  static Recycler& Get() {
    static Recycler* const recycler = [] {
      const auto in_child = [] {
        Get().sweeping_ = false;
        Get().mutex_.unlock();
      };
      pthread_atfork([] { Get().mutex_.lock(); }, [] { Get().mutex_.unlock(); }, in_child);
      return new Recycler;  // never destroyed: buffers may outlive static objects
    }();
    return *recycler;
  }

  void* Take(size_t size) {
    {
      const std::lock_guard lock(mutex_);
      if (const auto shelf = shelves_.find(size); shelf != shelves_.end() && !shelf->second.empty()) {
        void* block = shelf->second.back().block;
        shelf->second.pop_back();
        kept_ -= size;
        return block;
      }
      // What is kept makes way for what is new, so that keeping does not raise the peak.
      ReleaseDownTo(std::max(kKeptForGood, kept_ - std::min(kept_, size)), Clock::time_point::max());
    }
    return Obtain(size);
  }

  void Give(void* block, size_t size) {
    if (size > kMostKept) return Release(block, size);
    const std::lock_guard lock(mutex_);
    shelves_[size].push_back({block, Clock::now()});
    kept_ += size;
    ReleaseDownTo(kMostKept, Clock::time_point::max());
    if (kept_ <= kKeptForGood || sweeping_) return;
    try {
      std::thread(&Recycler::Sweep, this).detach();
      sweeping_ = true;
    } catch (const std::exception&) {
      ReleaseDownTo(kKeptForGood, Clock::time_point::max());
    }
  }

 private:
  using Clock = std::chrono::steady_clock;
  struct Kept {
    void* block;
    Clock::time_point since;
  };

  // Releases blocks that were kept before `time`, oldest first.
  void ReleaseDownTo(size_t limit, Clock::time_point time) {
    const auto since = [](const auto& shelf) {
      return shelf.second.empty() ? Clock::time_point::max() : shelf.second.front().since;
    };
    while (kept_ > limit) {
      auto& oldest = *std::ranges::min_element(shelves_, {}, since);
      if (since(oldest) >= time) return;
      Release(oldest.second.front().block, oldest.first);
      oldest.second.pop_front();
      kept_ -= oldest.first;
    }
  }

  void Sweep() {
    std::unique_lock lock(mutex_);
    while (kept_ > kKeptForGood) {
      lock.unlock();
      std::this_thread::sleep_for(std::chrono::milliseconds(kKeptFor) / 2);
      lock.lock();
      ReleaseDownTo(kKeptForGood, Clock::now() - kKeptFor);
    }
    sweeping_ = false;
  }

  std::mutex mutex_;
  std::map<size_t, std::deque<Kept>> shelves_;  // by size
  size_t kept_ = 0;
  bool sweeping_ = false;
};

}  // namespace

Buffer Buffer::Allocate(size_t count, size_t item_size) {
  // More than the machine has could only end with the process killed, so a file cannot ask for it.
  static const auto kLargestAllocation = size_t(sysconf(_SC_PHYS_PAGES)) * size_t(sysconf(_SC_PAGESIZE));
  size_t size = 0;
  if (__builtin_mul_overflow(count, item_size, &size) || size > kLargestAllocation) throw std::bad_alloc();
  Buffer buffer;
  if (size < kSmallestKept && !kCheckedMemory) {
    auto block = std::make_shared_for_overwrite<uint8_t[]>(size + kSlack + 63);
    const uint8_t* aligned = block.get() + -reinterpret_cast<uintptr_t>(block.get()) % 64;
    buffer = Buffer(aligned, size, std::move(block));
  } else {
    const size_t block_size = BlockSize(size + kSlack);
    void* block = Recycler::Get().Take(block_size);
    buffer = Buffer(block, size, std::shared_ptr<void>(block, [=](void* b) { Recycler::Get().Give(b, block_size); }));
  }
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
