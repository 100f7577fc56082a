#include "lib/base/checks.hpp"

#include <fmt/format.h>

#include <exception>
#include <new>

#include "lib/base/fatal_error.hpp"
#include "lib/base/text.hpp"

namespace headrace {

void check_argument(std::string_view op, std::string_view name, std::int64_t value,
                    std::int64_t lowest, std::int64_t highest) {
  if (value >= lowest && value <= highest) return;
  throw Error(op,
              fmt::format("{} must be at {} {}, not {}.", name, value < lowest ? "least" : "most",
                          with_commas(value < lowest ? lowest : highest), with_commas(value)));
}

void throw_cancelled() { throw Cancelled("the pipeline was cancelled."); }

void blame_row(std::string_view op, const Origin& origin, std::int64_t records) {
  const Loss loss{.records = std::max<std::int64_t>(records, 1)};
  try {
    throw;
  } catch (const Cancelled&) {
    throw;
  } catch (const FatalError&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const Error& error) {
    // An op that works on a batch knows better which of its rows is to blame.
    if (error.op() == op)
      throw ElementError(op, error.reason(), error.origin().record < 0 ? origin : error.origin(),
                         loss);
    std::throw_with_nested(ElementError(op, error.what(), origin, loss));
  } catch (const std::exception& error) {
    std::throw_with_nested(ElementError(op, printable(error.what()), origin, loss));
  } catch (...) {
    std::throw_with_nested(
        ElementError(op, "the function threw something that is no std::exception.", origin, loss));
  }
}

}  // namespace headrace
