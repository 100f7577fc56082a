#pragma once

#include <memory>
#include <utility>

#include "lib/io/file.hpp"
#include "lib/io/remote/object.hpp"

namespace headrace {

/// Fetches exactly the bytes that each read asks for.
class ObjectFile : public File {
 public:
  explicit ObjectFile(std::shared_ptr<const remote::Object> object) : object_(std::move(object)) {}

  const std::string& path() const override { return object_->path(); }
  std::int64_t size() const override { return object_->size(); }
  std::size_t read(std::int64_t offset, std::span<char> into) const override;
  Fetch fetch(std::int64_t offset, std::int64_t size) const override;

  /// Each answer names its version, and has been checked.
  void check_unchanged() const override {}

 private:
  std::shared_ptr<const remote::Object> object_;
};

}  // namespace headrace
