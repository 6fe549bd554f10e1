// A dictionary pays for numbers that are sparse: that use few of the values around them, or some far more than their
// neighbours. Building one is the dearest step of a write, so a sample must first show such sparseness.
#include <cmath>

#include "colonnade/base/interner.h"
#include "colonnade/encodings/dictionaries/dictionary_plan.h"
#include "colonnade/encodings/integers/sample.h"
#include "colonnade/encodings/values/numbers.h"

namespace colonnade {
namespace {

// Beyond this the table leaves the cache, and the write becomes several times slower.
constexpr size_t kMostDistinct = 80'000;

// Below this, deciding takes longer than all the rest of a write.
constexpr size_t kFewestRows = 4096;

// Keys from all over the column, shuffled so that no transform can profit from their order.
std::vector<int64_t> ScatteredKeys(const Pieces& column) {
  const size_t picks = std::clamp<size_t>(column.length() / 64, 768, 2048);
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

// What a sample says of a column's values, in bits per row.
struct Forecast {
  float distinct;
  float entropy;     // of the values as symbols
  float sparseness;  // how much more they take as numbers
};

// Nothing, if the values hardly repeat, or never change.
std::optional<Forecast> ForecastOf(const Pieces& column, size_t rows) {
  const std::vector<int64_t> sample = ScatteredKeys(column);
  Interner<int64_t> seen(sample.size());
  std::vector<uint32_t> counts(sample.size());
  for (const int64_t key : sample) ++counts[seen.Intern(key)];
  counts.resize(seen.size());
  const auto size = float(sample.size());
  const auto once = float(std::ranges::count(counts, 1));
  const auto twice = float(std::ranges::count(counts, 2));
  if (size - once < 6 || seen.size() < 3) return std::nullopt;

  // Values seen once stand for all the rare ones. Chao's estimator says how many of those the sample missed.
  const float unseen = once * once / (2 * twice + 2) + 1;
  const float reach = (float(rows) - size) * once / (size * unseen);
  const float distinct = float(seen.size()) + unseen * (1 - 1 / (1 + reach * (1 + reach * (0.5F + reach / 6))));
  float entropy = once > 0 ? once * Log2((once + unseen) * size / once) : 0;
  for (const uint32_t count : counts) entropy += count > 1 ? float(count) * Log2(size / float(count)) + 0.72F : 0;

  entropy /= size;
  const float as_numbers = EstimateNumbers(Keys::Of(sample.data(), sample.size()), column.field()->number_type());
  return Forecast{std::min(distinct, float(rows)), entropy, as_numbers - entropy};
}

bool NumberRows(const Pieces& column, size_t most, Interner<int64_t>& keys, Distinct& rows) {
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
      if (keys.size() > std::min(rows.count - rows.count / 16, most)) return false;
    }
  }
  return true;
}

DictionaryPlan PlanOf(const FieldPtr& field, const Interner<int64_t>& keys, Distinct rows, DictionaryOrder order) {
  std::vector<int64_t> entries(keys.size());
  std::ranges::transform(order.numbers, entries.begin(), [&](uint32_t number) { return keys.keys()[number]; });
  return {std::move(rows), std::move(order.code_of_number), NumbersOfKeys(field, entries), order.bits};
}

}  // namespace

float EstimateWithoutDictionary(const Pieces& column) {
  float bits = 0;
  size_t seen = 0;
  ForEachWindow(column.length(), [&](size_t first, size_t size) {
    const Scratch<int64_t> memory(size);
    const Keys keys = DenseKeys(column.Contiguous(first, size), memory.data());
    if (keys.size() > 0) bits += EstimateNumbers(keys, column.field()->number_type()) * float(keys.size());
    seen += keys.size();
  });
  return bits / float(std::max<size_t>(seen, 1));
}

std::optional<DictionaryPlan> PlanNumberDictionary(const Pieces& column) {
  const NumberType type = column.field()->number_type();
  const size_t count = column.length() - column.null_count();
  if (count < kFewestRows || column.field()->kind == Kind::kBool) return std::nullopt;

  const std::optional<Forecast> forecast = ForecastOf(column, count);
  if (!forecast || forecast->distinct > kMostDistinct || forecast->sparseness < 0.1F) return std::nullopt;
  const float direct = EstimateWithoutDictionary(column);
  const float overhead = forecast->distinct / float(count) * (forecast->sparseness + 2);
  const bool frequency_may_pay = forecast->entropy + overhead < 0.95F * direct - 0.05F;
  const bool rank_may_pay = direct > 1 && forecast->sparseness - overhead > 1.5F;
  if (!frequency_may_pay && !rank_may_pay) return std::nullopt;

  Distinct rows = {Buffer::Allocate(count, sizeof(uint32_t)), count};
  Interner<int64_t> keys(size_t(forecast->distinct));
  if (!NumberRows(column, 2 * kMostDistinct, keys, rows)) return std::nullopt;

  std::optional<DictionaryOrder> best;
  float best_bits = direct * 0.98F;
  const auto consider = [&](std::vector<uint32_t> numbers) {
    DictionaryOrder order(rows, std::move(numbers));
    const size_t size = std::min<size_t>(keys.size(), 2048);
    const Scratch<int64_t> entries(size);
    for (size_t i = 0; i < size; ++i) entries[i] = keys.keys()[order.numbers[(keys.size() - size) / 2 + i]];
    const float entry_bits = EstimateNumbers(Keys::Of(entries.data(), size), type);
    const float bits = order.bits + (entry_bits * float(keys.size()) + 256) / float(count);
    if (bits >= best_bits) return;
    best_bits = bits;
    best = std::move(order);
  };
  const std::vector<uint32_t> by_value = ByValue(keys);
  consider(by_value);
  if (keys.size() < count / 4 && forecast->entropy - 1.5F < best_bits) consider(ByFrequency(rows, by_value));
  if (keys.size() > count / 8 && best_bits > 12) consider(ByAppearance(keys.size()));
  if (!best) return std::nullopt;
  return PlanOf(column.field(), keys, std::move(rows), std::move(*best));
}

void ForEachNumberDictionary(const Pieces& column, const std::function<void(DictionaryPlan)>& visit) {
  const size_t count = column.length() - column.null_count();
  const std::optional<Forecast> forecast = count < 1024 ? Forecast{float(count), 0, 1} : ForecastOf(column, count);
  if (!forecast || forecast->sparseness < 0.02F) return;
  Distinct rows = {Buffer::Allocate(count, sizeof(uint32_t)), count};
  Interner<int64_t> keys(size_t(forecast->distinct));
  if (!NumberRows(column, kMaxDictionarySize, keys, rows)) return;
  const auto offer = [&](std::vector<uint32_t> numbers) {
    visit(PlanOf(column.field(), keys, rows, {rows, std::move(numbers)}));
  };
  const std::vector<uint32_t> by_value = ByValue(keys);
  offer(by_value);
  if (keys.size() < count / 2) offer(ByFrequency(rows, by_value));
  if (keys.size() > count / 8) offer(ByAppearance(keys.size()));
}

}  // namespace colonnade
