// Small tables whose last column calls for one of the encodings that only Compression::kMax uses.
#pragma once

#include "colonnade/encodings/encoding.h"
#include "data.h"

namespace colonnade {

struct RelatedSample {
  const char* name;
  Encoding encoding;
  double most_bits;  // per row of that column, at 20,000 rows
  std::vector<Array> columns;
};

std::vector<RelatedSample> RelatedSamples(size_t rows);

}  // namespace colonnade
