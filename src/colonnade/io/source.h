#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "colonnade/base/buffer.h"
#include "colonnade/base/error.h"

namespace colonnade {

// The bytes of a file. Safe to use from several threads.
class Source {
 public:
  virtual ~Source() = default;

  // What errors call the file.
  virtual const std::string& name() const = 0;
  virtual uint64_t size() const = 0;

  Buffer Read(uint64_t offset, uint64_t length) const {
    Require(offset <= size() && length <= size() - offset, "the file is truncated");
    return Fetch(offset, length);
  }

  // Whether the first `size` bytes can still be read, though the file may have been truncated since it was opened.
  virtual bool StillReaches(uint64_t /*size*/) const { return true; }

 private:
  virtual Buffer Fetch(uint64_t offset, uint64_t length) const = 0;
};

// A file that is in memory.
class MemorySource final : public Source {
 public:
  MemorySource(std::string name, Buffer content) : name_(std::move(name)), content_(std::move(content)) {}

  const std::string& name() const override { return name_; }
  uint64_t size() const override { return content_.size(); }

 private:
  Buffer Fetch(uint64_t offset, uint64_t length) const override { return content_.Slice(offset, length); }

  std::string name_;
  Buffer content_;
};

}  // namespace colonnade
