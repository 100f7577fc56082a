#pragma once

#include <cstddef>
#include <cstdint>
#include <headrace/op.hpp>
#include <headrace/random.hpp>
#include <vector>

namespace headrace {

/// Keeps the tokens of a mixture's datasets in proportion to their weights: the next row is from
/// whichever is furthest behind. Each is put back by up to a few rows at random, or rows of equal
/// length would come in a fixed pattern, which ranks or shards could divide very unevenly.
class TokenBalance {
 public:
  TokenBalance(std::size_t datasets, CursorReader& from);

  /// Call it before choosing. Counting starts anew if they are not those of the last choice.
  void use_weights(const std::vector<double>& weights);

  /// Among those whose weight here is not 0, of which there must be one.
  std::size_t choose(const std::vector<double>& weights, const Random& random) const;

  /// An empty row counts as one token, or a dataset of those would shut out the others.
  void count(std::size_t dataset, std::int64_t tokens);

  void save(Cursor& to) const;

 private:
  struct Given {
    std::int64_t rows = 0;
    std::int64_t tokens = 0;
  };

  std::int64_t weights_checksum_;
  std::vector<Given> given_;
};

}  // namespace headrace
