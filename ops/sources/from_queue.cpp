#include <exception>
#include <headrace/sources.hpp>

#include "ops/engine/scope.hpp"

namespace headrace {
namespace {

class QueueIterator final : public Iterator {
 public:
  QueueIterator(const Queue& queue, const Context& context, CursorReader& /*from*/)
      : queue_(queue), wait_{.stop = context.stop_token()} {}

  bool next(Element& out) override {
    try {
      std::optional<Element> row = queue_.dequeue(wait_);
      if (row) swap(out, *row);
      return row.has_value();
    } catch (const DataError& error) {
      // It has ended its producer, so to skip it would lose far more than one row.
      std::throw_with_nested(Error("from_queue", error.what()));
    }
  }

  void save(Cursor& /*to*/) const override {}

 private:
  const Queue& queue_;
  WaitOptions wait_;
};

}  // namespace

Dataset from_queue(const Queue& queue) {
  return Node::make({.name = "from_queue",
                     .schema = queue.schema(),
                     .traits = {.errors_keep_places = true, .is_replayable = false},
                     .open = opens<QueueIterator>(queue)});
}

}  // namespace headrace
