// Every rank mixes and deals references, which say "row i of dataset k" and cost nothing to make.
// It then fetches the rows of those that it was dealt.

#include "ops/ranks/deal_mixture.hpp"

#include <algorithm>
#include <headrace/sources.hpp>
#include <numeric>

#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "lib/threads/lazy.hpp"
#include "ops/engine/parallel_rows.hpp"
#include "ops/engine/random_access.hpp"
#include "ops/engine/row_input.hpp"
#include "ops/ranks/rounds.hpp"

namespace headrace {
namespace {

struct ReferenceSource final : RowSource {
  void make(const Row& row, Element& out) const override {
    Internals::recycle(out, names);
    out[0].reset<std::int64_t>({})[0] = row.offset();
    out[1].reset<std::int64_t>({})[0] = row.index();
  }

  const Names names = make_names({"dataset", "index"});
};

class ReferenceIterator final : public RowIterator {
 public:
  ReferenceIterator(std::int64_t dataset, const Scope& scope, CursorReader& from)
      : dataset_(dataset) {
    std::shared_ptr<const RandomAccess>& rows = scope.referents->at(dataset);
    rows = open_random_access(scope.node->input(), scope);
    count_ = rows->count();
    index_ = from.read(count_);
    if (count_ >= largest_count) scope.upstream->note_endless_input();
  }

  std::size_t read(std::span<Row> out) override {
    if (index_ == count_) return 0;
    out.front().refer(lasting<ReferenceSource>(), {}, index_++, dataset_);
    out.front().bytes().clear();
    return 1;
  }

  void save(Cursor& to) const override { to.write(index_); }

 private:
  std::int64_t dataset_;
  std::int64_t count_ = 0;
  std::int64_t index_ = 0;
};

Dataset references_to(const Dataset& rows, std::int64_t dataset) {
  return Node::make({.name = "references",
                     .inputs = {rows},
                     .schema = {{"dataset", DType::int64}, {"index", DType::int64}},
                     .cardinality = rows.cardinality(),
                     .traits = {.needs_whole_input = true, .hides_inputs = true},
                     .open = opens<ReferenceIterator>(dataset)});
}

class Fetcher final : public Transform {
 public:
  explicit Fetcher(std::shared_ptr<const Referents> referents) : referents_(std::move(referents)) {}

  void prepare(std::span<Row> references) override {
    std::vector<std::int64_t> numbers(references.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    const auto locate = [&](std::int64_t number) {
      const Element& reference = references[number].element();
      return IndexInPart{reference[0].item<std::int64_t>(), reference[1].item<std::int64_t>()};
    };
    fetched_.resize(references.size());
    read_from_parts(numbers, fetched_, locate,
                    [this](std::int64_t part) { return (*referents_)[part]; });
    next_ = 0;
  }

  void apply(std::int64_t /*number*/, Row& reference, Element& result) override {
    Row& row = fetched_[next_++];
    if (!reference.element().contains(padding_field)) return row.move_to(result);
    row.move_to(unmarked_);
    as_op(shard_op, [&] { mark_.add(unmarked_, result) = reference.element()[padding_field]; });
  }

 private:
  std::shared_ptr<const Referents> referents_;
  std::vector<Row> fetched_;
  std::size_t next_ = 0;
  Element unmarked_;
  ExtraField mark_{padding_field, ExtraField::last};
};

std::unique_ptr<Iterator> open_fetching(std::size_t datasets, Scope scope, CursorReader& from) {
  const auto referents = std::make_shared<Referents>(datasets);
  scope.referents = referents.get();
  scope.stage->most_threads = scope.run->executor.threads();
  return open_parallel_rows(
      scope.node->input(),
      {.max_threads = 0,
       .jobs_a_producer = 1,
       .job_bytes = std::int64_t{4} << 20,
       .job_seconds = 5e-3,
       .is_fetching = true},
      [referents] { return std::make_unique<Fetcher>(referents); }, scope, from);
}

Schema with_fields_after_references(const Schema& rows, const Schema& references) {
  if (!rows.known()) return {};
  std::vector<Field> fields = rows.fields();
  fields.insert(fields.end(), references.fields().begin() + 2, references.fields().end());
  return Schema(std::move(fields));
}

}  // namespace

std::optional<Dataset> deal_mixture(const Dataset& dataset,
                                    const std::function<Dataset(const Dataset&)>& shard) {
  const Node& mixture = Node::of(dataset);
  const auto* options = mixture.details_if<SampleOptions>();
  const auto can_be_fetched = [](const Dataset& input) {
    const Node& node = Node::of(input);
    return node.sequential_op.empty() && node.properties.has_shuffled_steps;
  };
  if (options == nullptr || !std::ranges::all_of(mixture.inputs, can_be_fetched)) return {};
  if (!options->weight_by.empty()) return {};  // Its choices depend on what is in the rows.

  std::vector<Dataset> references;
  references.reserve(mixture.inputs.size());
  for (const Dataset& input : mixture.inputs) {
    references.push_back(references_to(input, std::ssize(references)));
  }
  const Dataset dealt = shard(sample_from_datasets(references, *options));
  const auto schema = [&] { return with_fields_after_references(mixture.schema, dealt.schema()); };
  return Node::make({.name = "fetch",
                     .inputs = {dealt},
                     .schema = as_op(shard_op, schema),
                     .cardinality = dealt.cardinality(),
                     .traits = {.is_stateless = true,
                                .can_fail = true,
                                .errors_keep_places = true,
                                .max_threads = 0,
                                .can_go_on = true,
                                .keeps_ranks_in_step = true},
                     .open = std::bind_front(open_fetching, references.size())});
}

}  // namespace headrace
