#pragma once

#include <optional>

#include "colonnade/array/array.h"
#include "colonnade/arrow/abi.h"
#include "colonnade/arrow/owned.h"

namespace colonnade {

FieldPtr ImportField(const ArrowSchema& schema);

// Takes over `array`, and copies only what is laid out differently here: bools, views and misaligned buffers.
Array ImportArray(const FieldPtr& field, ArrowArray* array);

class ImportedStream {
 public:
  // Takes over `stream`.
  explicit ImportedStream(ArrowArrayStream* stream);

  const FieldPtr& field() const { return field_; }
  std::optional<Array> Next();

 private:
  void Check(int code);

  Owned<ArrowArrayStream> stream_;
  FieldPtr field_;
};

}  // namespace colonnade
