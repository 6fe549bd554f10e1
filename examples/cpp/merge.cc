// Streams tables that have the same columns into one new file, whatever their types and sizes.
#include <colonnade.h>

#include <iostream>
#include <memory>
#include <stdexcept>

namespace {

template <class Handle>
using Unique = std::unique_ptr<Handle, void (*)(Handle*)>;

template <class Arrow>
struct Owned : Arrow {
  Owned() : Arrow{} {}
  Owned(const Owned&) = delete;
  ~Owned() {
    if (this->release) this->release(this);
  }
};

void Check(colonnade_error* result) {
  const Unique<colonnade_error> error(result, colonnade_error_free);
  if (error) throw std::runtime_error(colonnade_error_message(error.get()));
}

uint64_t Merge(const char* output, const char* const* inputs, size_t count) {
  colonnade_table* opened = nullptr;
  Check(colonnade_open(inputs, count, 0, &opened));
  const Unique<colonnade_table> table(opened, colonnade_table_close);
  Owned<ArrowSchema> schema;
  Owned<ArrowArrayStream> stream;
  Check(colonnade_schema(table.get(), &schema));
  Check(colonnade_stream(table.get(), &stream));

  colonnade_writer* created = nullptr;
  Check(colonnade_create(output, &schema, 0, &created));
  const Unique<colonnade_writer> writer(created, colonnade_writer_close);
  for (;;) {
    ArrowArray batch;
    Check(colonnade_next(&stream, &batch));
    if (!batch.release) break;
    Check(colonnade_write(writer.get(), &schema, &batch));
  }
  Check(colonnade_commit(writer.get()));
  return colonnade_rows(table.get());
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc < 3) throw std::invalid_argument("usage: merge OUTPUT INPUT...");
    std::cout << Merge(argv[1], argv + 2, argc - 2) << " rows\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
