#pragma once

#include <cstdint>
#include <headrace/element.hpp>
#include <headrace/options.hpp>
#include <headrace/schema.hpp>
#include <span>
#include <string>
#include <vector>

#include "lib/core/internals.hpp"

namespace headrace {

constexpr const char* pack_op = "pack";

/// Writes parts of documents one after another into a row of fixed length. A document is a row of
/// the input, and its tokens are the places along the first dimension of the packed fields.
class RowPacker {
 public:
  struct Segment {
    const Element* document;
    std::int64_t first;
    std::int64_t size;
  };

  /// Throws Error if it can see that such documents cannot be packed.
  RowPacker(const Schema& documents, std::vector<std::string> fields, std::int64_t length,
            PackOptions options);

  /// The fields, and then the segment ids and positions of each.
  const Schema& schema() const { return schema_; }

  std::int64_t length() const { return length_; }

  /// Throws Error for a document that cannot be packed.
  std::int64_t count_tokens(const Element& document) const;

  /// There must be a segment, and room for all. Its errors are never DataErrors, since skipping one
  /// would lose the row's good documents.
  void write(std::span<const Segment> segments, Element& out);

 private:
  std::int64_t common_length(const auto& shape_of) const;
  const Tensor& tokens_of(const Element& document, std::size_t field) const;
  void plan(const Schema& documents);
  void write_values(std::span<const Segment> segments, std::size_t field, Tensor& out) const;

  std::vector<std::string> fields_;
  std::int64_t length_;
  PackOptions options_;
  Names names_;
  Schema schema_;
  std::vector<std::size_t> positions_;  // Of the fields in a document.
  std::vector<Tensor> padding_;         // A scalar for each field, once their types are known.
};

}  // namespace headrace
