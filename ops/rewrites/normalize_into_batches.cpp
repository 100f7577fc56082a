// normalize and then a batch, with any transpose, rename, select and ignore_errors between. Rows
// travel and are transposed while their values are still narrow, and each float is written once,
// into its place in the batch.

#include <algorithm>
#include <numeric>

#include "lib/core/fields.hpp"
#include "lib/core/values.hpp"
#include "lib/image/rearrange.hpp"
#include "ops/batching/batch.hpp"
#include "ops/batching/parallel_batches.hpp"
#include "ops/image/normalize.hpp"
#include "ops/image/transpose.hpp"
#include "ops/rewrites/rules.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {
namespace {

/// How one field of the batch comes from the rows before the ops that the stage stands for.
struct FinishedField {
  Field field;                       // As the batching op was to get it.
  std::size_t position;              // In those rows.
  std::vector<std::size_t> order{};  // Of its axes, if it is transposed.
  std::optional<Normalizer> normalizer{};
};

struct BatchFinishing {
  std::vector<Dataset> ops;
  std::vector<FinishedField> fields;
  bool ignores_errors = false;
};

class NormalizingMaker final : public BatchMaker {
 public:
  NormalizingMaker(const std::vector<FinishedField>& fields, Names names, Stacker stacker)
      : fields_(fields), names_(std::move(names)), stacker_(std::move(stacker)) {}

  bool make(std::span<Row> rows, Element& batch) override {
    written_.resize(fields_.size());
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (!fields_[i].normalizer) continue;
      if (i < batch.size()) swap(written_[i], batch[i]);  // For its memory.
      written_[i].reset(fields_[i].field.dtype,
                        with_first(std::ssize(rows), fields_[i].field.shape));
    }
    others_.resize(rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) take_row(rows[row].element(), row);
    stacker_.stack(others_, batch);
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (fields_[i].normalizer) swap(written_[i], batch[i]);
    }
    return true;
  }

 private:
  /// The stacker gets the other fields, and an empty tensor in the place of each that is written.
  void take_row(Element& row, std::size_t index) {
    Internals::recycle(others_[index], names_, row.origin());
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      const auto& [field, position, order, normalizer] = fields_[i];
      if (!order.empty()) image::permute_axes(row[position], order, transposed_);
      Tensor& values = order.empty() ? row[position] : transposed_;
      if (normalizer) {
        normalizer->write(
            values, written_[i].bytes().data() + index * values.size() * width_of(field.dtype));
        others_[index][i].reset(field.dtype, with_first(0, without_first(field.shape)));
      } else {
        swap(others_[index][i], values);
      }
    }
  }

  const std::vector<FinishedField>& fields_;
  const Names names_;
  Stacker stacker_;
  std::vector<Tensor> written_;
  std::vector<Element> others_;
  Tensor transposed_;
};

/// How many values of a channel follow one another, once the last axis has moved.
std::size_t plane_size_of(const FinishedField& finished) {
  const Shape& shape = finished.field.shape;
  const auto moved = std::ranges::find(finished.order, shape.rank() - 1);
  if (moved == finished.order.end()) return 1;
  return std::accumulate(shape.begin() + (moved - finished.order.begin()) + 1, shape.end(),
                         std::size_t{1}, std::multiplies());
}

/// False unless no row can fail, or need padding.
bool take_over_normalizing(const Normalization& normalization, const Field& before,
                           const Stacker::Column& column, FinishedField& finished) {
  const Shape& shape = finished.field.shape;
  const auto varies = [](std::int64_t size) { return size == Shape::varies; };
  if (normalization.may_overflow(before.dtype) || shape.rank() == 0 ||
      std::ranges::any_of(shape, varies) || !std::ranges::all_of(column.padded_shape, varies)) {
    return false;
  }
  finished.normalizer.emplace(normalization, plane_size_of(finished));
  return true;
}

/// Takes over one more op, which comes before the others. False if it cannot.
bool take_over(const Dataset& op, const Stacker& stacker, BatchFinishing& finishing) {
  if (Node::of(op).details_if<IgnoreErrorsOptions>()) {
    return !std::exchange(finishing.ignores_errors, true);
  }
  if (const auto* picks = details_of_last_step<PicksFields>(op)) {
    for (FinishedField& field : finishing.fields) field.position = picks->positions[field.position];
    return true;
  }
  const Step* step = last_step(op);
  const Schema& before = step ? Node::of(op).input().schema() : op.schema();
  if (step == nullptr || !step->only_field || !before.known()) return false;
  const Field& field = before[*step->only_field];
  const auto finished = std::ranges::find(
      finishing.fields, std::size_t(&field - before.fields().data()), &FinishedField::position);
  if (finished == finishing.fields.end() || finished->normalizer) return false;

  if (const auto* transposition = std::any_cast<Transposition>(&step->details)) {
    return std::exchange(finished->order, transposition->order).empty();
  }
  const auto* normalization = std::any_cast<Normalization>(&step->details);
  return normalization &&
         take_over_normalizing(*normalization, field,
                               stacker.columns()[finished - finishing.fields.begin()], *finished);
}

/// Back to the earliest normalize() that can be reached.
std::optional<BatchFinishing> plan_finishing(const Dataset& dataset, const Stacker& stacker) {
  BatchFinishing finishing{.ops = {dataset}, .fields = {}};
  Dataset op = Node::of(dataset).input();
  if (!op.schema().known()) return {};
  for (const Field& field : op.schema().fields()) {
    finishing.fields.push_back({field, finishing.fields.size()});
  }
  std::optional<BatchFinishing> found;
  for (; take_over(op, stacker, finishing); op = Dataset(Node::of(op).input())) {
    finishing.ops.push_back(op);
    if (details_of_last_step<Normalization>(op)) found = finishing;
  }
  return found;
}

}  // namespace

std::optional<Dataset> normalize_into_batches(const Dataset& dataset) {
  const auto* batches = Node::of(dataset).details_if<MakesBatches>();
  // A source that cannot replay would lose the rows that were read ahead.
  if (batches == nullptr || !properties_of(dataset).unreplayable_op.empty()) return {};
  const std::optional<BatchFinishing> finishing = plan_finishing(dataset, batches->stacker);
  if (!finishing) return {};

  const auto fields = std::make_shared<const std::vector<FinishedField>>(finishing->fields);
  const auto make_maker = [fields, names = names_of(Node::of(dataset).input().schema()), batches] {
    return std::make_unique<NormalizingMaker>(*fields, names, batches->stacker);
  };
  return make_stage(finishing->ops, 0, [make_maker](std::vector<Scope> scopes, CursorReader& from) {
    const std::int64_t max_bytes = copying_budget(scopes.front());
    return open_parallel_batches(std::move(scopes), make_maker, from, max_bytes);
  });
}

}  // namespace headrace
