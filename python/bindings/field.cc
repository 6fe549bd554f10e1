#include "bindings.h"
#include "colonnade/arrow/export.h"

namespace colonnade::python {

Metadata FromPython(const PyMetadata& metadata) {
  Metadata pairs;
  for (const auto& [key, value] : metadata) pairs.emplace_back(ToString(key), ToString(value));
  return pairs;
}

PyMetadata ToPython(const Metadata& metadata) {
  PyMetadata pairs;
  for (const auto& [key, value] : metadata) pairs.emplace_back(ToBytes(key), ToBytes(value));
  return pairs;
}

namespace {

void Construct(PyField* self, std::string name, std::string_view kind, std::string_view unit, std::string zone,
               uint32_t size, int32_t precision, int32_t scale, std::string_view index, bool ordered, bool nullable,
               const std::vector<PyField>& children, const PyMetadata& metadata) {
  Field field{.name = std::move(name),
              .kind = KindNamed(kind),
              .nullable = nullable,
              .ordered = ordered,
              .unit = unit.empty() ? Unit::kSecond : UnitNamed(unit),
              .zone = std::move(zone),
              .size = size,
              .precision = precision,
              .scale = scale,
              .index = KindNamed(index),
              .metadata = FromPython(metadata)};
  for (const PyField& child : children) field.children.push_back(child.field);
  new (self) PyField{MakeField(std::move(field))};
}

template <auto Member>
auto Get(const PyField& self) {
  return *self.field.*Member;
}

}  // namespace

void BindField(nb::module_& module) {
  nb::class_<PyField>(module, "Field")
      .def("__init__", Construct, "name"_a, "kind"_a, nb::kw_only(), "unit"_a = "", "zone"_a = "", "size"_a = 0,
           "precision"_a = 0, "scale"_a = 0, "index"_a = "int32", "ordered"_a = false, "nullable"_a = true,
           "children"_a = nb::tuple(), "metadata"_a = nb::tuple())
      .def_prop_ro("name", [](const PyField& self) { return ToStr(self.field->name); })
      .def_prop_ro("kind", [](const PyField& self) { return TraitsOf(self.field->kind).name; })
      .def_prop_ro("unit",
                   [](const PyField& self) { return HasUnit(self.field->kind) ? NameOf(self.field->unit) : ""; })
      .def_prop_ro("zone", [](const PyField& self) { return ToStr(self.field->zone); })
      .def_prop_ro("size", Get<&Field::size>)
      .def_prop_ro("precision", Get<&Field::precision>)
      .def_prop_ro("scale", Get<&Field::scale>)
      .def_prop_ro("index", [](const PyField& self) { return TraitsOf(self.field->index).name; })
      .def_prop_ro("ordered", Get<&Field::ordered>)
      .def_prop_ro("nullable", Get<&Field::nullable>)
      .def_prop_ro("children",
                   [](const PyField& self) {
                     std::vector<PyField> children;
                     for (const FieldPtr& child : self.field->children) children.push_back({child});
                     return children;
                   })
      .def_prop_ro("metadata", [](const PyField& self) { return ToPython(self.field->metadata); })
      .def_prop_ro("type_name", [](const PyField& self) { return ToStr(self.field->TypeName()); })
      .def(
          "replace",
          [](const PyField& self, std::string name, const PyMetadata& metadata) {
            Field field = *self.field;
            field.name = std::move(name);
            field.metadata = FromPython(metadata);
            return PyField{MakeField(std::move(field))};
          },
          "name"_a, "metadata"_a)
      .def("__arrow_c_schema__", [](const PyField& self) {
        return MakeCapsule<ArrowSchema>([&](ArrowSchema* out) { ExportField(*self.field, out); });
      });
}

}  // namespace colonnade::python
