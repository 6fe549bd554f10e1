// A dictionary pays for numbers that are sparse: that use few of the values around them, or some far more than their
// neighbours. Building one is the dearest step of a write, so a sample must first show such sparseness.
#include <hwy/contrib/sort/vqsort.h>

#include <cmath>

#include "colonnade/base/interner.h"
#include "colonnade/encodings/dictionary.h"
#include "colonnade/encodings/dictionary_plan.h"
#include "colonnade/encodings/numbers.h"
#include "colonnade/encodings/sample.h"

namespace colonnade {
namespace {

// Keys from all over the column, shuffled so that no transform can profit from their order.
std::vector<int64_t> ScatteredKeys(const Pieces& column) {
  const size_t picks = std::min<size_t>(column.length(), column.length() < (1 << 17) ? 1024 : 2048);
  const NumberType type = column.field()->number_type();
  const Scratch<uint8_t> values(picks * type.width);
  size_t count = 0;
  WithWidth(type.width, [&]<class T>(T) {
    const Array* array = column.arrays().data();
    uint64_t start = 0;
    for (size_t pick = 0; pick < picks; ++pick) {
      const uint64_t row = SpreadPosition(pick, picks, column.length());
      while (row - start >= array->length) start += array++->length;
      if (array->IsValid(row - start))
        reinterpret_cast<T*>(values.data())[count++] = array->values.data<T>()[row - start];
    }
  });
  std::vector<int64_t> keys(count + Buffer::kSlack / sizeof(int64_t));
  keys.resize(count);
  Simd().to_keys(values.data(), count, type, keys.data());
  for (size_t i = 1; i < count; ++i) std::swap(keys[i], keys[(HashOf(int64_t(i)) >> 32) * (i + 1) >> 32]);
  return keys;
}

// The bits per row that a dictionary might save.
float LikelyGain(const Pieces& column, size_t rows) {
  const std::vector<int64_t> sample = ScatteredKeys(column);
  Interner<int64_t> seen(sample.size());
  std::vector<uint32_t> counts(sample.size());
  for (const int64_t key : sample) ++counts[seen.Intern(key)];
  counts.resize(seen.size());
  const auto size = float(sample.size());
  const auto once = float(std::ranges::count(counts, 1));
  const auto twice = float(std::ranges::count(counts, 2));
  if (size - once < 6) return 0;

  // Values seen once stand for all the rare ones. Chao's estimator says how many of those the sample missed.
  const float unseen = once * once / (2 * twice + 2) + 1;
  const float reach = (float(rows) - size) * once / (size * unseen);
  const float distinct = float(seen.size()) + unseen * (1 - 1 / (1 + reach * (1 + reach * (0.5F + reach / 6))));
  float entropy = once > 0 ? once * Log2((once + unseen) * size / once) : 0;
  for (const uint32_t count : counts) entropy += count > 1 ? float(count) * Log2(size / float(count)) + 0.72F : 0;

  const float sparseness =
      EstimateNumbers(Keys::Of(sample.data(), sample.size()), column.field()->number_type()) - entropy / size;
  const float share = std::min(distinct / float(rows), 1.0F);
  return sparseness * (1 - share) - 2 * share;
}

bool NumberRows(const Pieces& column, Interner<int64_t>& keys, Distinct& rows) {
  constexpr size_t kBatch = 2048;
  const Scratch<int64_t> memory(kBatch);
  uint32_t* next = rows.numbers.mutable_data<uint32_t>();
  for (const Array& array : column.arrays()) {
    for (size_t first = 0; first < array.length; first += kBatch) {
      const Keys batch = DenseKeys(array.Slice(first, std::min(kBatch, array.length - first)), memory.data());
      if (batch.range.span() == 0) {
        next = std::fill_n(next, batch.size(), keys.Intern(batch.range.min));
      } else {
        next = keys.InternAll(batch.all, next);
      }
      if (keys.size() > std::min<uint64_t>(rows.count - rows.count / 16, kMaxDictionarySize)) return false;
    }
  }
  return true;
}

std::vector<uint32_t> ByValue(const Interner<int64_t>& keys) {
  std::vector<int64_t> sorted = keys.keys();
  thread_local const hwy::Sorter sorter;
  sorter(sorted.data(), sorted.size(), hwy::SortAscending());
  std::vector<uint32_t> numbers(sorted.size());
  std::ranges::transform(sorted, numbers.begin(), [&](int64_t key) { return keys.Find(key); });
  return numbers;
}

}  // namespace

std::optional<DictionaryPlan> PlanNumberDictionary(const Pieces& column) {
  const NumberType type = column.field()->number_type();
  const size_t count = column.length() - column.null_count();
  if (count < 64 || column.field()->kind == Kind::kBool) return std::nullopt;

  const float likely_gain = LikelyGain(column, count);
  if (likely_gain < 0.05F) return std::nullopt;
  size_t seen = 0;
  size_t windows = 0;
  const float window_bits = MeanOverWindows(column.length(), [&](size_t first, size_t size) {
    const Scratch<int64_t> memory(size);
    const Keys keys = DenseKeys(column.Contiguous(first, size), memory.data());
    seen += keys.size();
    ++windows;
    return keys.size() > 0 ? EstimateNumbers(keys, type) * float(keys.size()) : 0;
  });
  const float direct = seen > 0 ? window_bits * float(windows) / float(seen) : likely_gain;
  if (direct < 0.25F || likely_gain < 0.03F * direct) return std::nullopt;

  Distinct rows = {Buffer::Allocate(count, sizeof(uint32_t)), count};
  Interner<int64_t> keys;
  if (!NumberRows(column, keys, rows)) return std::nullopt;

  std::optional<DictionaryOrder> best;
  float best_bits = direct * 0.98F;
  const auto consider = [&](std::vector<uint32_t> numbers) {
    DictionaryOrder order(rows, std::move(numbers));
    const float entry_bits = MeanOverWindows(keys.size(), [&](size_t first, size_t size) {
      const Scratch<int64_t> entries(size);
      for (size_t i = 0; i < size; ++i) entries[i] = keys.keys()[order.numbers[first + i]];
      return EstimateNumbers(Keys::Of(entries.data(), size), type);
    });
    const float bits = order.bits + (entry_bits * float(keys.size()) + 256) / float(count);
    if (bits >= best_bits) return;
    best_bits = bits;
    best = std::move(order);
  };
  const std::vector<uint32_t> by_value = ByValue(keys);
  consider(by_value);
  if (keys.size() < count / 4) consider(ByFrequency(rows, by_value));
  if (keys.size() > count / 8) consider(ByAppearance(keys.size()));
  if (!best) return std::nullopt;

  const Array values{
      .field = column.field(), .length = keys.size(), .values = Buffer::Allocate(keys.size(), type.width)};
  WithWidth(type.width, [&]<class T>(T) {
    std::ranges::transform(best->numbers, values.values.mutable_data<T>(),
                           [&](uint32_t number) { return T(type.BitsOf(keys.keys()[number])); });
  });
  return DictionaryPlan{std::move(rows), std::move(best->code_of_number), values};
}

}  // namespace colonnade
