// One table serves many threads. `scripts/test --threads` runs this under ThreadSanitizer.
#include <latch>
#include <thread>

#include "colonnade/format/foreign/cemir.h"
#include "colonnade/table/describe.h"
#include "colonnade/table/verify.h"
#include "files.h"

namespace colonnade {
namespace {

// The threads start together on a table that has loaded nothing yet, each with another kind of request. The first
// column counts the rows.
void ExpectSharedReads(const ByteVector& file, const std::vector<Array>& columns) {
  constexpr size_t kRequests = 5;
  const ScopedThreads pool(3);
  const size_t rows = columns[0].length;
  const size_t half = rows / 2;
  const ValueSet::End middle = {columns[0].Slice(half, 1), false};
  const Table table = Open(file);
  const Table filtered = table.Where(Filter::In(0, ValueSet::Between(columns[0].field, middle, {})));
  std::latch start(2 * kRequests);
  std::vector<std::jthread> threads(2 * kRequests);
  for (size_t i = 0; i < threads.size(); ++i) {
    threads[i] = std::jthread([&, i] {
      start.arrive_and_wait();
      const size_t row = rows * i / threads.size();
      switch (i % kRequests) {
        case 0:
          EXPECT_TRUE(SameColumns(table.Read(), columns));
          break;
        case 1:
          EXPECT_TRUE(SameColumns(Rows(table.Take({{-1, int64_t(row), 0}}).Read(), 1, 2), Rows(columns, row, row + 1)));
          break;
        case 2:
          EXPECT_TRUE(SameColumns(table.Slice(row, 99).Read(), Rows(columns, row, row + 99)));
          break;
        case 3:
          EXPECT_TRUE(SameColumns(filtered.Read(), Rows(columns, half, rows)));
          break;
        default:
          EXPECT_EQ(Describe(table).back().nulls, columns.back().null_count);
          EXPECT_NO_THROW(Verify(table));
      }
    });
  }
}

Array RowNumbers(size_t rows) { return NumberArray(Kind::kInt64, Generate<int64_t>(rows, std::identity())); }

TEST(Threads, ShareATable) {
  constexpr size_t kRows = 40'000;
  Random random(1);
  std::vector<Array> columns = {RowNumbers(kRows)};
  for (const Kind kind : {Kind::kFloat64, Kind::kString, Kind::kCategorical, Kind::kList}) {
    columns.push_back(RandomArray(FieldOfKind(kind), kRows, random));
  }
  for (const Compression compression : kCompressions) {
    for (const size_t segments : {1, 10}) {
      ExpectSharedReads(WriteFile(columns, {compression, {.segment_rows = kRows / segments}}), columns);
    }
  }
}

TEST(Threads, ShareACemirTable) {
  const std::vector<Array> columns = {RowNumbers(20'000)};
  const auto file = std::make_shared<MemoryFile>();
  WriteCemir(*SinkInto(file), columns);
  ExpectSharedReads(file->bytes, columns);
}

}  // namespace
}  // namespace colonnade
