#pragma once

#include <memory>

#include "lib/io/file.hpp"
#include "lib/io/remote/catalog.hpp"

namespace headrace::remote {

/// Fetches exactly the bytes that each read asks for.
class ObjectFile : public File {
 public:
  explicit ObjectFile(std::shared_ptr<const Object> object) : object_(std::move(object)) {}

  const std::string& path() const override { return object_->path(); }
  std::int64_t size() const override { return object_->size(); }
  std::chrono::system_clock::time_point modified() const override { return {}; }
  std::size_t read(std::int64_t offset, std::span<char> into) const override;
  Fetch fetch(std::int64_t offset, std::int64_t size) const override;

 private:
  std::shared_ptr<const Object> object_;
};

}  // namespace headrace::remote
