// Memory crosses the binding through the buffer protocol, in both directions.
#include "bindings.h"

namespace colonnade::python {
namespace {

int LendBuffer(PyObject* self, Py_buffer* view, int flags) {
  alignas(64) static uint8_t nothing;
  const Buffer& buffer = *nb::inst_ptr<Buffer>(self);
  uint8_t* data = buffer.empty() ? &nothing : buffer.mutable_data();
  return PyBuffer_FillInfo(view, self, data, Py_ssize_t(buffer.size()), !buffer.writable() && !buffer.empty(), flags);
}

}  // namespace

Buffer Borrow(nb::handle object, size_t alignment) {
  auto view = std::make_unique<Py_buffer>();
  if (PyObject_GetBuffer(object.ptr(), view.get(), PyBUF_SIMPLE) != 0) throw nb::python_error();
  // The last user may be any thread, but never one of the pool's while its caller holds the GIL.
  const std::shared_ptr<Py_buffer> owner(view.release(), [](Py_buffer* borrowed) {
    if (Py_IsInitialized()) {
      const nb::gil_scoped_acquire gil;
      PyBuffer_Release(borrowed);
    }
    delete borrowed;
  });
  const Buffer buffer(owner->buf, size_t(owner->len), owner);
  return reinterpret_cast<uintptr_t>(owner->buf) % alignment == 0 ? buffer : Buffer::CopyOf(buffer.bytes());
}

void BindBytes(nb::module_& module) {
  static const PyType_Slot kSlots[] = {{Py_bf_getbuffer, reinterpret_cast<void*>(LendBuffer)}, {0, nullptr}};
  nb::class_<Buffer>(module, "Bytes", nb::type_slots(kSlots));
}

}  // namespace colonnade::python
