#include <headrace/error.hpp>
#include <headrace/record.hpp>

#include "lib/base/text.hpp"
#include "lib/core/internals.hpp"
#include "lib/core/values.hpp"
#include "record/example/encoder.hpp"
#include "record/example/message.hpp"
#include "record/framing/frame.hpp"

namespace headrace {
namespace {

void check_feature_values(std::string_view name, const Tensor& values) {
  if (values.size() > max_record_size) {
    throw Error("Example", fmt::format("the feature {} is too large to store.", in_quotes(name)));
  }
  check_can_store(name, values);
}

DType stored_type(const Tensor& values) {
  if (values.dtype() == DType::string) return DType::string;
  return is_floating(values.dtype()) ? DType::float32 : DType::int64;
}

Tensor values_in(const proto::Feature& feature, DType dtype) {
  Tensor tensor(dtype, {0});
  const auto copy = [&]<class List>(const List& list) {
    std::copy(list.begin(), list.end(),
              tensor.reset<typename List::value_type>({list.size()}).begin());
  };
  if (feature.has_bytes_list()) copy(feature.bytes_list().value());
  if (feature.has_float_list()) copy(feature.float_list().value());
  if (feature.has_int64_list()) copy(feature.int64_list().value());
  return tensor;
}

Element features_in(const proto::Features& features) {
  std::vector<std::string> names;
  for (const auto& [name, feature] : features.feature()) {
    if (type_held_by(feature)) names.push_back(name);
  }
  std::ranges::sort(names);
  Element element;
  Internals::recycle(element, make_names(std::move(names)));
  for (std::size_t i = 0; i < element.size(); ++i) {
    const proto::Feature& feature = features.feature().at(element.names()[i]);
    element[i] = values_in(feature, type_held_by(feature).value());
  }
  return element;
}

/// A step that holds no list is empty, and has the type of the others.
std::vector<Tensor> steps_in(const proto::FeatureList& list) {
  DType dtype = Tensor().dtype();
  for (const proto::Feature& step : list.feature()) dtype = type_held_by(step).value_or(dtype);
  std::vector<Tensor> steps;
  steps.reserve(list.feature_size());
  for (const proto::Feature& step : list.feature()) steps.push_back(values_in(step, dtype));
  return steps;
}

}  // namespace

Example& Example::set_tensor(std::string_view name, Tensor values) {
  check_feature_values(name, values);
  features_[std::string(name)] = std::move(values);
  return *this;
}

std::string Example::serialize() const {
  ExampleEncoder encoder;
  for (const auto& [name, values] : features_) encoder.add_feature(name, FeatureRun::whole(values));
  std::string record;
  encoder.finish(record);
  return record;
}

Element Example::parse(std::string_view record) {
  proto::SequenceExample message;
  parse_message("Example", record, {}, message);
  if (message.feature_lists().feature_list_size() > 0) {
    throw Error("Example", "the record has feature lists. Parse it as a SequenceExample.");
  }
  return features_in(message.context());
}

SequenceExample& SequenceExample::set_steps(std::string_view name, const Tensor& steps) {
  if (steps.shape().rank() == 0) {
    throw Error("SequenceExample",
                fmt::format("the feature list {} is a scalar, so it has no steps. Put it in the "
                            "context.",
                            in_quotes(name)));
  }
  std::vector<Tensor> rows(steps.shape()[0], Tensor(steps.dtype(), without_first(steps.shape())));
  for (std::size_t i = 0; i < rows.size(); ++i) copy_row(steps, i, rows[i]);
  return set_steps(name, std::move(rows));
}

SequenceExample& SequenceExample::set_steps(std::string_view name, std::vector<Tensor> steps) {
  check_can_store(name, Tensor());
  for (const Tensor& step : steps) {
    check_feature_values(name, step);
    if (stored_type(step) == stored_type(steps.front())) continue;
    throw Error("SequenceExample",
                fmt::format("the feature list {} has steps of {} and of {}. Give them one type.",
                            in_quotes(name), steps.front().dtype(), step.dtype()));
  }
  feature_lists_[std::string(name)] = std::move(steps);
  return *this;
}

std::string SequenceExample::serialize() const {
  ExampleEncoder encoder;
  for (const auto& [name, values] : context_.features_) {
    encoder.add_feature(name, FeatureRun::whole(values));
  }
  for (const auto& [name, steps] : feature_lists_) {
    std::vector<FeatureRun> runs(steps.size());
    std::ranges::transform(steps, runs.begin(), FeatureRun::whole);
    encoder.add_feature_list(name, runs);
  }
  std::string record;
  encoder.finish(record);
  return record;
}

std::pair<Element, SequenceExample::FeatureLists> SequenceExample::parse(std::string_view record) {
  proto::SequenceExample message;
  parse_message("SequenceExample", record, {}, message);
  FeatureLists lists;
  for (const auto& [name, list] : message.feature_lists().feature_list()) {
    lists[name] = steps_in(list);
  }
  return {features_in(message.context()), std::move(lists)};
}

}  // namespace headrace
