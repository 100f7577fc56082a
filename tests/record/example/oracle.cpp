#include "tests/record/example/oracle.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "record/example/parser.hpp"

#if GOOGLE_PROTOBUF_VERSION >= 4022000
#include <absl/log/globals.h>
#endif

namespace headrace::testing {
namespace {

/// JSON drops a NaN's payload, so all NaNs count as one.
Tensor with_plain_nans(Tensor tensor) {
  if (tensor.dtype() != DType::float32) return tensor;
  std::ranges::replace_if(
      tensor.values<float>(), [](float value) { return std::isnan(value); }, NAN);
  return tensor;
}

Tensor values_of(const proto::Feature& feature) {
  if (feature.has_bytes_list()) return Tensor(feature.bytes_list().value());
  if (feature.has_float_list()) return with_plain_nans(Tensor(feature.float_list().value()));
  return Tensor(feature.int64_list().value());
}

Feature any_number_of(DType dtype) { return {.dtype = dtype, .shape = {Shape::varies}}; }

Element parse_one(const std::string& payload, const Features& features,
                  const std::optional<Features>& lists) {
  Element row;
  ExampleParser(features, lists).parse(payload, row);
  return row;
}

void check_features(const std::string& payload, const proto::Features& expected,
                    const std::optional<Features>& lists) {
  Features features;
  for (const auto& [name, feature] : expected.feature())
    features.emplace_back(name, any_number_of(values_of(feature).dtype()));
  if (features.empty()) features.emplace_back("a", varlen<std::int64_t>());
  const Element row = parse_one(payload, features, lists);
  for (const auto& [name, feature] : expected.feature())
    CHECK(with_plain_nans(row[name]) == values_of(feature));
  if (expected.feature().empty()) CHECK(row["a"].size() == 0);
}

template <class T>
Tensor start_of_row(const Tensor& padded, std::int64_t row, std::int64_t length) {
  return with_plain_nans(Tensor(padded.values<T>().subspan(row * padded.shape()[1], length)));
}

void check_steps(const std::string& payload, const std::string& name,
                 const proto::FeatureList& expected) {
  DType dtype = DType::int64;
  for (const proto::Feature& step : expected.feature()) {
    if (step.kind_case() != proto::Feature::KIND_NOT_SET) dtype = values_of(step).dtype();
  }
  const Element row = parse_one(payload, {}, Features{{name, any_number_of(dtype)}});
  const std::span<const std::int64_t> lengths = row[name + "_step_lengths"].values<std::int64_t>();
  REQUIRE(std::ssize(lengths) == expected.feature_size());
  for (int i = 0; i < expected.feature_size(); ++i) {
    const Tensor step = values_of(expected.feature(i));
    REQUIRE(lengths[i] == step.shape()[0]);
    if (lengths[i] == 0) continue;
    if (dtype == DType::int64) CHECK(start_of_row<std::int64_t>(row[name], i, lengths[i]) == step);
    if (dtype == DType::float32) CHECK(start_of_row<float>(row[name], i, lengths[i]) == step);
    if (dtype == DType::string) CHECK(start_of_row<std::string>(row[name], i, lengths[i]) == step);
  }
}

}  // namespace

void check_parses_as(const std::string& payload, const proto::Example& expected) {
  check_features(payload, expected.features(), std::nullopt);
}

void check_parses_as(const std::string& payload, const proto::SequenceExample& expected) {
  check_features(payload, expected.context(), Features());
  for (const auto& [name, list] : expected.feature_lists().feature_list())
    check_steps(payload, name, list);
}

void silence_protobuf() {
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
#else
  google::protobuf::SetLogHandler(nullptr);
#endif
}

}  // namespace headrace::testing
