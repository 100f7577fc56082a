#include "ops/order/prefetch.hpp"
#include "lib/base/checks.hpp"
#include "ops/engine/read_ahead.hpp"

namespace headrace {
namespace {

Dataset add_prefetch(const Dataset& input, const ReadAheadOptions& options) {
  return Node::make({.name = "prefetch",
                     .arguments = options.max_rows ? std::to_string(*options.max_rows) : "",
                     .inputs = {input},
                     .schema = input.schema(),
                     .cardinality = input.cardinality(),
                     .open = opens<ReadAhead>(input, options)},
                    {.keeps_ranks_in_step = true, .arguments_matter = false});
}

}  // namespace

Dataset with_background_reader(const Dataset& input) {
  return add_prefetch(input, {.may_deepen = false});
}

Dataset Dataset::prefetch() const { return add_prefetch(*this, {}); }

Dataset Dataset::prefetch(std::int64_t buffer_size) const {
  check_argument("prefetch", "buffer_size", buffer_size, 1);
  return add_prefetch(*this, {.max_rows = buffer_size});
}

}  // namespace headrace
