// The C interface, through the shared library alone. Under the sanitizers this also checks its rules of ownership.
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <memory>
#include <string>
#include <vector>

#include "colonnade.h"
#include "colonnade/arrow/owned.h"

namespace {

using colonnade::Owned;
using Table = std::unique_ptr<colonnade_table, decltype(&colonnade_table_close)>;
using Writer = std::unique_ptr<colonnade_writer, decltype(&colonnade_writer_close)>;
using Error = std::unique_ptr<colonnade_error, decltype(&colonnade_error_free)>;

void Check(colonnade_error* result) {
  if (const Error error{result, colonnade_error_free}) throw std::runtime_error(colonnade_error_message(result));
}

testing::AssertionResult Fails(colonnade_error* result, colonnade_code code, const std::string& words) {
  const Error error(result, colonnade_error_free);
  if (!error) return testing::AssertionFailure() << "it succeeded";
  const std::string message = colonnade_error_message(result);
  return testing::AssertionResult(colonnade_error_code(result) == code && message.find(words) != std::string::npos)
         << "code " << colonnade_error_code(result) << ": " << message;
}

int64_t ValueAt(size_t row) { return int64_t(row * row % 100'003); }
bool IsValid(size_t row) { return row % 8 != 2; }

// Rows [first, first + count) of the columns "full" and "holed", which differ only in the nulls of the second.
struct Batch {
  Batch(size_t first, size_t count) : values(count), validity(count / 8 + 1) {
    for (size_t i = 0; i < count; ++i) {
      values[i] = ValueAt(first + i);
      validity[i / 8] |= IsValid(first + i) << i % 8;
    }
    for (size_t i = 0; i < 2; ++i) {
      buffers[i][0] = i == 1 ? validity.data() : nullptr;
      buffers[i][1] = values.data();
      fields[i].format = "l";
      fields[i].name = i == 1 ? "holed" : "full";
      fields[i].flags = ARROW_FLAG_NULLABLE;
      columns[i] = {int64_t(count), -1, 0, 2, 0, buffers[i], nullptr, nullptr, nullptr, nullptr};
    }
  }

  colonnade_error* WriteTo(const Writer& writer) {
    const auto release = [](ArrowArray* self) {
      ++*static_cast<int*>(self->private_data);
      self->release = nullptr;
    };
    const void* no_nulls = nullptr;
    ArrowArray array = {columns[0].length, 0,        0,       1,       schema.n_children,
                        &no_nulls,         children, nullptr, release, &releases};
    return colonnade_write(writer.get(), &schema, &array);
  }

  static inline int releases = 0;

  std::vector<int64_t> values;
  std::vector<uint8_t> validity;
  const void* buffers[2][2] = {};
  ArrowArray columns[2] = {};
  ArrowArray* children[2] = {&columns[0], &columns[1]};
  ArrowSchema fields[2] = {};
  ArrowSchema* members[2] = {&fields[0], &fields[1]};
  ArrowSchema schema = {"+s", "", nullptr, 0, 2, members, nullptr, [](ArrowSchema*) {}, nullptr};
};

class CInterface : public testing::TestWithParam<const char*> {
 protected:
  static constexpr size_t kRows = 100'001;

  void TearDown() override { std::filesystem::remove(path_); }

  Writer Create(uint32_t flags = 0) const {
    colonnade_writer* writer = nullptr;
    Check(colonnade_create(path_.c_str(), &empty_.schema, flags, &writer));
    Check(colonnade_set_compression(writer, nullptr, GetParam()));
    return {writer, colonnade_writer_close};
  }

  Writer Update() const {
    colonnade_writer* writer = nullptr;
    Check(colonnade_update(path_.c_str(), &writer));
    return {writer, colonnade_writer_close};
  }

  Table Open(size_t times = 1, uint32_t flags = 0) const {
    colonnade_table* table = nullptr;
    Check(colonnade_open(std::vector(times, path_.c_str()).data(), times, flags, &table));
    return {table, colonnade_table_close};
  }

  // In two commits, so that a segment starts at an odd row.
  Table Stored() const {
    for (const auto& [first, end] : {std::pair<size_t, size_t>(0, 333), {333, kRows}}) {
      const Writer writer = first == 0 ? Create() : Update();
      Check(Batch(first, end - first).WriteTo(writer));
      Check(colonnade_commit(writer.get()));
    }
    return Open();
  }

  static Table Slice(const Table& table, uint64_t first, uint64_t count) {
    colonnade_table* view = nullptr;
    Check(colonnade_slice(table.get(), first, count, &view));
    return {view, colonnade_table_close};
  }

  const Batch empty_{0, 0};
  const std::string path_ = testing::TempDir() + "c-interface-" + std::to_string(getpid()) + ".cln";
};

INSTANTIATE_TEST_SUITE_P(, CInterface, testing::Values("auto", "none"), [](auto& test) { return test.param; });

TEST_P(CInterface, DescribesATable) {
  const Table table = Stored();
  EXPECT_EQ(colonnade_rows(table.get()), kRows);
  EXPECT_EQ(colonnade_columns(table.get()), 2);
  EXPECT_EQ(colonnade_rows(Open(3).get()), 3 * kRows);
  EXPECT_EQ(std::filesystem::file_size(path_) > 16 * kRows, GetParam() == std::string("none"));

  size_t column = 0;
  Check(colonnade_find_column(table.get(), "holed", &column));
  EXPECT_EQ(column, 1);
  char* type = nullptr;
  Check(colonnade_type_name(table.get(), column, &type));
  EXPECT_STREQ(type, "int64");
  free(type);
  Owned<ArrowSchema> schema;
  Check(colonnade_schema(table.get(), &schema));
  EXPECT_STREQ(schema.children[1]->name, "holed");
}

TEST_P(CInterface, ArraysAndStreamsOutliveTheirTable) {
  Owned<ArrowSchema> schema;
  Owned<ArrowArray> whole, first, end;
  Owned<ArrowArrayStream> stream;
  {
    const char* name = "holed";
    colonnade_table* view = nullptr;
    Check(colonnade_select(Slice(Stored(), 1000, 16).get(), &name, 1, &view));
    Check(colonnade_read(view, &schema, &whole));
    Check(colonnade_stream(view, &stream));
    colonnade_table_close(view);
  }
  Check(colonnade_next(&stream, &first));
  Check(colonnade_next(&stream, &end));

  EXPECT_STREQ(schema.children[0]->name, "holed");
  EXPECT_EQ(end.release, nullptr);
  for (const ArrowArray* rows : {&whole, &first}) {
    ASSERT_EQ(rows->n_children, 1);
    EXPECT_EQ(rows->length, 16);
    EXPECT_EQ(rows->children[0]->null_count, 2);
    EXPECT_EQ(static_cast<const int64_t*>(rows->children[0]->buffers[1])[15], ValueAt(1015));
  }
}

TEST_P(CInterface, ReadsIntoExactlyTheCallersMemory) {
  const Table table = Stored();
  for (const auto& [first, count] : {std::pair<size_t, size_t>(0, kRows), {5, 0}, {7, 1}, {301, 70}, {999, 70'001}}) {
    for (const size_t column : {0, 1}) {
      std::vector<int64_t> values(count + 2, -1);
      std::vector<uint8_t> valid(count + 2, 9);
      Check(colonnade_read_into(Slice(table, first, count).get(), column, "l", &values[1], 8 * count, &valid[1]));
      EXPECT_TRUE(values.front() == -1 && values.back() == -1 && valid.front() == 9 && valid.back() == 9);
      for (size_t i = 0; i < count; ++i) {
        ASSERT_EQ(valid[1 + i], column == 0 || IsValid(first + i)) << first + i;
        ASSERT_TRUE(!valid[1 + i] || values[1 + i] == ValueAt(first + i)) << first + i;
      }
    }
  }
}

TEST_P(CInterface, RefusesReadsThatDoNotFit) {
  const Table table = Slice(Stored(), 0, 4);
  int64_t values[5];
  const auto read = [&](size_t column, const char* format, void* into, size_t size) {
    return colonnade_read_into(table.get(), column, format, into, size, nullptr);
  };
  EXPECT_TRUE(Fails(read(0, "g", values, 32), COLONNADE_WRONG_TYPE, "'full' is int64"));
  EXPECT_TRUE(Fails(read(0, "l", values, 24), COLONNADE_INVALID_ARGUMENT, "4 rows of int64"));
  EXPECT_TRUE(Fails(read(0, "l", reinterpret_cast<char*>(values) + 1, 32), COLONNADE_INVALID_ARGUMENT, "aligned"));
  EXPECT_TRUE(Fails(read(0, "l", nullptr, 32), COLONNADE_INVALID_ARGUMENT, "`values` is NULL"));
  EXPECT_TRUE(Fails(read(1, "l", values, 32), COLONNADE_UNEXPECTED_NULL, "'holed' is null in 1 of"));
  EXPECT_TRUE(Fails(read(2, "l", values, 32), COLONNADE_NO_SUCH_COLUMN, "no column 2"));
  colonnade_table* view = nullptr;
  EXPECT_TRUE(Fails(colonnade_slice(table.get(), 2, 3, &view), COLONNADE_NO_SUCH_ROW, "4 rows"));
  EXPECT_TRUE(Fails(colonnade_open(nullptr, 0, 0, &view), COLONNADE_INVALID_ARGUMENT, "files"));
  EXPECT_TRUE(Fails(colonnade_open(nullptr, 0, 6, &view), COLONNADE_INVALID_ARGUMENT, "flags"));
}

TEST_P(CInterface, ARefusedBatchIsReleasedAndChangesNothing) {
  Writer writer = Create();
  Batch::releases = 0;
  Batch retyped(0, 9), renamed(0, 9), doubled(0, 9), narrow(0, 9), reordered(0, 9);
  retyped.fields[0].format = "g";
  renamed.fields[0].name = "other";
  doubled.fields[1].name = "full";
  narrow.schema.n_children = 1;
  std::swap(reordered.members[0], reordered.members[1]);
  std::swap(reordered.children[0], reordered.children[1]);

  EXPECT_TRUE(Fails(retyped.WriteTo(writer), COLONNADE_WRONG_TYPE, "float64"));
  EXPECT_TRUE(Fails(renamed.WriteTo(writer), COLONNADE_NO_SUCH_COLUMN, "'other'"));
  EXPECT_TRUE(Fails(doubled.WriteTo(writer), COLONNADE_INVALID_ARGUMENT, "twice"));
  EXPECT_TRUE(Fails(narrow.WriteTo(writer), COLONNADE_NO_SUCH_COLUMN, "lacks the column 'holed'"));
  EXPECT_TRUE(Fails(colonnade_set_compression(writer.get(), "full", "zip"), COLONNADE_INVALID_ARGUMENT, "'zip'"));
  Check(reordered.WriteTo(writer));
  Check(colonnade_commit(writer.get()));
  Check(reordered.WriteTo(writer));
  writer.reset();

  EXPECT_EQ(Batch::releases, 6);
  std::vector<int64_t> values(9);
  Check(colonnade_read_into(Open().get(), 0, "l", values.data(), 72, nullptr));
  EXPECT_EQ(values, reordered.values);
}

TEST_P(CInterface, ReportsWhatTheSystemRefuses) {
  const auto system_code = [](colonnade_error* error) {
    return error ? colonnade_error_errno(Error(error, colonnade_error_free).get()) : 0;
  };
  colonnade_writer* writer = nullptr;
  EXPECT_TRUE(Fails(colonnade_update(path_.c_str(), &writer), COLONNADE_STORAGE, path_ + ": No such file"));
  Stored();
  EXPECT_EQ(system_code(colonnade_create(path_.c_str(), &empty_.schema, 0, &writer)), EEXIST);
  {
    const Writer first = Update();
    EXPECT_EQ(system_code(colonnade_update(path_.c_str(), &writer)), EWOULDBLOCK);
  }
  Check(colonnade_commit(Create(COLONNADE_OVERWRITE).get()));
  EXPECT_EQ(colonnade_rows(Open().get()), 0);
}

TEST_P(CInterface, ReportsDamage) {
  Check(colonnade_verify(Stored().get()));
  std::fstream(path_).seekp(std::streamoff(std::filesystem::file_size(path_) / 4)) << "damage";

  const Table table = Open();
  Owned<ArrowArray> array;
  Owned<ArrowArrayStream> stream;
  Check(colonnade_stream(table.get(), &stream));
  EXPECT_TRUE(Fails(colonnade_verify(table.get()), COLONNADE_CORRUPT_FILE, "'full'"));
  EXPECT_TRUE(Fails(colonnade_read(table.get(), nullptr, &array), COLONNADE_CORRUPT_FILE, "'full'"));
  EXPECT_TRUE(Fails(colonnade_next(&stream, &array), COLONNADE_CORRUPT_FILE, "'full'"));
  if (GetParam() == std::string("none"))
    Check(colonnade_read(Open(1, COLONNADE_SKIP_CHECKSUMS).get(), nullptr, &array));
}

}  // namespace
