#pragma once

#include "colonnade/array/array.h"

namespace colonnade {

// Prepares `array` to be stored as `field`, or throws because it does not fit.
//
// Types must be the same, except that all kinds of text fit one another, as do binaries, lists and the codes of
// categoricals, and that an array of the null kind fits anything. In the result nothing hides under a null: null
// text and lists are empty, and the members of a null struct or fixed list are null.
Array Conform(Array array, const FieldPtr& field);

}  // namespace colonnade
