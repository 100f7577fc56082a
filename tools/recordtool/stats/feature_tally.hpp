#pragma once

#include <cmath>
#include <cstdint>
#include <headrace/error.hpp>
#include <map>
#include <string>
#include <string_view>

#include "record/example/example.pb.h"
#include "recordtool/stats/histogram.hpp"
#include "terminal/json.hpp"

namespace headrace::recordtool {

/// Sums up one feature of one type over many records, in memory that stops growing.
class FeatureTally {
 public:
  explicit FeatureTally(std::string_view name);

  /// Each adds one record. The origin's file name must outlive this.
  void add(const proto::Feature& feature, const Origin& origin);
  void add(const proto::FeatureList& steps, const Origin& origin);

  /// Adds to one of the `features` of `stats --json`.
  void describe(std::int64_t all_records, Json& into) const;

 private:
  struct Character {
    std::int64_t count = 0;
    Origin first{};
  };

  void add_values(const proto::Feature& feature, const Origin& origin);
  void add_string(const std::string& value, const Origin& origin);
  void add_float(float value);
  template <class Value>
  void add_class(std::map<Value, std::int64_t>& counts, const Value& value);
  void give_up_classes();
  Json describe_classes() const;
  Json describe_characters() const;

  bool named_like_label_;
  bool named_like_file_;
  bool may_be_classes_;
  std::map<std::int64_t, std::int64_t> number_classes_;
  std::map<std::string, std::int64_t> text_classes_;

  Histogram lengths_;
  Histogram integers_;
  Histogram string_bytes_;
  Histogram text_lengths_;
  std::map<std::string_view, std::int64_t> contents_;
  std::map<char32_t, Character> characters_;

  std::int64_t finite_ = 0;
  std::int64_t not_finite_ = 0;
  double sum_ = 0;
  float min_ = INFINITY;
  float max_ = -INFINITY;
};

}  // namespace headrace::recordtool
