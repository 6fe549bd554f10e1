#pragma once

#include <functional>
#include <optional>

#include "colonnade/array/array.h"
#include "colonnade/arrow/abi.h"

namespace colonnade {

void ExportField(const Field& field, ArrowSchema* out);

// Shares the array's memory, except for bools, views, and offsets of the other width.
void ExportArray(const Array& source, ArrowArray* out);

// A stream that calls `next` for each array, until it gives none.
void ExportStream(FieldPtr field, std::function<std::optional<Array>()> next, ArrowArrayStream* out);

// If `stream` is one of those and has failed, throws what `next` threw.
void RethrowIfExported(const ArrowArrayStream& stream);

}  // namespace colonnade
