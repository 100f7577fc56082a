#pragma once

// A source such as tfds() gives decoded rows, which may be a hundred times larger than they are in
// their files. So an op that only chooses or orders rows goes in before the decoding, and the plan
// ends in the decoding again. That is no rewrite: the plan prints, fails and resumes in this order.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ops/plan/node.hpp"

namespace headrace {

/// It adds steps that change one field, whatever dimensions that has gained or lost meanwhile.
struct FieldDecoder {
  std::string field{};
  Setting kind{};                 ///< Two of one kind do the same.
  bool uses_shape_field = false;  ///< It also takes shape_field_of(field), and removes that.
  std::function<Dataset(const Dataset& rows, const std::string& field)> add{};

  /// If there is one that gives the same values, but promises less about their shape.
  std::shared_ptr<const FieldDecoder> looser{};
};

struct LateDecoding {
  /// Null unless the dataset ends in such decoding.
  static const LateDecoding* of(const Dataset& dataset) { return Node::of(dataset).late.get(); }

  /// The decoded rows.
  Dataset dataset() const;

  /// The same for some of the encoded rows, or all in another order.
  Dataset after(const Dataset& reordered) const {
    return LateDecoding{reordered, parse, decoders}.dataset();
  }

  /// For an op that needs the fields.
  LateDecoding parsed() const { return {parse ? parse(encoded) : encoded, nullptr, decoders}; }

  Dataset select(const std::vector<std::string>& fields) const;
  Dataset rename(const std::string& field, const std::string& new_name) const;

  Dataset encoded;
  std::function<Dataset(const Dataset& records)> parse{};  ///< While those are still records.
  std::vector<FieldDecoder> decoders{};
};

/// Calls `combine` with the datasets before the decoding that they have in common, and decodes its
/// result. Nothing if they have none in common.
std::optional<Dataset> combine_before_decoding(
    const std::vector<Dataset>& datasets,
    const std::function<Dataset(const std::vector<Dataset>&)>& combine);

}  // namespace headrace
