#pragma once

#include <headrace/element.hpp>
#include <headrace/feature.hpp>
#include <headrace/schema.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/core/internals.hpp"
#include "record/example/name_index.hpp"
#include "record/example/stored_field.hpp"

namespace headrace {

/// The names of a record's features and feature lists, as far as it can be read.
std::vector<std::string> feature_names_in(std::string_view record);

/// Reads chosen features straight from the wire format of an Example or a SequenceExample, with no
/// message object between. Features that were not asked for are skipped unread.
class ExampleParser {
 public:
  /// With `sequence`, records are SequenceExamples and `features` is their context. Throws Error
  /// for a feature that no record could satisfy.
  explicit ExampleParser(const Features& features, const std::optional<Features>& sequence = {});

  const Schema& schema() const { return schema_; }

  /// The same as features of an Example, or nothing for a SequenceExample.
  std::vector<StoredField> stored_fields() const;

  /// Safe to call from several threads. Throws Error, naming the feature and those that are there.
  void parse(std::string_view record, Element& out) const;

 private:
  friend class BatchParser;

  /// Features sorted by name, each with its place in the output.
  struct Wanted {
    std::string name;
    Feature feature;
    std::size_t row_size;  // The values in the shape, leaving out a dimension that varies.
    std::size_t position;
  };
  using Entries = std::span<std::optional<std::string_view>>;

  static std::vector<Wanted> plan(const Features& features, bool in_steps,
                                  std::vector<Field>& fields);
  static NameIndex index_of(std::span<const Wanted> wanted);
  bool parse_usual(std::string_view record, Element& out) const;
  void parse_any(std::string_view record, Element& out) const;
  static void locate(std::string_view record, std::uint32_t map, const NameIndex& index,
                     Entries entries);
  static bool parse_feature(const Wanted& wanted, std::string_view entry, Tensor& out);
  static void parse_steps(const Wanted& wanted, std::string_view entry, Element& out);
  static bool fill_absent(const Feature& feature, Tensor& out);

  bool is_sequence_;
  std::vector<Wanted> features_;
  std::vector<Wanted> lists_;
  NameIndex feature_index_;
  NameIndex list_index_;
  Schema schema_;
  Names names_;
};

}  // namespace headrace
