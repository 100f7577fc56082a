#pragma once

#include <cstdint>
#include <headrace/element.hpp>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "terminal/json.hpp"

namespace headrace::recordtool {

/// Gathers records of unknown schema into the padded batch that they would make.
class BatchView {
 public:
  /// With `decode`, a feature that holds one image file stands for its pixels.
  explicit BatchView(bool decode) : decode_(decode) {}

  /// Throws Error, and adds nothing, if an image does not decode.
  void add(std::string_view record, const Origin& origin);

  /// The same for a row whose types and shapes are known.
  void add(const Element& row);

  std::int64_t size() const { return std::ssize(records_); }

  /// One batch of `inspect --json`, as docs/recordtool.md describes it.
  Json describe() const;

  /// One record's part of a feature.
  struct Cell {
    std::string type{};
    std::vector<std::int64_t> shape{};
    std::int64_t count = 0;  ///< Of values, which ragged steps keep below the shape's product.
    Json values{};
  };

 private:
  // A feature whose type differs between records gets a column for each type.
  using Key = std::tuple<std::string, bool, std::string>;  // Name, whether it has steps, type.
  using Column = std::map<std::int64_t, Cell>;             // By row.

  void add_origin(const Origin& origin, std::string_view message);
  Json describe_column(const Key& key, const Column& column) const;

  bool decode_;
  Json records_ = Json::array();
  std::map<Key, Column> columns_;
};

}  // namespace headrace::recordtool
