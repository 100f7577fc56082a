#pragma once

#include <cstddef>
#include <string>
#include <variant>
#include <vector>

#include "lib/core/internals.hpp"
#include "ops/order/stride.hpp"
#include "ops/plan/node.hpp"
#include "record/example/stored_field.hpp"

namespace headrace {

/// How a dataset's episodes come from records in files, where that is simple enough for their steps
/// to be read one by one.
struct EpisodeRecords {
  /// Or else the description of the op that stands in the way.
  static std::variant<EpisodeRecords, std::string> find(const Dataset& episodes);

  /// The ordinary way: makes the episode of a row with its record. Throws Error.
  void parse(Element& record, Element& episode) const;

  // These two last as long as the dataset.
  const Node* source = nullptr;
  const Node* parser = nullptr;

  std::vector<Stride> strides{};  ///< Which of the source's records it has, from the source on.

  // For each of an episode's fields: how it is stored, and where the parser puts it.
  Names names{};
  std::vector<StoredField> fields{};
  std::vector<std::size_t> positions{};

  /// The source has an order of its own, which only a shuffle may ignore.
  bool is_out_of_order = false;
};

}  // namespace headrace
