#pragma once

#include <cstdint>
#include <functional>
#include <headrace/op.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ops/engine/division.hpp"

namespace headrace {

struct Scope;
struct Step;

/// A piece of a source's data, such as a file, so that resuming can tell which one changed.
struct Content {
  std::string name;
  std::uint32_t checksum;
};

/// A row whose bytes are on their way over the network.
struct PendingRow {
  std::int64_t bytes = 0;
  std::function<void(Element& out)> finish{};
};

/// A dataset's elements by number. Safe to call from several threads.
class RandomAccess {
 public:
  virtual ~RandomAccess() = default;
  virtual std::int64_t count() const = 0;
  virtual void read(std::int64_t index, Element& out) const = 0;

  /// If so, a read takes a round trip, and many should be begun ahead of their turn.
  virtual bool is_remote() const { return false; }
  virtual PendingRow begin_read(std::int64_t index) const {
    return {.finish = [this, index](Element& out) { read(index, out); }};
  }
};

/// The rows of one pass, by their place in it. Unlike RandomAccess it has one caller at a time, and
/// its order may depend on the seed.
class RowsByPlace {
 public:
  virtual ~RowsByPlace() = default;
  virtual std::int64_t count() const = 0;
  virtual void read(std::int64_t place, Element& out) = 0;

  /// As in RandomAccess. A pending row may outlast this object, and any thread may finish it.
  virtual bool is_remote() const = 0;
  virtual PendingRow begin_read(std::int64_t place) = 0;
};

/// A source's rows, once they have been counted, as runs that can be read apart.
struct Runs {
  std::int64_t rows = 0;
  std::function<Dataset(std::int64_t first, std::int64_t size)> cut{};
};

/// What some built-in ops can do beyond an Op.
struct Abilities {
  std::shared_ptr<const Step> step{};
  std::function<std::vector<Content>()> contents{};
  std::shared_ptr<const RandomAccess> random_access{};
  std::function<std::unique_ptr<RowsByPlace>(const Scope&)> open_by_place{};
  std::function<Runs()> measure_runs{};

  /// Of its rows, if that does not follow from its input's.
  std::optional<Division> division{};
  bool divides_among_ranks = false;
  bool keeps_ranks_in_step = false;
  std::string arguments_for_all_ranks{};  ///< For a shared position, where the Op's would differ.

  bool opens_datasets = false;   ///< It makes datasets as it runs, and those may be random.
  bool hides_inputs = false;     ///< The datasets that it opens count as itself in statistics.
  bool is_hidden = false;        ///< It counts as its reader, whose inputs its own are.
  bool arguments_matter = true;  ///< False if they cannot change the output, as a buffer's depth.
};

/// What a Dataset is a handle on: an op, and what follows from it and its inputs.
struct Node {
  static const Node& of(const Dataset& dataset) { return *dataset.node_; }
  static Dataset make(Op op, Abilities abilities);

  Op op;
  Abilities abilities;

  std::string description{};

  /// The random ops up to and including this one. Only those count, so that adding any other op
  /// leaves every draw as it was.
  std::uint64_t salt = 0;

  bool may_be_endless = false;
  bool changes_rows_at_random = false;
  std::string obstacle{};  ///< The name of an op up to here that cannot replay, if there is one.
  Division division{};
  std::int64_t depth = 1;
  std::int64_t op_count = 1;
};

/// As in "batch(32)". Long arguments are cut short.
std::string describe_op(std::string_view name, std::string_view arguments);

/// An Op::open that makes `Kind(arguments..., context, from)`.
template <class Kind, class... Arguments>
auto opens(Arguments... arguments) {
  return [... arguments = std::move(arguments)](const Context& context,
                                                CursorReader& from) -> std::unique_ptr<Iterator> {
    return std::make_unique<Kind>(arguments..., context, from);
  };
}

/// For an op that is made of others: passes on the rows of `dataset`.
std::function<std::unique_ptr<Iterator>(const Context&, CursorReader&)> opens_dataset(
    const Dataset& dataset);

/// Throws Error if the dataset has none.
std::shared_ptr<const RandomAccess> random_access_of(const Dataset& dataset, std::string_view op);

}  // namespace headrace
