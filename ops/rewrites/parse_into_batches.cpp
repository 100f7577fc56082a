// A parser and then a batch, with any rename, select and ignore_errors between: each thread parses
// records straight into their places in a batch. A feature that select drops is only checked.

#include <numeric>

#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "ops/batching/batch.hpp"
#include "ops/batching/parallel_batches.hpp"
#include "ops/rewrites/rules.hpp"
#include "ops/rows/add_step.hpp"
#include "ops/rows/parse_example.hpp"
#include "record/example/batch_parser.hpp"

namespace headrace {
namespace {

struct BatchParsing {
  std::string op;
  ParsesRecords records;
  std::vector<std::size_t> picked;  // The parser's position of each field that is batched.
  Names names;                      // Of those fields.
  Stacker stacker;
};

class ParsingMaker final : public BatchMaker {
 public:
  explicit ParsingMaker(const BatchParsing& parsing)
      : parsing_(parsing),
        parser_(*parsing.records.parser),
        stacker_(parsing.stacker),
        batch_parser_(parser_, stacker_, parsing.picked) {}

  bool make(std::span<Row> rows, Element& batch) override {
    find_records(rows);
    if (!batch_parser_.parse(records_, batch) && !parse_through_rows(rows, batch)) return false;
    Internals::origin(batch) = rows.front().origin();
    std::vector<Origin>& origins = Internals::row_origins(batch);
    origins.resize(batch.origin().file.empty() ? 0 : rows.size());
    for (std::size_t i = 0; i < origins.size(); ++i) origins[i] = rows[i].origin();
    AbsenceWatch& watch = *parsing_.records.watch;
    for (std::size_t i = 0; i < records_.size() && !watch.is_over(); ++i) watch.see(records_[i]);
    return true;
  }

  void check(Row& row) override {
    for_row(parsing_.op, row.origin(), [&] { parser_.parse(record_in(row), parsed_); });
  }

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

  /// For records in an unusual encoding, and for what the stacker must refuse.
  bool parse_through_rows(std::span<const Row> rows, Element& batch) {
    elements_.resize(records_.size());
    for (std::size_t i = 0; i < records_.size(); ++i) {
      try {
        parser_.parse(records_[i], parsed_);
      } catch (const Error&) {
        return false;
      }
      Internals::recycle(elements_[i], parsing_.names, rows[i].origin());
      for (std::size_t field = 0; field < parsing_.picked.size(); ++field) {
        swap(elements_[i][field], parsed_[parsing_.picked[field]]);
      }
    }
    stacker_.stack(elements_, batch);
    return true;
  }

  const BatchParsing& parsing_;
  const ExampleParser& parser_;
  Stacker stacker_;
  BatchParser batch_parser_;
  std::vector<std::string_view> records_;
  Element parsed_;
  std::vector<Element> elements_;
};

}  // namespace

std::optional<Dataset> parse_into_batches(const Dataset& dataset) {
  const auto* batches = Node::of(dataset).details_if<MakesBatches>();
  // A source that cannot replay may wait for each row, and a bad record must not wait with it.
  if (batches == nullptr || !properties_of(dataset).unreplayable_op.empty()) return {};

  std::vector<Dataset> ops{dataset, Node::of(dataset).input()};
  const Schema& rows = ops.back().schema();
  std::vector<std::size_t> picked(rows.fields().size());
  std::iota(picked.begin(), picked.end(), 0);
  for (bool ignores = false;; ops.push_back(Node::of(ops.back()).input())) {
    if (const auto* picks = details_of_last_step<PicksFields>(ops.back())) {
      for (std::size_t& position : picked) position = picks->positions[position];
    } else if (!Node::of(ops.back()).details_if<IgnoreErrorsOptions>() ||
               std::exchange(ignores, true)) {
      break;
    }
  }
  const auto* records = details_of_last_step<ParsesRecords>(ops.back());
  if (records == nullptr) return {};

  const auto parsing = std::make_shared<const BatchParsing>(BatchParsing{
      Node::of(ops.back()).name, *records, std::move(picked), names_of(rows), batches->stacker});
  return make_stage(std::move(ops), 0, [parsing](std::vector<Scope> scopes, CursorReader& from) {
    const auto make_maker = [parsing] { return std::make_unique<ParsingMaker>(*parsing); };
    return open_parallel_batches(std::move(scopes), make_maker, from);
  });
}

}  // namespace headrace
