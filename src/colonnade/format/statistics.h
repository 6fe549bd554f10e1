#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "colonnade/array/array.h"
#include "colonnade/base/byte_stream.h"

namespace colonnade {

// Text longer than this is recorded as its first bytes, and marked as cut.
inline constexpr size_t kLongestBound = 64;

// The least and greatest value of a page, nulls and NaNs aside.
struct Bounds {
  bool any = false;  // whether there is such a value
  bool has_nan = false;
  bool cut = false;
  KeyRange keys{};    // of numbers and codes
  std::string min{};  // of text, binary and wide values, as SortableBytes gives them
  std::string max{};

  void Include(std::string_view least, std::string_view greatest);
  void Include(const Bounds& other);
};

Bounds BoundsOfKeys(std::span<const int64_t> keys, KeyRange range, NumberType type);
// `longest` limits the length of text bounds.
Bounds BoundsOf(const Array& page, size_t longest = kLongestBound);
Bounds BoundsOfText(std::string_view least, std::string_view greatest, size_t longest = kLongestBound);

// Bytes that compare as the value does: a wide decimal big-endian with its sign bit flipped, anything else as it is.
std::string SortableBytes(const Field& field, std::string_view value);
// The two bounds as rows of `field`, which is flat and not categorical. Requires `bounds.any`.
Array BoundsAsArray(const FieldPtr& field, const Bounds& bounds);

void WriteBounds(const Field& field, std::span<const Bounds> pages, ByteWriter& out);
std::vector<Bounds> ReadBounds(const Field& field, size_t pages, Bytes bytes);

}  // namespace colonnade
