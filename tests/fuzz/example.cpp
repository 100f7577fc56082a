// The Example parsers. An input is a few records. Whatever libprotobuf accepts of them, we must
// read alike, and a batch of them must be what its rows would stack up to.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <headrace/record.hpp>
#include <set>

#include "lib/core/stacker.hpp"
#include "record/example/batch_parser.hpp"
#include "record/example/parser.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/record/example/oracle.hpp"

namespace headrace::fuzz {
namespace {

/// The oracle reports through doctest, and no test case is running.
struct OracleListener {
  OracleListener() {
    testing::silence_protobuf();
    context.setAsDefaultForAssertsOutOfTestCases();
    context.setAssertHandler([](const doctest::AssertData& failure) {
      require(false, fmt::format("{}, where it is {}", failure.m_expr, failure.m_decomp.c_str()));
    });
  }

  doctest::Context context;
};

/// A list whose steps differ in type fits no tensor.
bool has_one_type(const proto::FeatureList& list) {
  std::set<int> kinds;
  for (const proto::Feature& step : list.feature()) kinds.insert(step.kind_case());
  kinds.erase(proto::Feature::KIND_NOT_SET);
  return kinds.size() <= 1;
}

/// A feature that holds no list counts as absent.
bool has_only_present_features(const proto::Example& message) {
  const auto is_absent = [](const auto& entry) {
    return entry.second.kind_case() == proto::Feature::KIND_NOT_SET;
  };
  const auto& features = message.features().feature();
  return !features.empty() && std::ranges::none_of(features, is_absent);
}

bool has_other_fields(const proto::Example& message) {
  proto::Example rest = message;
  rest.clear_features();
  return rest.ByteSizeLong() > 0;
}

void compare_with_libprotobuf(const std::string& record) {
  static const OracleListener listener;
  // One with feature lists is refused as an Example, on purpose, when a feature is absent.
  if (proto::Example message; message.ParseFromString(record)) {
    const bool is_plain = !has_other_fields(message);
    if (is_plain || has_only_present_features(message)) testing::check_parses_as(record, message);
  }
  if (proto::SequenceExample message; message.ParseFromString(record)) {
    const auto fits = [](const auto& entry) { return has_one_type(entry.second); };
    if (std::ranges::all_of(message.feature_lists().feature_list(), fits)) {
      testing::check_parses_as(record, message);
    }
  }
}

/// What is parsed without a list of features is written so that it parses to the same.
void check_round_trip(std::string_view record) {
  std::pair<Element, SequenceExample::FeatureLists> parsed;
  std::string written;
  try {
    parsed = SequenceExample::parse(record);
    Example context;
    for (const std::string& name : parsed.first.names()) context.set(name, parsed.first[name]);
    SequenceExample example(context);
    for (const auto& [name, steps] : parsed.second) example.set_steps(name, steps);
    written = example.serialize();
  } catch (const Error&) {
    return;
  }
  require(SequenceExample::parse(written) == parsed, "a record is written as it was parsed");
}

const std::vector<ExampleParser>& parsers() {
  static const std::vector all{
      ExampleParser({{"a", varlen<std::int64_t>()}}),
      ExampleParser(
          {{"c", varlen<std::string>()}, {"b", varlen<float>()}, {"a", varlen<std::int64_t>({2})}}),
      ExampleParser({{"a", fixed<std::int64_t>({}, -1)},
                     {"b", fixed<float>({2}, 0.5F)},
                     {"c", fixed<std::string>()}}),
      ExampleParser({{"a", varlen<std::int64_t>()}},
                    Features{{"s", varlen<float>()}, {"t", fixed<std::string>({}, "?")}}),
  };
  return all;
}

void compare_batch_with_rows(const ExampleParser& parser, Stacker stacker,
                             const std::vector<std::string_view>& records) {
  Element batch;
  const bool has_batch = BatchParser(parser, stacker).parse(records, batch);
  std::vector<Element> rows(records.size());
  try {
    for (std::size_t i = 0; i < records.size(); ++i) parser.parse(records[i], rows[i]);
  } catch (const Error&) {
    require(!has_batch, "a record that is refused alone is refused in a batch");
    return;
  }
  Element stacked;
  stacker.stack(rows, stacked);
  require(!has_batch || batch == stacked, "a batch is its rows, stacked");
}

void check_example(Choices input) {
  const ExampleParser& parser = parsers()[input.below(parsers().size())];
  // Each has memory of exactly its size, so that a read past its end is seen.
  std::vector<std::vector<char>> copies;
  std::vector<std::string_view> records;
  for (std::size_t left = 1 + input.below(3); left > 0; --left) {
    const std::string_view record = input.take(left > 1 ? input.below(256) : SIZE_MAX);
    records.emplace_back(copies.emplace_back(record.begin(), record.end()).data(), record.size());
    compare_with_libprotobuf(std::string(record));
    check_round_trip(records.back());
  }
  compare_batch_with_rows(parser, {"fuzz", parser.schema(), Padding()}, records);
  compare_batch_with_rows(parser, Stacker::ragged("fuzz", parser.schema()), records);
}

std::string sequence_record() {
  proto::SequenceExample message;
  (*message.mutable_context()->mutable_feature())["a"].mutable_int64_list()->add_value(1);
  auto& lists = *message.mutable_feature_lists()->mutable_feature_list();
  lists["s"].add_feature()->mutable_float_list()->add_value(2);
  lists["s"].add_feature();
  lists["t"].add_feature()->mutable_bytes_list()->add_value("step");
  return message.SerializeAsString();
}

Seeds make_example_seeds() {
  // Varints of every length, and enough of them for the code that decodes a block at a time.
  std::vector<std::int64_t> numbers{-1, 0};
  for (int bits = 0; bits < 63; ++bits) numbers.push_back(std::int64_t{1} << bits);
  numbers.resize(120, 300);
  const std::string usual =
      Example().set("a", 7).set("b", std::vector{1.0F, 2.0F}).set("c", "text").serialize();
  const std::string not_packed = "\n\x0d\n\x0b\n\x01\x61\x12\x06\x1a\x04\x08\x01\x08\x02";
  Seeds seeds;
  for (std::size_t i = 0; i < parsers().size(); ++i) {
    for (const std::string& record : {usual, usual + not_packed, not_packed, sequence_record(),
                                      Example().set("a", numbers).serialize()}) {
      seeds.push_back(choice(i) + choice(0) + record);
      seeds.push_back(choice(i) + choice(1) + choice(usual.size()) + usual + record);
    }
  }
  return seeds;
}

}  // namespace

Target example_target() { return {make_example_seeds, check_example}; }

}  // namespace headrace::fuzz
