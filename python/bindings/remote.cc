// Files whose bytes Python fetches.
#include "bindings.h"
#include "colonnade/format/header.h"
#include "colonnade/io/range_source.h"

namespace colonnade::python {

std::shared_ptr<const Source> SourceOf(const std::string& name, nb::object fetcher) {
  // The last user of the file may be any thread.
  const std::shared_ptr<PyObject> owner(fetcher.release().ptr(), [](PyObject* object) {
    if (!Py_IsInitialized()) return;
    const nb::gil_scoped_acquire gil;
    Py_DECREF(object);
  });
  const FetchRanges fetch = [owner](const std::vector<ByteRange>& ranges) {
    const nb::gil_scoped_acquire gil;
    nb::list wanted;
    for (const ByteRange& range : ranges) wanted.append(nb::make_tuple(range.offset, range.end()));
    std::vector<Buffer> buffers;
    for (const nb::handle bytes : nb::handle(owner.get()).attr("fetch")(wanted)) buffers.push_back(Borrow(bytes));
    return buffers;
  };

  // A .cln file's header says where it ends, which saves asking for its size.
  const Buffer start = Buffer::CopyOf(fetch({{0, kHeaderSize}}).at(0).bytes());
  return Within([&] { return name; },
                [&] {
                  const uint64_t size = StartsAsCln(start.bytes())
                                            ? ReadHeader(MemorySource(name, start)).end()
                                            : nb::cast<uint64_t>(nb::handle(owner.get()).attr("size")());
                  return RangeSource(name, size, start, fetch);
                });
}

}  // namespace colonnade::python
