// Interprets the pipelines of ops.json, and compares with what tf.data gave for them.

#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "tests/support/files.hpp"
#include "tests/support/harness.hpp"

namespace headrace::testing {
namespace {

using Json = nlohmann::json;

Tensor json_tensor(const Json& json) {
  const Shape shape(json["shape"].get<Integers>());
  if (json["dtype"] == "int64") return {json["values"].get<Integers>(), shape};
  if (json["dtype"] == "float32") return {json["values"].get<std::vector<float>>(), shape};
  return {json["values"].get<std::vector<std::string>>(), shape};
}

/// A window is a dataset there, and a stacked tensor here.
Tensor json_component(const Json& json) {
  if (!json.contains("dataset")) return json_tensor(json);
  Integers values;
  for (const Json& row : json["dataset"]) values.push_back(json_tensor(row).item<std::int64_t>());
  return Tensor(values);
}

Element json_element(const Json& json) {
  Element element;
  if (json.contains("fields")) {
    for (const auto& [name, tensor] : json["fields"].items())
      element.set(name, json_tensor(tensor));
  } else {
    for (const Json& part : json.is_array() ? json : Json::array({json}))
      element.set(std::to_string(element.size()), json_component(part));
  }
  return element;
}

Dataset apply_map(const Dataset& input, const std::string& fn) {
  const auto make = [fn](std::int64_t x) -> Element {
    const Tensor fill{Integers(x, x)};
    if (fn == "fill_matrix") return Element::tuple(Tensor(Integers(x * (6 - x), x), {x, 6 - x}));
    if (fn == "fill_string") return Element::tuple(Tensor(std::vector(x, std::to_string(x))));
    if (fn == "fill_float")
      return Element::tuple(Tensor(std::vector(x, static_cast<float>(x) / 2)));
    if (fn == "fill_and_self") return Element::tuple(fill, x);
    if (fn == "fill") return Element::tuple(fill);
    Integers count(x + 1);
    std::iota(count.begin(), count.end(), 0);
    return {{"count", Tensor(count)}, {"fill", fill}};
  };
  // TensorFlow traces the function to learn this.
  std::vector<Field> fields = from_tensors(make(1)).schema().fields();
  for (Field& field : fields) {
    for (std::size_t axis = 0; axis < field.shape.rank(); ++axis) field.shape[axis] = Shape::varies;
  }
  return input.map([make](const Element& row) { return make(row[0].item<std::int64_t>()); },
                   {.schema = Schema(fields)});
}

std::function<Dataset(const Element&)> expander(const std::string& fn) {
  return [fn](const Element& row) {
    if (fn == "slices") return from_tensor_slices(row);
    if (fn == "stack_window") return from_tensors(row);
    if (fn == "repeat_forever") return from_tensors(row).repeat();
    const std::int64_t x = row[0].item<std::int64_t>();
    return range(100 * x, 101 * x);
  };
}

PaddedBatchOptions json_padding(const Json& step, const Schema& schema) {
  PaddedBatchOptions options{.drop_remainder = step.value("drop_remainder", false),
                             .add_lengths = false};
  for (std::size_t i = 0; i < schema.fields().size(); ++i) {
    const auto part = [&](const char* key) {
      return step[key].is_array() ? step[key][i] : step[key];
    };
    const std::string& name = schema.fields()[i].name;
    if (step.contains("padding_values"))
      options.padding_values[name] = json_tensor(part("padding_values"));
    if (!step.contains("padded_shapes")) continue;
    const Json shape = part("padded_shapes");
    Integers sizes;
    for (const Json& size : shape["dims"])
      sizes.push_back(size.is_null() ? Shape::varies : size.get<std::int64_t>());
    options.padded_shapes[name] = Shape(sizes);
  }
  return options;
}

Dataset apply_batching(const Dataset& input, const std::string& op, const Json& step) {
  const bool drop = step.value("drop_remainder", false);
  if (op == "batch") return input.batch(step["batch_size"], {.drop_remainder = drop});
  if (op == "padded_batch")
    return input.padded_batch(step["batch_size"], json_padding(step, input.schema()));
  if (op == "unbatch") return input.unbatch();
  if (op == "window") {
    return input.window(step["size"], {.shift = step["shift"].get<std::int64_t>(),
                                       .stride = step["stride"],
                                       .drop_remainder = drop});
  }
  if (op == "group_by_window") {
    const auto key = [modulus = step["key_modulus"].get<std::int64_t>()](const Element& row) {
      return row[0].item<std::int64_t>() % modulus;
    };
    const auto reduce = [size = step["batch_size"].get<std::int64_t>()](
                            std::int64_t, const Dataset& rows) { return rows.batch(size); };
    return input.group_by_window(key, reduce, step["window_size"]);
  }
  REQUIRE(op == "bucket_by_sequence_length");
  return input.bucket_by_sequence_length(
      "0", step["bucket_boundaries"], step["bucket_batch_sizes"],
      {.padding_values = json_padding(step, input.schema()).padding_values,
       .drop_remainder = drop,
       .add_lengths = false,
       .pad_to_bucket_boundary = step.value("pad_to_bucket_boundary", false)});
}

Dataset build_pipeline(const Json& steps);

Dataset apply_step(const Dataset& input, const Json& step) {
  const std::string op = step["op"];
  if (op == "range") return range(step["start"], step["stop"], step["step"]);
  if (op == "from_tensor_slices") return from_tensor_slices(json_element(step["tensors"]));
  if (op == "zip")
    return zip({build_pipeline(step["inputs"][0]), build_pipeline(step["inputs"][1])});
  if (op == "concatenate") return input.concatenate(build_pipeline(step["other"]));
  if (op == "map") return apply_map(input, step["fn"]);
  if (op == "repeat") return input.repeat(step["count"]);
  if (op == "take") return input.take(step["count"]);
  if (op == "skip") return input.skip(step["count"]);
  if (op == "shard") return input.shard(step["num_shards"], step["index"]);
  if (op == "enumerate")
    return input.enumerate(step["start"]).rename("0", "1").rename("index", "0");
  if (op == "flat_map") return input.flat_map(expander(step["fn"]));
  if (op == "interleave")
    return input.interleave(expander(step["fn"]), step["cycle_length"],
                            {.block_length = step["block_length"]});
  return apply_batching(input, op, step);
}

Dataset build_pipeline(const Json& steps) {
  Dataset dataset = range(0);
  for (const Json& step : steps) dataset = apply_step(dataset, step);
  return dataset;
}

/// Our deliberate differences, as changes to TensorFlow's answers. docs/porting.md gives the
/// reasons.
const std::map<std::string, Json>& differences() {
  static const std::map<std::string, Json> changes{
      {"repeat_empty_forever", Json::parse(R"({"error": {"stage": "iterate"}})")},
      {"repeat_unknown_empty_forever", Json::parse(R"({"error": {"stage": "iterate"}})")},
      {"group_by_window_size_zero", Json::parse(R"({"error": {"stage": "build"}})")},
  };
  return changes;
}

void check_case(const Json& expected) {
  const std::string failing_stage = expected["error"].is_null() ? "" : expected["error"]["stage"];
  if (failing_stage == "build") {
    CHECK_THROWS_AS(build_pipeline(expected["pipeline"]), Error);
    return;
  }
  const Dataset dataset = build_pipeline(expected["pipeline"]);
  const std::map<std::int64_t, Json> words{{Dataset::infinite, "infinite"},
                                           {Dataset::unknown, "unknown"}};
  CHECK((dataset.cardinality() < 0 ? words.at(dataset.cardinality())
                                   : Json(dataset.cardinality())) == expected["cardinality"]);

  Rows outputs;
  for (const Json& output : expected["outputs"]) outputs.push_back(json_element(output));
  if (failing_stage.empty()) {
    CHECK(check_dataset(dataset, {.max_rows = 50}) == outputs);
    return;
  }
  Pipeline run = dataset.iterate();
  CHECK(read_rows(run, outputs.size()) == outputs);
  CHECK_THROWS_AS(read_rows(run, 1), Error);
}

TEST_CASE("ops agree with tf.data" * needs_outside_data()) {
  const Json cases = read_json(outside("conformance/ops.json"))["cases"];
  REQUIRE(cases.size() >= 95);
  for (Json expected : cases) {
    const std::string name = expected["name"];
    INFO(name);
    if (differences().contains(name)) expected.update(differences().at(name));
    check_case(expected);
  }
}

}  // namespace
}  // namespace headrace::testing
