#include "colonnade/base/interner.h"

#include <hwy/contrib/sort/vqsort.h>

namespace colonnade {

std::vector<uint32_t> ByValue(const Interner<int64_t>& keys) {
  std::vector<int64_t> sorted = keys.keys();
  thread_local const hwy::Sorter sorter;
  sorter(sorted.data(), sorted.size(), hwy::SortAscending());
  std::vector<uint32_t> numbers(sorted.size());
  std::ranges::transform(sorted, numbers.begin(), [&](int64_t key) { return keys.Find(key); });
  return numbers;
}

}  // namespace colonnade
