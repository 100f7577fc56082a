#include "ops/order/losses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>

#include "lib/base/checks.hpp"
#include "lib/base/checksum.hpp"
#include "lib/base/text.hpp"
#include "ops/engine/row_input.hpp"

namespace headrace {
namespace {

constexpr std::int64_t most_places_saved = 100;

/// The same in every epoch. 0 if the row is of unknown origin.
std::uint32_t identity_of(const Origin& origin) {
  if (origin.file.empty() && origin.identity == 0) return 0;
  const std::uint32_t name = crc32c(origin.file);
  const std::uint64_t bits = Random(origin.identity).child(name).child(origin.offset).bits();
  return std::max(static_cast<std::uint32_t>(bits), 1U);
}

[[noreturn]] void give_up(std::string_view why, const DataError& last) {
  std::throw_with_nested(Error(
      "ignore_errors", fmt::format("{}. The last is from {}: {}", why, last.op(), last.reason()),
      last.origin()));
}

}  // namespace

Losses::Losses(const Scope& scope, CursorReader& from)
    : options_(*scope.node->details_if<IgnoreErrorsOptions>()),
      stage_(*scope.stage),
      is_paired_(scope.demands.is_paired),
      of_unknown_rows_(from.read(largest_count)) {
  for (std::int64_t places = from.read(most_places_saved); places > 0; --places) {
    add({static_cast<std::uint32_t>(from.read(UINT32_MAX)), from.read(largest_count)});
  }
}

void Losses::skip(const DataError& error, bool is_input_endless) {
  if (is_paired_) {
    throw_pairs_lost(error,
                     "ignore_errors() must come after the zip, or it drops a row on one side");
  }
  const std::uint32_t identity = identity_of(error.origin());
  const bool is_new = !known_.contains(identity);
  if (is_new) {
    count(error, identity);
  } else if (++known_in_a_row_ > 10'000 + 20 * std::ssize(known_) && is_input_endless) {
    give_up("every row is bad, and the input is endless", error);
  }
  ++stage_.errors;
  if (options_.on_error) {
    options_.on_error(error);
  } else if (is_new) {
    fmt::print(stderr, "headrace: skipped: {}\n", error.what());
  }
}

void Losses::count(const DataError& error, std::uint32_t identity) {
  const Loss& loss = error.loss();
  if (loss.records > options_.max_errors - total_) {
    give_up(fmt::format("{}{} would be lost, and max_errors is {}", loss.is_exact ? "" : "about ",
                        counted(total_ + loss.records, "record"), with_commas(options_.max_errors)),
            error);
  }
  if (identity != 0) return add({identity, loss.records});
  of_unknown_rows_ += loss.records;
  total_ += loss.records;
}

void Losses::add(const Place& place) {
  known_.insert(place.identity);
  total_ = std::min(total_ + place.records, largest_count);
  if (std::ssize(first_places_) < most_places_saved) first_places_.push_back(place);
}

void Losses::save(Cursor& to) const {
  to.write(of_unknown_rows_);
  to.write(std::ssize(first_places_));
  for (const Place& place : first_places_) {
    to.write(place.identity);
    to.write(place.records);
  }
}

}  // namespace headrace
