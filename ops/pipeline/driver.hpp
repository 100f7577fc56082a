#pragma once

#include <exception>
#include <headrace/pipeline.hpp>
#include <optional>
#include <string>

#include "ops/engine/row_input.hpp"
#include "ops/pipeline/position.hpp"

namespace headrace {

/// What a Pipeline is a handle on. Here saving has two halves, for a caller that reads ahead of the
/// one who may want to save.
class Driver {
 public:
  Driver(const Dataset& dataset, const IterateOptions& options);

  bool next(Element& out);

  /// Just after the last element fetched.
  const Bookmark& mark();

  /// The first call may look at every file. One thread at a time may call it, while another reads.
  std::string encode(const Bookmark& place);

  /// The same place without a fresh cursor: the last one noted, and the elements since.
  const Bookmark& latest_mark() const { return mark_; }

  Run& run() { return run_; }

 private:
  Position find_start(const IterateOptions& options);
  void rehearse(Position& position, Rehearsal& rehearsal, const IterateOptions& options) const;
  const Fingerprint& fingerprint();
  void keep_mark_recent(const Element& out);
  void fail();

  Dataset dataset_;
  std::optional<Fingerprint> fingerprint_;
  Position start_;
  Run run_;
  Activity activity_{run_.monitor};
  std::optional<RowInput> input_;  // Until it ends or fails.
  bool started_ = false;
  Bookmark mark_;
  std::int64_t cost_since_mark_ = 0;
  std::exception_ptr failure_;
};

}  // namespace headrace
