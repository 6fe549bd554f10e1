#include "colonnade/table/writer.h"

#include "bindings.h"
#include "colonnade/format/foreign/cemir.h"
#include "colonnade/io/local_file.h"

namespace colonnade::python {
namespace {

struct PyWriter {
  PyWriter(const nb::bytes& path, const std::vector<PyField>& types, const PyMetadata& metadata,
           const std::vector<std::string>& compression, bool overwrite, bool one_piece, bool holds_lock) {
    std::vector<FieldPtr> fields;
    fields.reserve(types.size());
    for (const PyField& type : types) fields.push_back(type.field);
    WriterOptions options{.one_piece = one_piece};
    for (const std::string& name : compression) options.compression.push_back(CompressionNamed(name));
    writer.emplace(CreateFile(ToString(path), overwrite, holds_lock), std::move(fields), FromPython(metadata),
                   std::move(options));
  }

  explicit PyWriter(const nb::bytes& path) {
    const std::string name = ToString(path);
    Unlocked([&] { writer.emplace(ReopenFile(name), WriterOptions()); });
  }

  Writer& Open() {
    if (!writer) Fail(Fault::kArgument, "the writer is closed");
    return *writer;
  }

  std::optional<Writer> writer;
};

}  // namespace

void BindWriter(nb::module_& module) {
  module.def(
      "write_cemir",
      [](const nb::bytes& path, const std::vector<Array>& columns, bool overwrite) {
        const std::string name = ToString(path);
        Unlocked([&] { WriteCemir(*CreateFile(name, overwrite), columns); });
      },
      "path"_a, "columns"_a, "overwrite"_a);
  nb::class_<PyWriter>(module, "Writer")
      .def(nb::init<const nb::bytes&, const std::vector<PyField>&, const PyMetadata&, const std::vector<std::string>&,
                    bool, bool, bool>(),
           "path"_a, "fields"_a, "metadata"_a, "compression"_a, "overwrite"_a, "one_piece"_a, "holds_lock"_a = false)
      .def(nb::init<const nb::bytes&>(), "path"_a)
      .def("committed", [](PyWriter& self) { return self.Open().Committed(); })
      .def(
          "set_compression",
          [](PyWriter& self, size_t index, std::string_view name) {
            self.Open().SetCompression(index, CompressionNamed(name));
          },
          "index"_a, "compression"_a)
      .def(
          "write",
          [](PyWriter& self, const std::vector<Array>& columns, uint64_t rows, bool borrow) {
            self.Open().Write(columns, rows, borrow);
          },
          "columns"_a, "rows"_a, "borrow"_a, WithoutGil())
      .def(
          "commit", [](PyWriter& self) { self.Open().Commit(); }, WithoutGil())
      .def("close", [](PyWriter& self) { self.writer.reset(); }, WithoutGil());
}

}  // namespace colonnade::python
