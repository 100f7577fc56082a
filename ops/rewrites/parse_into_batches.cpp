// A parser and then a batch: each thread parses records straight into their places in a batch. Some
// ops may lie between. A feature that select drops is only checked, and cast, lookup, hash_bucket
// and truncate work on whole columns of the batch.

#include <numeric>
#include <unordered_map>

#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "lib/core/ragged_batch.hpp"
#include "ops/batching/batch.hpp"
#include "ops/batching/parallel_batches.hpp"
#include "ops/rewrites/rules.hpp"
#include "ops/rows/add_step.hpp"
#include "ops/rows/parse_example.hpp"
#include "record/example/batch_parser.hpp"

namespace headrace {
namespace {

/// What a step does to one field, as it is done to that field of a batch.
struct ColumnChange {
  std::size_t column;
  const ChangesValues* values;  // Or else it cuts lists.
  std::int64_t length;
};

struct BatchParsing {
  std::vector<Dataset> ops;  // From the batching back to the parser.
  const Stacker& stacker;
  std::vector<std::size_t>
      picked{};  // The position in the earliest op of each field that is batched.
  std::vector<const Step*> steps{};  // Between the two, last first, as are the changes.
  std::vector<ColumnChange> changes{};
  bool ignores_errors = false;
  bool has_failing_step = false;
};

class ParsingMaker final : public BatchMaker {
 public:
  explicit ParsingMaker(const BatchParsing& parsing)
      : parsing_(parsing),
        source_(*details_of_last_step<ParsesRecords>(parsing.ops.back())),
        parser_(*source_.parser),
        stacker_(parsing.stacker),
        batch_parser_(parser_, stacker_, parsing.picked),
        spares_(parsing.changes.size()),
        stages_(parsing.steps.size() + 1) {}

  bool make(std::span<Row> rows, Element& batch) override {
    find_records(rows);
    const bool is_made = batch_parser_.parse(records_, batch) && change_columns(batch);
    if (!is_made && !parse_through_rows(rows, batch)) return false;
    Internals::origin(batch) = rows.front().origin();
    std::vector<Origin>& origins = Internals::row_origins(batch);
    origins.resize(batch.origin().file.empty() ? 0 : rows.size());
    for (std::size_t i = 0; i < origins.size(); ++i) origins[i] = rows[i].origin();
    AbsenceWatch& watch = *source_.watch;
    for (std::size_t i = 0; i < records_.size() && !watch.is_over(); ++i) watch.see(records_[i]);
    return true;
  }

  void check(Row& row) override { parse_row(row); }

 private:
  static std::string_view record_in(Row& row) {
    const bool is_bytes = row.source() != nullptr && row.source()->is_static;
    return is_bytes ? row.bytes().view() : row.element()[0].item<std::string>();
  }

  /// After a shuffle they lie anywhere in memory, so all are asked for before the first is read.
  void find_records(std::span<Row> rows) {
    constexpr std::size_t most_prefetched = 512;
    records_.resize(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::string_view record = records_[i] = record_in(rows[i]);
      for (std::size_t at = 0; at < std::min(record.size(), most_prefetched); at += 64) {
        __builtin_prefetch(&record[at]);
      }
    }
  }

  bool change_columns(Element& batch) try {
    for (std::size_t i = parsing_.changes.size(); i-- > 0;) {
      const auto& [column, values, length] = parsing_.changes[i];
      if (values == nullptr) {
        truncate_rows(batch[column], batch[*stacker_.columns()[column].extent], length, spares_[i]);
      } else {
        values->apply(batch[column], spares_[i], no_draws_);
        swap(batch[column], spares_[i]);
      }
    }
    return true;
  } catch (const Error&) {
    return false;
  }

  /// As the ops would one by one. Throws the row's DataError.
  Element& parse_row(Row& row) {
    Element* current = &stages_.back();
    for_row(Node::of(parsing_.ops.back()).name, row.origin(),
            [&] { parser_.parse(record_in(row), *current); });
    for (std::size_t i = parsing_.steps.size(); i-- > 0;) {
      const Step& step = *parsing_.steps[i];
      for_row(step.name, row.origin(), [&] {
        step.convert ? step.convert(*current, stages_[i]) : step.change(*current, no_draws_);
      });
      if (step.convert) current = &stages_[i];
    }
    Internals::origin(*current) = row.origin();
    return *current;
  }

  /// For records in an unusual encoding, and for what the stacker must refuse.
  bool parse_through_rows(std::span<Row> rows, Element& batch) {
    elements_.resize(rows.size());
    try {
      for (std::size_t i = 0; i < rows.size(); ++i) swap(elements_[i], parse_row(rows[i]));
    } catch (const DataError&) {
      return false;
    }
    stacker_.stack(elements_, batch);
    return true;
  }

  const BatchParsing& parsing_;
  const ParsesRecords& source_;
  const ExampleParser& parser_;
  Stacker stacker_;
  BatchParser batch_parser_;
  std::vector<std::string_view> records_;
  std::vector<Tensor> spares_;   // One for each change.
  std::vector<Element> stages_;  // The result of each step that converts, and then the parser's.
  std::vector<Element> elements_;
  Random no_draws_{0};
};

/// False unless each of these fields is batched in a way that the change can follow.
bool take_over_changes(std::span<const std::size_t> positions, ColumnChange change,
                       BatchParsing& parsing) {
  std::unordered_map<std::size_t, std::size_t> column_at;
  for (std::size_t i = 0; i < parsing.picked.size(); ++i) column_at[parsing.picked[i]] = i;
  return std::ranges::all_of(positions, [&](std::size_t position) {
    const auto found = column_at.find(position);
    if (found == column_at.end()) return false;
    change.column = found->second;
    parsing.changes.push_back(change);
    const Stacker::Column& plan = parsing.stacker.columns()[change.column];
    if (change.values == nullptr) return parsing.stacker.is_ragged() && plan.extent.has_value();
    return !parsing.stacker.pads() || plan.field.shape.rank() == 0;
  });
}

/// Takes over one more op, which comes before the others. False if it cannot.
bool take_over_before_batch(const Dataset& op, BatchParsing& parsing) {
  if (Node::of(op).details_if<IgnoreErrorsOptions>()) {
    // It must not skip the errors of a later op.
    return !std::exchange(parsing.ignores_errors, true) && !parsing.has_failing_step;
  }
  parsing.steps.push_back(last_step(op));
  if (const auto* picks = details_of_last_step<PicksFields>(op)) {
    for (std::size_t& position : parsing.picked) position = picks->positions[position];
    return true;
  }
  if (const auto* values = details_of_last_step<ChangesValues>(op)) {
    parsing.has_failing_step |= values->may_fail;
    return take_over_changes(values->positions, {0, values, 0}, parsing);
  }
  const auto* cuts = details_of_last_step<CutsLists>(op);
  return cuts != nullptr && take_over_changes(cuts->positions, {0, nullptr, cuts->length}, parsing);
}

}  // namespace

std::optional<Dataset> parse_into_batches(const Dataset& dataset) {
  const auto* batches = Node::of(dataset).details_if<MakesBatches>();
  // A source that cannot replay may wait for each row, and a bad record must not wait with it.
  if (batches == nullptr || !properties_of(dataset).unreplayable_op.empty()) return {};

  const auto parsing = std::make_shared<BatchParsing>(
      BatchParsing{.ops = {dataset, Node::of(dataset).input()}, .stacker = batches->stacker});
  std::vector<Dataset>& ops = parsing->ops;
  parsing->picked.resize(ops.back().schema().fields().size());
  std::iota(parsing->picked.begin(), parsing->picked.end(), 0);
  while (details_of_last_step<ParsesRecords>(ops.back()) == nullptr) {
    if (!take_over_before_batch(ops.back(), *parsing)) return {};
    ops.push_back(Node::of(ops.back()).input());
  }
  return make_stage(ops, 0, [parsing](std::vector<Scope> scopes, CursorReader& from) {
    const auto make_maker = [parsing] { return std::make_unique<ParsingMaker>(*parsing); };
    return open_parallel_batches(std::move(scopes), make_maker, from);
  });
}

}  // namespace headrace
