#include <deque>

#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "ops/engine/read_ahead.hpp"
#include "ops/rows/step.hpp"

namespace headrace {
namespace {

/// The scopes of a run of steps, first step first.
using Scopes = std::vector<Scope>;

class FusedSteps final : public Transform {
 public:
  explicit FusedSteps(const Scopes& scopes) : lane_(scopes.front().run->monitor) {
    for (const Scope& scope : scopes) {
      Link& link = links_.emplace_back(scope);
      // The last step's rows are counted by whoever reads them.
      if (scope.has_own_stage && &scope != &scopes.back())
        link.meter.emplace(scope.run->monitor, *scope.stage);
    }
  }

  void apply(std::int64_t number, Element& row, Element& result) override {
    const Origin origin = row.origin();
    if (!links_.front().step.convert) swap(row, result);
    for (Link& link : links_) {
      const Lane::Visit visit(lane_, link.stage);
      Random random = link.step.random ? link.random.child(number) : link.random;
      try {
        link.step.convert ? link.step.convert(row, result) : link.step.change(result, random);
      } catch (...) {
        if (link.meter) ++link.stage->errors;
        blame_row(link.step.name, origin);
      }
      Internals::origin(result) = origin;
      if (link.meter) link.meter->count(result);
    }
  }

 private:
  struct Link {
    explicit Link(const Scope& scope)
        : step(*scope.node->abilities.step),
          stage(scope.stage),
          random(step.random ? scope.random() : Random(0)) {}

    const Step& step;
    Stage* stage;
    Random random;
    std::optional<Meter> meter;
  };

  Lane lane_;
  std::deque<Link> links_;
};

const Node* fusable_input(const Node& node) {
  const Step& step = *node.abilities.step;
  const Node& input = Node::of(node.op.inputs.front());
  const Step* before = input.abilities.step.get();
  const bool fuses =
      before && !step.convert && before->max_parallel_calls == 0 && step.max_parallel_calls == 0;
  return fuses ? &input : nullptr;
}

/// Opens the last step of a run, and with it all the others.
std::unique_ptr<Iterator> open_steps(const Context& context, CursorReader& from) {
  Scopes scopes{Scope::of(context)};
  while (const Node* input = fusable_input(*scopes.back().node))
    scopes.push_back(scopes.back().enter(*input));
  std::ranges::reverse(scopes);

  const Scope& first = scopes.front();
  const int max_threads = first.node->abilities.step->max_parallel_calls;
  const int threads = first.run->executor.threads();
  for (const Scope& scope : scopes)
    scope.stage->most_threads = max_threads > 0 ? std::min(max_threads, threads) : threads;
  ReadAheadOptions options{
      .make_transform = [scopes] { return std::make_unique<FusedSteps>(scopes); },
      .max_threads = max_threads};
  return std::make_unique<ReadAhead>(first.node->op.inputs.front(), std::move(options), first,
                                     from);
}

Schema infer_schema(const Schema& input, const std::string& name, const FieldStep& step) {
  if (!input.known()) return {};
  std::vector<Field> fields = input.fields();
  Field& field = fields[&input[name] - input.fields().data()];
  step.infer(field.dtype, field.shape);
  return Schema(std::move(fields));
}

}  // namespace

Dataset add_step(const Dataset& input, Step step) {
  Op op{.name = step.name,
        .arguments = step.arguments,
        .inputs = {input},
        .schema = step.schema,
        .cardinality = input.cardinality(),
        .random = step.random,
        .open = open_steps};
  return Node::make(std::move(op), {.step = std::make_shared<const Step>(std::move(step)),
                                    .keeps_ranks_in_step = true});
}

Dataset add_field_step(const Dataset& input, std::string_view field, FieldStep step) {
  step.infer = [infer = std::move(step.infer), name = in_quotes(field)](DType& dtype,
                                                                        Shape& shape) {
    try {
      infer(dtype, shape);
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", name, error.reason()));
    }
  };
  auto change = [step, name = std::string(field)](Element& row, Random& random) {
    Tensor& tensor = row[name];
    DType dtype = tensor.dtype();
    Shape shape = tensor.shape();
    step.infer(dtype, shape);
    thread_local Tensor result;
    step.apply(tensor, result, random);
    swap(tensor, result);
  };
  return add_step(
      input,
      {.name = step.name,
       .arguments = fmt::format("{}{}{}", in_quotes(field), step.arguments.empty() ? "" : ", ",
                                step.arguments),
       .schema =
           as_op(step.name, [&] { return infer_schema(input.schema(), std::string(field), step); }),
       .random = step.random,
       .change = std::move(change),
       .details = step.details});
}

}  // namespace headrace
