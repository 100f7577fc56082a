#pragma once

#include <exception>
#include <headrace/pipeline.hpp>
#include <optional>
#include <string>

#include "ops/engine/position.hpp"
#include "ops/engine/replay.hpp"
#include "ops/engine/scope.hpp"

namespace headrace {

/// What a Pipeline is a handle on. Here saving has two halves, for a caller that reads ahead of the
/// one who may want to save.
class Driver {
 public:
  Driver(const Dataset& dataset, const IterateOptions& options);

  bool next(Element& out);

  /// Just after the last element fetched. It is quick enough to take at every one.
  Position position();

  /// The first call may look at every file. One thread at a time may call it, while another reads.
  std::string encode(const Position& position);

  Run& run() { return run_; }

 private:
  Position find_start(const IterateOptions& options);
  const Fingerprint& fingerprint();
  void keep_mark_recent(const Element& out);
  void fail();

  Dataset dataset_;
  bool ranks_are_in_step_ = Node::of(dataset_).division.is_in_step();
  std::optional<Fingerprint> fingerprint_;
  Position start_;
  Run run_;
  Lane lane_{run_.monitor};
  std::optional<BookmarkedInput> input_;
  bool started_ = false;
  std::int64_t cost_since_mark_ = 0;
  std::exception_ptr failure_;
  Bookmark last_good_;
};

}  // namespace headrace
