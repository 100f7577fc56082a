#include "tests/support/harness.hpp"

#include <algorithm>
#include <array>
#include <headrace/op.hpp>
#include <span>

namespace headrace::testing {
namespace {

constexpr std::array thread_counts{1, 2, 8};

class FailingIterator final : public Iterator {
 public:
  FailingIterator(const Dataset& input, std::int64_t number, const Context& context,
                  CursorReader& from)
      : number_(number), calls_(from.read()), input_(input, context, from) {}

  bool next(Element& out) override {
    if (calls_++ == number_) throw DataError("failing_before", "injected");
    return input_.next(out);
  }

  void save(Cursor& to) const override {
    to.write(calls_);
    input_.save(to);
  }

 private:
  std::int64_t number_;
  std::int64_t calls_;
  Input input_;
};

void require_equal(std::span<const Element> actual, std::span<const Element> expected) {
  const auto [got, wanted] = std::ranges::mismatch(actual, expected);
  if (got == actual.end() && wanted == expected.end()) return;
  FAIL("row ", got - actual.begin(), " is\n", got == actual.end() ? "the end" : printed(*got),
       "\nbut should be\n", wanted == expected.end() ? "the end" : printed(*wanted));
}

bool fits_schema(const Element& row, const Schema& schema) {
  const auto fits = [&](const std::string& name, const Field& field) {
    const auto size_fits = [](std::int64_t size, std::int64_t known) {
      return known == Shape::varies || size == known;
    };
    return name == field.name && row[name].dtype() == field.dtype &&
           std::ranges::equal(row[name].shape(), field.shape, size_fits);
  };
  return !schema.known() || std::ranges::equal(row.names(), schema.fields(), fits);
}

void check_promises_made(const Dataset& dataset, const Rows& rows, std::size_t max_rows) {
  for (const Element& row : rows) REQUIRE_MESSAGE(fits_schema(row, dataset.schema()), printed(row));
  if (dataset.cardinality() == Dataset::unknown) return;
  const std::size_t promised =
      dataset.cardinality() == Dataset::infinite ? max_rows : dataset.cardinality();
  REQUIRE(rows.size() == std::min(promised, max_rows));
}

void check_resume(const Dataset& dataset, const std::string& position,
                  std::span<const Element> rest, std::size_t max_rows, int threads, bool rewrite) {
  Pipeline resumed = dataset.iterate({.threads = threads, .resume = position, .rewrite = rewrite});
  if (threads == 8) {
    // A position saved at once after a restore, and one row later, must be as good.
    resumed = dataset.iterate({.threads = 2, .resume = resumed.save()});
    const std::size_t skipped = std::min<std::size_t>(rest.size(), 1);
    require_equal(read_rows(resumed, skipped), rest.first(skipped));
    resumed = dataset.iterate({.threads = threads, .resume = resumed.save(), .rewrite = !rewrite});
    rest = rest.subspan(skipped);
    max_rows -= skipped;
  }
  require_equal(read_rows(resumed, max_rows), rest);
}

void check_every_position(const Dataset& dataset, const Rows& rows, const HarnessOptions& options) {
  for (std::size_t done = 0; done <= rows.size(); ++done) {
    INFO("after ", done, " rows");
    for (const bool rewrite : {true, false}) {
      INFO("saved with rewrites: ", rewrite);
      std::string position;
      {
        Pipeline run = dataset.iterate(
            {.seed = options.seed, .threads = thread_counts.at(done % 3), .rewrite = rewrite});
        require_equal(read_rows(run, done), std::span(rows).first(done));
        position = run.save();
      }
      check_resume(dataset, position, std::span(rows).subspan(done), options.max_rows - done,
                   thread_counts.at((done + 1) % 3), !rewrite);
    }
  }
  if (rows.size() == options.max_rows) return;
  INFO("after the end");
  Pipeline run = dataset.iterate({.seed = options.seed});
  read_rows(run);
  check_resume(dataset, run.save(), {}, 1, 2, true);
}

struct Outcome {
  Rows rows;
  bool failed = false;
};

Outcome read_to_injected_error(const Dataset& dataset, const HarnessOptions& options, int threads) {
  Outcome outcome;
  Pipeline run = dataset.iterate({.seed = options.seed, .threads = threads});
  try {
    for (Element row; outcome.rows.size() < options.max_rows && run.next(row);)
      outcome.rows.push_back(row);
  } catch (const DataError& error) {
    REQUIRE(error.reason() == "injected");
    outcome.failed = true;
    // Saving still means "after the last good row", so the error comes first.
    Pipeline resumed = dataset.iterate({.threads = threads, .resume = run.save()});
    REQUIRE_THROWS_AS(read_rows(resumed, 1), DataError);
  }
  return outcome;
}

void check_error_in_input(const Dataset& faulty, const Rows& clean, const HarnessOptions& options) {
  const Outcome first = read_to_injected_error(faulty, options, 1);
  REQUIRE(first.rows.size() <= clean.size());
  require_equal(first.rows,
                first.failed ? std::span(clean).first(first.rows.size()) : std::span(clean));
  const Outcome second = read_to_injected_error(faulty.prefetch(), options, 8);
  require_equal(second.rows, first.rows);
  REQUIRE(second.failed == first.failed);

  const Dataset tolerant = ignoring_errors(faulty.prefetch());
  Pipeline run = tolerant.iterate({.seed = options.seed});
  const Rows kept = read_rows(run, options.max_rows);
  if (options.ignores_extra_errors) require_equal(kept, clean);
  check_every_position(tolerant, kept, options);
}

}  // namespace

Rows check_dataset(const Dataset& dataset, const HarnessOptions& options) {
  INFO(printed(dataset));
  Rows rows;
  for (const int threads : thread_counts) {
    INFO("on ", threads, " threads");
    Pipeline run = dataset.iterate({.seed = options.seed, .threads = threads});
    const Rows found = read_rows(run, options.max_rows);
    if (threads == 1) rows = found;
    require_equal(found, rows);
  }
  Pipeline as_written = dataset.iterate({.seed = options.seed, .rewrite = false});
  require_equal(read_rows(as_written, options.max_rows), rows);
  check_promises_made(dataset, rows, options.max_rows);
  check_every_position(dataset, rows, options);

  const std::size_t good = std::min(rows.size() / 2, options.max_rows - 1);
  const Outcome outcome = read_to_injected_error(
      failing_before(dataset, static_cast<std::int64_t>(good)).prefetch(), options, 2);
  REQUIRE(outcome.failed);
  require_equal(outcome.rows, std::span(rows).first(good));
  return rows;
}

Rows check_op(const Dataset& input, const std::function<Dataset(const Dataset&)>& op,
              const HarnessOptions& options) {
  Rows rows = check_dataset(op(input), options);
  Pipeline run = input.iterate({.seed = options.seed});
  const std::int64_t input_rows = std::ssize(read_rows(run, options.max_rows));
  for (const std::int64_t number : {std::int64_t{0}, input_rows / 2, input_rows}) {
    const Dataset faulty = op(failing_before(input, number));
    INFO(printed(faulty));
    check_error_in_input(faulty, rows, options);
  }
  return rows;
}

Rows read_rows(Pipeline& run, std::size_t max_rows) {
  Rows rows;
  for (Element row; rows.size() < max_rows && run.next(row);) rows.push_back(row);
  return rows;
}

Rows read_rows(const Dataset& dataset, std::uint64_t seed) {
  Pipeline run = dataset.iterate({.seed = seed});
  return read_rows(run);
}

Integers integers(const Rows& rows, std::string_view field) {
  std::vector<std::int64_t> all;
  for (const Element& row : rows)
    std::ranges::copy(row[field].values<std::int64_t>(), std::back_inserter(all));
  return all;
}

Dataset failing_before(const Dataset& input, std::int64_t number) {
  return Dataset({.name = "failing_before",
                  .arguments = std::to_string(number),
                  .inputs = {input},
                  .schema = input.schema(),
                  .open = [input, number](const Context& context, CursorReader& from) {
                    return std::make_unique<FailingIterator>(input, number, context, from);
                  }});
}

Dataset failing_on(const Dataset& input, Integers values, std::string field) {
  const auto fail = [values = std::move(values), field = std::move(field)](Element& row) {
    if (std::ranges::count(values, row[field].item<std::int64_t>()) > 0) throw Error("bad row");
  };
  return input.map(fail, {.schema = input.schema()});
}

std::string position_after(const Dataset& dataset, std::size_t rows) {
  Pipeline run = dataset.iterate({.seed = 7});
  read_rows(run, rows);
  return run.save();
}

std::string refusal(const Dataset& dataset, const std::string& position) {
  return error_of([&] { dataset.iterate({.resume = position}); });
}

Dataset ignoring_errors(const Dataset& input) {
  return input.ignore_errors(
      {.max_errors = INT64_MAX, .on_error = [](const DataError& /*error*/) {}});
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  FAIL("no Error was thrown");
  return {};
}

std::string error_of(const Dataset& dataset) {
  return error_of([&] { read_rows(dataset); });
}

}  // namespace headrace::testing
