#pragma once

#include "colonnade/array/array.h"

namespace colonnade {

// Throws, naming the row, unless each value of a text array is UTF-8. Other libraries rely on that without checking.
void CheckUtf8(const Array& text);

}  // namespace colonnade
