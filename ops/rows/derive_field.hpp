#pragma once

#include <functional>
#include <headrace/dataset.hpp>
#include <span>
#include <string>
#include <vector>

#include "ops/plan/arguments.hpp"

namespace headrace {

/// A step that makes a new field from others, and puts it last.
struct Derivation {
  std::string name{};
  Arguments arguments{};
  std::vector<std::string> sources{};
  bool keeps_sources = false;
  std::string into{};

  /// Throws Error for sources that it cannot take, and otherwise gives the new field's type and
  /// shape. It is asked only if the schema is known.
  std::function<Field(std::span<const Field> sources)> infer{};

  /// Writes the new field to `out`, which holds stale values.
  std::function<void(std::span<const Tensor* const> sources, Tensor& out)> apply{};
};

Dataset add_derivation(const Dataset& input, const Derivation& derivation);

}  // namespace headrace
