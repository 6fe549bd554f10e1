// How a chunk depends on others of its segment, its *inputs*, and the hints that their pages give for its own.
#pragma once

#include <functional>
#include <vector>

#include "colonnade/array/array.h"
#include "colonnade/base/byte_stream.h"
#include "colonnade/encodings/hints.h"

namespace colonnade {

// A key for each row of a page of an input: a number's own, a list's length, or one more than the code of text. A
// null's is zero.
struct InputKeys {
  Buffer keys;
  NumberType type = kInt64Type;

  static InputKeys Of(const Array& numbers_or_lists);
  // `codes` has one per row.
  static InputKeys OfCodes(const Array& rows, const uint32_t* codes);

  std::span<const int64_t> all() const { return {keys.data<int64_t>(), keys.size() / sizeof(int64_t)}; }
};

// Either a weighted sum of inputs, which guesses each value, or inputs to sort the rows by.
struct Relation {
  static constexpr size_t kMaxTerms = 8;
  static constexpr size_t kMaxSortKeys = 2;
  // A chain of inputs is at most this long, and a chunk needs at most so many others in all.
  static constexpr size_t kMaxDepth = 8;
  static constexpr size_t kMaxNeeded = 256;

  struct Term {
    size_t column;
    bool is_previous;  // whether it is the input's row before
    int64_t origin;    // of integers, which keeps large ones exact as doubles
    double weight;
  };

  std::vector<Term> terms{};
  std::vector<size_t> sort_keys{};

  bool empty() const { return terms.empty() && sort_keys.empty(); }
  std::vector<size_t> Inputs() const;
  Hints HintsFor(size_t rows, const std::function<InputKeys(size_t column)>& keys_of) const;

  void WriteTo(ByteWriter& out) const;
  static Relation ReadFrom(ByteReader& in);
};

}  // namespace colonnade
