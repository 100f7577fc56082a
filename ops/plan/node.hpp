#pragma once

#include <any>
#include <cstdint>
#include <functional>
#include <headrace/op.hpp>
#include <memory>
#include <string>
#include <vector>

#include "lib/io/source_file.hpp"
#include "ops/plan/arguments.hpp"
#include "ops/plan/properties.hpp"
#include "ops/plan/traits.hpp"

namespace headrace {

struct LateDecoding;
struct Scope;
class RandomAccess;

using OpenIterator = std::function<std::unique_ptr<Iterator>(const Scope&, CursorReader&)>;
using OpenRandomAccess = std::function<std::unique_ptr<RandomAccess>(const Scope&)>;

/// The one argument of a user's op.
constexpr std::string_view user_arguments = "arguments";

/// One op, as it describes itself.
struct Definition {
  std::string name{};
  Arguments arguments{};
  std::vector<Dataset> inputs{};
  Schema schema{};
  std::int64_t cardinality = Dataset::unknown;
  Traits traits{};

  /// A source's data, which resuming checks.
  std::shared_ptr<const std::vector<SourceFile>> files{};
  std::shared_ptr<const Element> tensors{};

  /// If its number of rows by index is more than a matter of that data: damage may change it.
  std::function<std::int64_t()> count_by_index{};

  OpenIterator open{};

  /// If it can give any row by its index, provided that its inputs can.
  OpenRandomAccess open_random_access{};
  std::string random_access_advice{};  ///< If it has none here, but would elsewhere.

  std::shared_ptr<const LateDecoding> late{};  ///< If it is the last step of that.

  /// For a rewrite or a later op that knows this kind of op.
  std::any details{};
};

/// What a Dataset is a handle on: an op in an immutable tree, the plan.
struct Node : Definition {
  static const Node& of(const Dataset& dataset) { return *dataset.node_; }
  static Dataset make(Definition definition);

  const Dataset& input() const { return inputs.front(); }

  template <class Details>
  const Details* details_if() const {
    return std::any_cast<Details>(&details);
  }

  /// Of the op and those of its arguments that `counts`. Saved positions depend on it.
  std::uint32_t checksum(const std::function<bool(const Argument&)>& counts) const;

  std::string description{};
  Properties properties{};

  /// The last op that stands in the way of random access, if any does.
  std::string sequential_op{};

  /// A checksum of all the ops up to here, for datasets that are made at run time.
  std::uint32_t digest = 0;

  /// A small hash of the name, which marks the op's entry in a cursor.
  std::int64_t tag = 0;
};

inline const Properties& properties_of(const Dataset& dataset) {
  return Node::of(dataset).properties;
}

/// An OpenIterator that makes `Kind(arguments..., scope, from)`.
template <class Kind, class... Values>
OpenIterator opens(Values... values) {
  return [... values = std::move(values)](const Scope& scope, CursorReader& from) {
    return std::make_unique<Kind>(values..., scope, from);
  };
}

/// An OpenRandomAccess that makes `Kind(arguments..., scope)`.
template <class Kind, class... Values>
OpenRandomAccess opens_by_index(Values... values) {
  return [... values = std::move(values)](const Scope& scope) {
    return std::make_unique<Kind>(values..., scope);
  };
}

/// The ops from the source on, one a line. `look_at` may put another plan in each one's place.
std::string describe_plan(const Dataset& dataset,
                          const std::function<Dataset(const Dataset&)>& look_at,
                          const std::function<std::string(const Node&)>& describe);

}  // namespace headrace
