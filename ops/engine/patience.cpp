#include "ops/engine/patience.hpp"

#include <fmt/format.h>

#include <headrace/error.hpp>

#include "lib/base/text.hpp"

namespace headrace {

void Patience::give_up() const {
  throw Error(op_, fmt::format("the last {} {}, and the input is endless. If that is as it should "
                               "be, put this op before repeat().",
                               with_commas(limit_), what_happened_));
}

}  // namespace headrace
