// Text and bytes, to and from lists of Python objects.
#include <cmath>

#include "bindings.h"
#include "colonnade/base/byte_stream.h"
#include "colonnade/base/hash.h"

namespace colonnade::python {
namespace {

bool IsNull(nb::handle value, const nb::tuple& nulls) {
  if (value.is_none() || (PyFloat_Check(value.ptr()) && std::isnan(PyFloat_AS_DOUBLE(value.ptr())))) return true;
  return std::any_of(nulls.begin(), nulls.end(), [&](nb::handle null) { return value.is(null); });
}

void AppendText(PyObject* text, size_t row, ByteWriter& out) {
  if (PyUnicode_IS_ASCII(text)) return out.Raw({PyUnicode_1BYTE_DATA(text), size_t(PyUnicode_GET_LENGTH(text))});
  const nb::object encoded = nb::steal(PyUnicode_AsUTF8String(text));  // a cached copy would double the caller's memory
  if (!encoded) {
    PyErr_Clear();
    Fail(Fault::kArgument, "row ", row, " holds a lone surrogate, which UTF-8 cannot store");
  }
  out.Raw(AsBytes({PyBytes_AS_STRING(encoded.ptr()), size_t(PyBytes_GET_SIZE(encoded.ptr()))}));
}

Array FromObjects(const PyField& type, const nb::list& values, const nb::tuple& nulls) {
  if (type.field->shape() != Shape::kBytes) Fail(Fault::kType, "only text and bytes are made from objects");
  const bool is_text = IsText(type.field->kind);
  Array array{.field = type.field, .length = values.size(), .offsets = Buffer::Zeroed(values.size() + 1, 8)};
  const Buffer validity = Buffer::Zeroed(BitmapBytes(array.length));
  ByteWriter bytes;
  for (size_t row = 0; row < array.length; ++row) {
    PyObject* value = PyList_GET_ITEM(values.ptr(), row);
    const bool fits = is_text ? PyUnicode_Check(value) : PyBytes_Check(value);
    if (fits) {
      is_text ? AppendText(value, row, bytes)
              : bytes.Raw(AsBytes({PyBytes_AS_STRING(value), size_t(PyBytes_GET_SIZE(value))}));
      SetBit(validity.mutable_data(), row);
    } else if (!IsNull(value, nulls)) {
      Fail(Fault::kType, "row ", row, " holds a ", Py_TYPE(value)->tp_name, " among ", is_text ? "text" : "bytes");
    }
    array.offsets.mutable_data<uint64_t>()[row + 1] = bytes.size();
  }
  array.values = bytes.buffer();
  array.SetValidity(validity);
  return array;
}

nb::object MakeObject(std::string_view value, bool is_text) {
  const auto size = Py_ssize_t(value.size());
  PyObject* made =
      is_text ? PyUnicode_DecodeUTF8(value.data(), size, nullptr) : PyBytes_FromStringAndSize(value.data(), size);
  if (made) return nb::steal(made);
  if (!PyErr_ExceptionMatches(PyExc_UnicodeDecodeError)) throw nb::python_error();
  PyErr_Clear();
  Fail(Fault::kCorrupt, "text is not valid UTF-8");
}

nb::object ToObjects(const Array& array) {
  if (array.shape() != Shape::kBytes && array.field->kind != Kind::kFixedBinary) {
    Fail(Fault::kType, "only text and bytes become objects");
  }
  // A value that was seen lately shares its object, which saves most of the time and memory of repetitive text.
  std::vector<std::pair<std::string_view, nb::object>> recent(std::bit_ceil(std::min<size_t>(array.length, 1 << 14)));
  const nb::object list = nb::steal(PyList_New(Py_ssize_t(array.length)));
  if (!list) throw nb::python_error();
  for (size_t row = 0; row < array.length; ++row) {
    nb::handle item = Py_None;
    if (array.IsValid(row)) {
      const std::string_view value = array.Value(row);
      auto& [seen, object] = recent[Hash64(AsBytes(value)) & (recent.size() - 1)];
      if (!object || seen != value) object = MakeObject(value, IsText(array.field->kind));
      seen = value;
      item = object;
    }
    PyList_SET_ITEM(list.ptr(), row, item.inc_ref().ptr());
  }
  return list;
}

}  // namespace

void BindObjects(nb::class_<Array>& array) {
  array.def_static("from_objects", FromObjects, "field"_a, "values"_a, "nulls"_a = nb::tuple())
      .def("to_objects", ToObjects);
}

}  // namespace colonnade::python
