#include "ops/batching/parsed_packs.hpp"

#include <algorithm>

#include "lib/base/checks.hpp"
#include "ops/batching/record_pack.hpp"
#include "ops/engine/cursors.hpp"
#include "ops/engine/read_ahead.hpp"
#include "ops/rows/step.hpp"
#include "record/example/batch_parser.hpp"

namespace headrace {
namespace {

/// A pack that has been parsed carries its batch's tensors after its own.
void swap_with_carried(Element& batch, Element& pack) {
  std::ranges::swap_ranges(Internals::tensors(batch),
                           Internals::tensors(pack).subspan(pack_fields));
}

Names numbered_fields(std::size_t count) {
  std::vector<std::string> names;
  while (names.size() < count) names.push_back(std::to_string(names.size()));
  return make_names(std::move(names));
}

class ParsePack final : public Transform {
 public:
  ParsePack(const ExampleParser& parser, Stacker stacker, std::int64_t size, const Scope& scope)
      : lane_(scope.run->monitor),
        stage_(scope.stage),
        parser_(parser),
        stacker_(std::move(stacker)),
        batch_parser_(parser, stacker_),
        size_(size),
        names_(numbered_fields(pack_fields + stacker_.batch_names()->size())) {
    Internals::recycle(batch_, stacker_.batch_names());
  }

  void apply(std::int64_t /*number*/, Element& pack, Element& result) override {
    const Lane::Visit visit(lane_, stage_);
    unpack_records(pack, records_);
    Internals::recycle(result, names_, pack.origin());
    swap_with_carried(batch_, result);
    const bool is_parsed = std::ssize(records_) == size_ &&
                           (batch_parser_.parse(records_, batch_) || parse_through_rows());
    swap_with_carried(batch_, result);
    if (!is_parsed) Internals::recycle(result, Internals::names(pack), pack.origin());
    std::ranges::swap_ranges(Internals::tensors(pack), Internals::tensors(result));
    Internals::row_origins(result).swap(Internals::row_origins(pack));
  }

 private:
  bool parse_through_rows() {
    rows_.resize(records_.size());
    try {
      for (std::size_t i = 0; i < rows_.size(); ++i) parser_.parse(records_[i], rows_[i]);
      stacker_.stack(rows_, batch_);
      return true;
    } catch (const Error&) {
      return false;  // The consumer meets it again, in its place among the rows.
    }
  }

  Lane lane_;
  Stage* stage_;
  const ExampleParser& parser_;
  Stacker stacker_;
  BatchParser batch_parser_;
  std::int64_t size_;
  Names names_;
  std::vector<std::string_view> records_;
  std::vector<Element> rows_;
  Element batch_;
};

}  // namespace

std::optional<ParsedPacks::Plan> ParsedPacks::plan(const Dataset& input, const Stacker& stacker,
                                                   std::int64_t size) {
  const auto* step = details_of_last_step<ParsesRecords>(input);
  // A source that cannot replay may wait for each row, and a bad record must not wait with it.
  if (step == nullptr || !Node::of(input).obstacle.empty()) return {};

  const Dataset packs = pack_records(Node::of(input).op.inputs.front(), size);
  auto open = [packs, parser = step->parser, stacker, size](const Context& context,
                                                            CursorReader& from) {
    const Scope& scope = Scope::of(context);
    scope.stage->most_threads = scope.run->executor.threads();
    const auto make_parser = [&] {
      return std::make_unique<ParsePack>(*parser, stacker, size, scope);
    };
    const ReadAheadOptions options{.make_transform = make_parser, .may_deepen = false};
    return std::make_unique<ReadAhead>(packs, options, scope, from);
  };
  return Plan{.parsed = input,
              .packs = Node::make({.name = "parse_packs", .inputs = {packs}, .open = open},
                                  {.is_hidden = true}),
              .parser = step->parser,
              .batch_names = stacker.batch_names()};
}

ParsedPacks::ParsedPacks(const Plan& plan, const Context& context, CursorReader& from)
    : plan_(plan),
      scope_(Scope::of(context).enter(Node::of(plan.parsed))),
      next_row_(from.read()),
      input_(plan.packs, 1, scope_, from) {
  if (scope_.has_own_stage) meter_.emplace(scope_.run->monitor, *scope_.stage);
  input_.replay([this](std::int64_t /*number*/, Element& pack) {
    if (!records_.empty()) throw_position_misfit();  // Only one is ever held.
    swap(pack_, pack);
    begin_pack();
  });
  if (next_row_ > 0 && next_row_ >= records_.size()) throw_position_misfit();
}

bool ParsedPacks::next_batch(Element& out) {
  if (!find_pack() || next_row_ > 0 || pack_.size() == pack_fields) return false;
  Internals::recycle(out, plan_.batch_names, pack_.origin());
  swap_with_carried(out, pack_);
  if (!pack_.origin().file.empty()) Internals::row_origins(out).swap(Internals::row_origins(pack_));
  if (meter_) meter_->count(out, std::ssize(records_));
  advance(records_.size());
  return true;
}

bool ParsedPacks::next(Element& out) {
  if (!find_pack()) return false;
  const Lane::Visit visit(*scope_.lane, scope_.stage);
  const std::string_view record = records_[next_row_];
  const Origin& origin = Internals::origin_of_row(pack_, next_row_);
  advance(1);
  try {
    plan_.parser->parse(record, out);
  } catch (...) {
    if (meter_) ++scope_.stage->errors;
    blame_row(scope_.node->op.name, origin);
  }
  Internals::origin(out) = origin;
  if (meter_) meter_->count(out);
  return true;
}

void ParsedPacks::save(Cursor& to) const {
  to.write(static_cast<std::int64_t>(next_row_));
  input_.save(to);
}

bool ParsedPacks::find_pack() {
  if (!records_.empty()) return true;
  try {
    if (!input_.next(pack_)) return false;
  } catch (const DataError&) {
    if (meter_) ++scope_.stage->errors;
    throw;
  }
  begin_pack();
  return true;
}

void ParsedPacks::begin_pack() {
  input_.hold(input_.rows_read() - 1);
  unpack_records(pack_, records_);
}

void ParsedPacks::advance(std::size_t rows) {
  next_row_ += rows;
  if (next_row_ < records_.size()) return;
  input_.release(input_.rows_read() - 1);
  next_row_ = 0;
  records_.clear();
}

}  // namespace headrace
