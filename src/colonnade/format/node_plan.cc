#include "colonnade/format/node_plan.h"

#include "colonnade/base/scratch.h"
#include "colonnade/encodings/dictionaries/trials.h"

namespace colonnade {

NodePlan::NodePlan(Pieces rows, Effort chosen) : column(std::move(rows)), effort(chosen) {
  const Field& field = *column.field();
  std::optional<DictionaryPlan> found = field.shape() == Shape::kBytes ? PlanTextDictionary(column)
                                        : !field.has_keys()            ? std::nullopt
                                        : effort == Effort::kMax       ? SearchNumberDictionary(column)
                                                                       : PlanNumberDictionary(column);
  if (found) dictionary = std::make_shared<const DictionaryPlan>(std::move(*found));
}

bool NodePlan::CanRelate() const {
  return effort == Effort::kMax &&
         (dictionary || column.field()->has_keys() || column.field()->shape() == Shape::kList);
}

InputKeys NodePlan::KeysOf(size_t first, size_t count) const {
  const Array rows = column.Contiguous(first, count);
  if (rows.shape() != Shape::kBytes) return InputKeys::Of(rows);
  const uint32_t* number = dictionary->rows.numbers.data<uint32_t>() + first - column.Slice(0, first).null_count();
  const Scratch<uint32_t> codes(count);
  for (size_t row = 0; row < count; ++row)
    codes[row] = rows.IsValid(row) ? uint32_t(dictionary->code_of_number[*number++]) : 0;
  return InputKeys::OfCodes(rows, codes.data());
}

std::optional<Hints> NodePlan::HintsFor(size_t first, size_t count) const {
  if (relation.empty()) return std::nullopt;
  return relation.HintsFor(count, [&](size_t input) { return inputs.at(input)->KeysOf(first, count); });
}

}  // namespace colonnade
