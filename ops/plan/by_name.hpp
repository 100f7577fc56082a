#pragma once

// Other languages call an op by its name, with arguments by theirs. An op says how in its own
// source file, so a binding needs no code for it.

#include <cstdint>
#include <headrace/dataset.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace headrace {

/// One call's arguments. Reading one as what it is not throws that language's own error.
class Call {
 public:
  virtual bool has(const char* name) const = 0;
  virtual bool flag(const char* name) const = 0;
  virtual std::int64_t integer(const char* name) const = 0;
  virtual int small_integer(const char* name) const = 0;
  virtual double number(const char* name) const = 0;
  virtual std::string text(const char* name) const = 0;
  virtual DType dtype(const char* name) const = 0;
  virtual Shape shape(const char* name) const = 0;
  virtual Tensor tensor(const char* name) const = 0;
  virtual Features features(const char* name) const = 0;
  virtual std::vector<int> small_integers(const char* name) const = 0;
  virtual std::vector<float> numbers(const char* name) const = 0;
  virtual std::vector<std::string> texts(const char* name) const = 0;

  std::optional<bool> flag_if_given(const char* name) const {
    return has(name) ? std::optional(flag(name)) : std::nullopt;
  }

 protected:
  ~Call() = default;
};

/// A variable of this type, at namespace scope, makes an op known by its name.
class ByName {
 public:
  using Apply = Dataset (*)(const Dataset& input, const Call& call);

  ByName(std::string_view name, Apply apply) noexcept
      : name_(name), apply_(apply), next_(std::exchange(first, this)) {}

  /// Null if there is no such op.
  static Apply find(std::string_view name) {
    const ByName* op = first;
    while (op != nullptr && op->name_ != name) op = op->next_;
    return op ? op->apply_ : nullptr;
  }

 private:
  static constinit inline const ByName* first = nullptr;

  std::string_view name_;
  Apply apply_;
  const ByName* next_;
};

}  // namespace headrace
