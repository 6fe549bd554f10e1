// Decides whether a chunk gets a dictionary, and in which order.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "colonnade/array/concat.h"
#include "colonnade/encodings/dictionaries/dictionary.h"
#include "colonnade/encodings/values/frame.h"

namespace colonnade {

// The distinct values of a column, numbered in order of first appearance.
struct Distinct {
  Buffer numbers;    // a uint32 for each row that is not null
  size_t count = 0;  // of those rows
};

struct DictionaryPlan {
  Distinct rows;
  std::vector<int64_t> code_of_number;
  Array values;  // by code
  float bits;    // per row, for the codes

  // The codes of `count` rows from `first`, where nulls are not counted. `memory`: a place for each.
  Keys Codes(size_t first, size_t count, int64_t* memory) const;
};

// Nothing, if the column is smaller without a dictionary, or so unlikely to gain that it is not worth finding out.
std::optional<DictionaryPlan> PlanNumberDictionary(const Pieces& column);
std::optional<DictionaryPlan> PlanTextDictionary(const Pieces& column);

// Candidates for a trial, where time matters less: the distinct numbers in each order, and phrases of numbers.
void ForEachNumberDictionary(const Pieces& column, const std::function<void(DictionaryPlan)>& visit);
std::optional<DictionaryPlan> PlanPhraseDictionary(const Pieces& column, float bits_per_value);

// Bits per row that is not null, for numbers or codes without a dictionary.
float EstimateWithoutDictionary(const Pieces& column);

// What follows is shared by those.

// Calls `visit(first, count)` for a few windows spread over `rows` rows.
template <class Visit>
void ForEachWindow(size_t rows, const Visit& visit) {
  constexpr size_t kWindow = 2048;
  const size_t windows = std::clamp<size_t>(rows / (8 * kWindow), rows > 2 * kWindow ? 2 : 1, 8);
  const size_t size = std::min(rows, kWindow);
  for (size_t window = 0; window < windows; ++window) visit((2 * window + 1) * (rows - size) / (2 * windows), size);
}

// A candidate order of the dictionary, and the bits per row that its codes would take.
struct DictionaryOrder {
  DictionaryOrder(const Distinct& rows, std::vector<uint32_t> numbers_in_order);

  std::vector<uint32_t> numbers;
  std::vector<int64_t> code_of_number;
  float bits = 0;
};

// `numbers`, sorted into classes of falling frequency. They keep their order within a class, which keeps the
// dictionary itself easy to compress.
std::vector<uint32_t> ByFrequency(const Distinct& rows, const std::vector<uint32_t>& numbers);
std::vector<uint32_t> ByAppearance(size_t size);

}  // namespace colonnade
