#include "colonnade/format/relation.h"

#include <numeric>

#include "colonnade/base/interner.h"
#include "colonnade/base/scratch.h"
#include "colonnade/kernels/kernels.h"

namespace colonnade {
namespace {

void ClearNulls(const Array& rows, int64_t* keys) {
  if (rows.null_count == 0) return;
  const Buffer nulls = rows.CopyValidity();
  for (uint8_t& byte : std::span(nulls.mutable_data(), nulls.size())) byte = uint8_t(~byte);
  ForEachSetBit(nulls.data(), rows.length, [&](size_t row) { keys[row] = 0; });
}

// Sets ranks that order the rows as the keys do.
void Rank(std::span<const int64_t> keys, Hints& hints) {
  hints.ranks = Buffer::Allocate(keys.size(), sizeof(uint16_t));
  auto* ranks = hints.ranks.mutable_data<uint16_t>();
  if (const KeyRange range = Simd().key_range(keys.data(), keys.size());
      range.span() < std::min<size_t>(2 * keys.size(), 65536)) {
    hints.rank_limit = range.span() + 1;
    Simd().of<uint16_t>().from_keys(keys.data(), keys.size(), {uint64_t(range.min), 1}, ranks);
    return;
  }
  Interner<int64_t> distinct(keys.size() / 3);  // sparse, since collisions cost more than clearing it
  const Scratch<uint32_t> numbers(keys.size());
  distinct.InternAll(keys, numbers.data());
  const Scratch<uint16_t> rank_of_number(distinct.size());
  for (size_t rank = 0; const uint32_t number : ByValue(distinct)) rank_of_number[number] = uint16_t(rank++);
  Simd().of<uint32_t>().emit_entries(numbers.data(), keys.size(), rank_of_number.data(), 2, ranks);
  hints.rank_limit = distinct.size();
}

}  // namespace

InputKeys InputKeys::Of(const Array& numbers_or_lists) {
  const Array& rows = numbers_or_lists;
  InputKeys input = {Buffer::Allocate(rows.length, sizeof(int64_t))};
  auto* keys = input.keys.mutable_data<int64_t>();
  if (rows.field->has_keys()) {
    Simd().to_keys(rows.values.data(), rows.length, input.type = rows.field->number_type(), keys);
  } else {
    for (size_t row = 0; row < rows.length; ++row) keys[row] = int64_t(rows.Offset(row + 1) - rows.Offset(row));
  }
  ClearNulls(rows, keys);
  return input;
}

InputKeys InputKeys::OfCodes(const Array& rows, const uint32_t* codes) {
  InputKeys input = {Buffer::Allocate(rows.length, sizeof(int64_t))};
  Simd().of<uint32_t>().emit_integers(codes, rows.length, {1, 1}, sizeof(int64_t), input.keys.mutable_data());
  ClearNulls(rows, input.keys.mutable_data<int64_t>());
  return input;
}

std::vector<size_t> Relation::Inputs() const {
  std::vector<size_t> inputs = sort_keys;
  for (const Term& term : terms) inputs.push_back(term.column);
  return inputs;
}

Hints Relation::HintsFor(size_t rows, const std::function<InputKeys(size_t column)>& keys_of) const {
  Hints hints;
  if (!terms.empty()) hints.guesses = Buffer::Zeroed(rows, sizeof(double));
  for (const Term& term : terms) {
    const InputKeys input = keys_of(term.column);
    const auto add = [&](size_t row, size_t count) {
      Simd().add_term(input.all().data(), count, input.type, term.origin, term.weight,
                      hints.guesses.mutable_data<double>() + row);
    };
    if (term.is_previous) add(0, 1);  // the first row stands in for the one before it
    add(term.is_previous, rows - term.is_previous);
  }
  for (const size_t column : sort_keys) {
    const Hints major = hints;
    Rank(keys_of(column).all(), hints);
    if (major.ranks.empty()) continue;
    const Scratch<int64_t> pairs(rows);
    for (size_t row = 0; row < rows; ++row)
      pairs[row] = int64_t(major.ranks.data<uint16_t>()[row] * hints.rank_limit + hints.ranks.data<uint16_t>()[row]);
    Rank({pairs.data(), rows}, hints);
  }
  return hints;
}

void Relation::WriteTo(ByteWriter& out) const {
  out.Varint(terms.size());
  for (const Term& term : terms) {
    out.Varint(2 * term.column + term.is_previous);
    out.Zigzag(term.origin);
    out.Fixed(term.weight);
  }
  out.Varint(sort_keys.size());
  for (const size_t column : sort_keys) out.Varint(column);
}

Relation Relation::ReadFrom(ByteReader& in) {
  Relation relation;
  for (size_t left = in.VarintUpTo(kMaxTerms); left > 0; --left) {
    const uint64_t place = in.Varint();
    relation.terms.push_back({place / 2, place % 2 == 1, in.Zigzag(), Tame(in.Fixed<double>())});
  }
  for (size_t left = in.VarintUpTo(kMaxSortKeys); left > 0; --left) relation.sort_keys.push_back(in.Varint());
  return relation;
}

}  // namespace colonnade
