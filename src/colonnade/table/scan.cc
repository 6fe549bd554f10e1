#include "colonnade/table/scan.h"

#include "colonnade/base/parallel.h"
#include "colonnade/base/scratch.h"
#include "colonnade/encodings/dictionaries/dictionary.h"
#include "colonnade/table/column_reader.h"
#include "colonnade/table/prefetch.h"

namespace colonnade {
namespace {

// The unit of parallel work, cut from the start of each segment so that it holds whole pages.
constexpr uint64_t kBlockRows = 32768;

// A bit for each row of a block.
struct Block {
  uint64_t first;
  size_t rows;
  Buffer bits{};

  std::span<uint64_t> words() const { return {bits.mutable_data<uint64_t>(), DivideUp(rows, 64)}; }
  Block Cleared() const { return {first, rows, Buffer::Zeroed(DivideUp(rows, 64), 8)}; }
  bool AnyIn(size_t from, size_t end) const {
    return std::any_of(&words()[from / 64], &words()[(end - 1) / 64] + 1, [](uint64_t word) { return word != 0; });
  }
};

// One test on one chunk. A dictionary's entries, or the categories, are tested once for all its pages.
class ChunkTest {
 public:
  ChunkTest(const Filter::Test& test, const Snapshot::Chunk& chunk)
      : test_(test), owner_(chunk.owner), node_(chunk.node), origin_(chunk.first_row) {
    const bool is_categorical = node_.field->shape() == Shape::kCategorical;
    if (test.values && !Comparable(test.values->field(), is_categorical ? *node_.field->children[0] : *node_.field)) {
      Fail(Fault::kType, "a ", node_.field->TypeName(), " cannot be compared with a ", test.values->field().TypeName());
    }
  }

  // Adds the pages of a block that statistics leave in doubt. Judging codes would itself take a request.
  void AddDoubtful(const Block& block, Prefetcher& prefetcher) const {
    const PageTable& table = node_.table;
    const uint64_t first = block.first - origin_;
    if (node_.field->shape() == Shape::kCategorical)
      return prefetcher.AddWithChildren(node_, first, first + block.rows);
    for (size_t page = first >> table.page_shift; table.FirstRow(page) < first + block.rows; ++page) {
      if (Judge(page) == Verdict::kSome)
        prefetcher.Add(node_, table.FirstRow(page), table.FirstRow(page) + table.RowsOf(page));
    }
  }

  // Clears the bits of the rows that fail.
  void Apply(const Block& block) const {
    const PageTable& table = node_.table;
    const Block passed = block.Cleared();
    for (size_t at = 0; at < block.rows;) {
      const uint64_t row = block.first + at - origin_;
      const size_t page = row >> table.page_shift;
      const size_t skipped = row - table.FirstRow(page);
      const size_t count = std::min(table.RowsOf(page) - skipped, block.rows - at);
      const Verdict verdict = block.AnyIn(at, at + count) ? Judge(page) : Verdict::kNone;
      if (verdict == Verdict::kAll) CopyBits(nullptr, 0, count, passed.bits.mutable_data(), at);
      if (verdict == Verdict::kSome) {
        const Scratch<uint8_t> bits(BitmapBytes(table.RowsOf(page)));
        TestPage(page, bits.data());
        CopyBits(bits.data(), skipped, count, passed.bits.mutable_data(), at);
      }
      at += count;
    }
    std::ranges::transform(block.words(), passed.words(), block.words().begin(), std::bit_and());
  }

 private:
  struct Lookup {
    NodeDecoder decoder;
    Buffer passes{};  // a byte per text entry or category, and a zero after them
  };

  const Lookup& lookup() const {
    return lookup_.Get([&] {
      Lookup made = {NodeDecoder(node_)};
      const Dictionary* dictionary = made.decoder.dictionary();
      const bool is_categorical = node_.field->shape() == Shape::kCategorical;
      if (!is_categorical && !(node_.field->shape() == Shape::kBytes && dictionary && dictionary->size > 0))
        return made;
      const Array entries = is_categorical ? ReadNode(*node_.children[0]) : EntriesOf(*dictionary, node_.field);
      const Scratch<uint8_t> bits(BitmapBytes(entries.length));
      TestRows(entries, bits.data());
      made.passes = Buffer::Allocate(entries.length + 1);
      Simd().bits_to_bytes(bits.data(), entries.length, false, made.passes.mutable_data());
      made.passes.mutable_data()[entries.length] = 0;
      return made;
    });
  }

  Verdict Judge(size_t page) const {
    const size_t nulls = node_.table.nulls[page];
    const bool null_passes = !test_.values && test_.wants_null;
    const Verdict of_nulls = null_passes ? Verdict::kAll : Verdict::kNone;
    if (nulls == node_.table.RowsOf(page)) return of_nulls;
    const Verdict of_values = node_.field->shape() == Shape::kCategorical ? JudgeCodes(node_.bounds()[page].keys)
                              : test_.values                              ? test_.values->Judge(node_.bounds()[page])
                              : null_passes                               ? Verdict::kNone
                                                                          : Verdict::kAll;
    return nulls > 0 && of_nulls != of_values ? Verdict::kSome : of_values;
  }

  Verdict JudgeCodes(KeyRange keys) const {
    const NumberType type = node_.field->number_type();
    const Bytes passes = lookup().passes.bytes();
    if (keys.span() > 1024 || type.BitsOf(keys.min) >= passes.size() || type.BitsOf(keys.max) >= passes.size())
      return Verdict::kSome;
    const size_t passing = std::ranges::count(passes.subspan(type.BitsOf(keys.min), keys.span() + 1), 1);
    return passing == 0 ? Verdict::kNone : passing > keys.span() ? Verdict::kAll : Verdict::kSome;
  }

  // Gives null rows their verdict, once the others have theirs.
  void SettleNulls(const Array& rows, uint8_t* bits) const {
    if (rows.null_count == 0) return;
    const Buffer validity = rows.CopyValidity();
    const bool null_passes = !test_.values && test_.wants_null;
    for (size_t i = 0; i < validity.size(); ++i)
      bits[i] = null_passes ? bits[i] | ~validity.data()[i] : bits[i] & validity.data()[i];
  }

  void TestRows(const Array& rows, uint8_t* bits) const {
    if (test_.values && rows.null_count < rows.length) {
      test_.values->Test(rows, bits);
    } else {
      std::memset(bits, test_.wants_null ? 0 : 0xFF, BitmapBytes(rows.length));
    }
    SettleNulls(rows, bits);
  }

  void TestPage(size_t page, uint8_t* bits) const {
    const Lookup& table = lookup();
    if (table.passes.empty()) return TestRows(table.decoder.ReadPage(page), bits);

    const size_t count = node_.table.RowsOf(page);
    const Scratch<uint32_t> codes(count);
    Array rows{.field = node_.field, .length = count};
    if (node_.field->shape() == Shape::kCategorical) {
      rows = table.decoder.ReadPage(page);
      rows.children = {Array{.length = table.passes.size() - 1}};
      CheckCodes(rows, Fault::kCorrupt);
      WithWidth(rows.field->width(), [&]<class T>(T) {
        for (size_t i = 0; i < count; ++i)
          codes[i] = uint32_t(std::min<uint64_t>(rows.values.data<T>()[i], table.passes.size() - 1));
      });
    } else if (!table.decoder.DecodeCodes(page, rows, codes.data())) {
      return TestRows(table.decoder.ReadPage(page), bits);
    }
    const Scratch<uint8_t> passes(count);
    Simd().of<uint32_t>().emit_entries(codes.data(), count, table.passes.data(), 1, passes.data());
    Simd().bytes_to_bits(passes.data(), count, false, bits);
    SettleNulls(rows, bits);
  }

  const Filter::Test& test_;
  std::shared_ptr<const Node> owner_;
  const Node& node_;
  uint64_t origin_;
  Lazy<Lookup> lookup_;
};

// A filter on one segment. A column's chunk is opened only when a row gets as far as its test.
class SegmentFilter {
 public:
  SegmentFilter(const Snapshot& snapshot, const Filter& filter) : snapshot_(snapshot), filter_(filter) {
    if (!filter.junction()) return;
    parts_.reserve(filter.junction()->parts.size());
    for (const Filter& part : filter.junction()->parts) parts_.emplace_back(snapshot, part);
  }

  // Clears the bits of the rows that fail.
  void Apply(const Block& block) const {
    if (!block.AnyIn(0, block.rows)) return;
    if (const Filter::Test* test = filter_.test()) {
      return WithinColumn(snapshot_.schema().name(test->column), [&] {
        test_.Get([&] { return ChunkTest(*test, snapshot_.ChunkAt(block.first, test->column)); }).Apply(block);
      });
    }
    if (filter_.junction()->is_all) {
      for (const SegmentFilter& part : parts_) part.Apply(block);
      return;
    }
    const Block passed = block.Cleared();
    const Block open = block.Cleared();
    for (const SegmentFilter& part : parts_) {
      std::ranges::transform(block.words(), passed.words(), open.words().begin(), std::bit_xor());
      part.Apply(open);
      std::ranges::transform(passed.words(), open.words(), passed.words().begin(), std::bit_or());
    }
    std::ranges::copy(passed.words(), block.words().begin());
  }

 private:
  const Snapshot& snapshot_;
  const Filter& filter_;
  std::vector<SegmentFilter> parts_;
  Lazy<ChunkTest> test_;
};

void MarkRows(const Rows& rows, Block& block) {
  block = block.Cleared();
  const uint64_t first = rows.Find(block.first);
  const uint64_t count = rows.Find(block.first + block.rows) - first;
  if (count == block.rows) return CopyBits(nullptr, 0, count, block.bits.mutable_data(), 0);
  const Scratch<uint16_t> picks(count);
  rows.Copy(first, first + count, block.first, picks.data());
  for (size_t i = 0; i < count; ++i) SetBit(block.bits.mutable_data(), picks[i]);
}

void AddTests(const Filter& filter, std::vector<const Filter::Test*>& tests) {
  if (filter.test()) return tests.push_back(filter.test());
  for (const Filter& part : filter.junction()->parts) AddTests(part, tests);
}

// Fetches what some tests may decode of some segments of a remote table.
Prefetcher FetchDoubtful(const Snapshot& snapshot, std::span<const Filter::Test* const> tests,
                         std::span<const std::vector<Block>> segments) {
  Prefetcher prefetcher;
  for (const Filter::Test* test : tests) {
    WithinColumn(snapshot.schema().name(test->column), [&] {
      for (const std::vector<Block>& blocks : segments) {
        const ChunkTest chunk(*test, snapshot.ChunkAt(blocks[0].first, test->column));
        for (const Block& block : blocks) chunk.AddDoubtful(block, prefetcher);
      }
    });
  }
  prefetcher.Fetch();
  return prefetcher;
}

// Leaves the blocks in which a row passes.
void ApplyToSegments(const Snapshot& snapshot, const Rows& rows, const Filter& filter,
                     std::span<std::vector<Block>> segments) {
  ParallelFor(segments.size(), 8 * rows.size(), [&](size_t index) {
    const SegmentFilter prepared(snapshot, filter);
    std::vector<Block>& blocks = segments[index];
    ParallelFor(blocks.size(), 8 * kBlockRows * blocks.size(), [&](size_t i) {
      MarkRows(rows, blocks[i]);
      prepared.Apply(blocks[i]);
      if (!blocks[i].AnyIn(0, blocks[i].rows)) blocks[i].bits = {};
    });
    std::erase_if(blocks, [](const Block& block) { return block.bits.empty(); });
  });
}

Rows ScanAscending(const Snapshot& snapshot, const Rows& rows, const Filter& filter) {
  std::vector<const Filter::Test*> tests;  // of a remote table
  if (snapshot.is_remote()) AddTests(filter, tests);
  std::vector<size_t> columns(tests.size());
  std::ranges::transform(tests, columns.begin(), &Filter::Test::column);
  Prefetcher directories;
  directories.FetchDirectories(snapshot, columns, rows);

  std::vector<std::vector<Block>> segments;
  for (uint64_t position = 0; position < rows.size();) {
    const auto [start, end] = snapshot.SegmentAt(rows[position]);
    std::vector<Block>& blocks = segments.emplace_back();
    while (position < rows.size() && rows[position] < end) {
      const uint64_t first = start + (rows[position] - start) / kBlockRows * kBlockRows;
      blocks.push_back({first, std::min(kBlockRows, end - first)});
      position = rows.Find(first + blocks.back().rows);
    }
  }
  // What is fetched is held in memory, so a remote table goes by stretches.
  const uint64_t stretch = tests.empty() ? UINT64_MAX : (uint64_t{8} << 20) / tests.size();
  for (std::span rest(segments); !rest.empty();) {
    const auto is_near = [&](const auto& blocks) { return blocks[0].first - rest[0][0].first <= stretch; };
    const std::span some(rest.begin(), std::ranges::partition_point(rest, is_near));
    const Prefetcher pages = FetchDoubtful(snapshot, tests, some);
    ApplyToSegments(snapshot, rows, filter, some);
    rest = rest.subspan(some.size());
  }

  std::erase_if(segments, [](const std::vector<Block>& blocks) { return blocks.empty(); });
  if (segments.empty()) return {};
  const uint64_t first = segments.front().front().first;
  const uint64_t span = segments.back().back().first + segments.back().back().rows - first;
  const Buffer bits = Buffer::Zeroed(DivideUp(span, 64), 8);
  for (const std::vector<Block>& blocks : segments) {
    for (const Block& block : blocks)
      CopyBits(block.bits.data(), 0, block.rows, bits.mutable_data(), block.first - first);
  }
  return Rows::Mask(first, bits, span);
}

}  // namespace

Rows Scan(const Snapshot& snapshot, const Rows& rows, const Filter& filter) {
  if (rows.ascends()) return ScanAscending(snapshot, rows, filter);
  const Rows passed = ScanAscending(snapshot, rows.Sorted().first, filter);
  const Buffer list = Buffer::Allocate(rows.size(), sizeof(uint64_t));
  size_t count = 0;
  for (uint64_t position = 0; position < rows.size(); ++position) {
    const uint64_t row = list.mutable_data<uint64_t>()[count] = rows[position];
    count += passed.Find(row + 1) - passed.Find(row);
  }
  return Rows::List(list.Slice(0, count * sizeof(uint64_t)));
}

}  // namespace colonnade
