#pragma once

// What an op declares about itself. The defaults are those of an op that passes on some of its
// input's rows as they come. ops/plan/properties.hpp has what follows for a whole chain.

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "ops/plan/division.hpp"

namespace headrace {

/// What decides which rows come, and in what order. Each has more chance in it than the last.
enum class Order : std::uint8_t {
  fixed,   ///< It is the same in every pass of every pipeline.
  seeded,  ///< A seed given to the op, and the epoch.
  drawn,   ///< The pipeline's seed, so two such orders have nothing to do with each other.
};

/// Some fields, or all whatever their names.
struct FieldSet {
  bool empty() const { return !all && names.empty(); }
  bool contains(const std::string& name) const { return all || names.contains(name); }

  bool all = false;
  std::set<std::string> names{};
};

/// A field is unsteady if its value for a given row may differ from pass to pass. This turns the
/// unsteady fields of an op's input into its own. `places_vary` if a row's place in the input may.
using Trace = std::function<void(FieldSet& unsteady, bool places_vary)>;

/// For an op whose every field may come from any of its input row's.
inline void mixes_fields(FieldSet& unsteady, bool /*places_vary*/) {
  unsteady.all = !unsteady.empty();
}

/// For an op that makes an element of rows which happen to meet.
inline void mixes_rows(FieldSet& unsteady, bool places_vary) {
  unsteady.all = places_vary || !unsteady.empty();
}

struct Traits {
  // Chance
  bool is_random = false;       ///< It draws from a generator of its own.
  bool opens_datasets = false;  ///< It makes datasets as it runs, and those may be random.
  Order order = Order::fixed;   ///< Of its own doing.
  Trace trace{};                ///< Without one, each field stays what it was.
  bool repeats = false;         ///< It makes pass after pass over its input.
  bool splits = false;
  bool shards = false;

  /// It keeps one pass for all epochs, so that only the seed has a say in what comes before it.
  bool freezes_input = false;

  // Rows
  std::optional<bool> gives_batches{};  ///< If that does not follow from its input.
  bool gives_offsets = false;           ///< Those batches are ragged.
  bool gives_steps = false;             ///< Of episodes.
  bool moves_annotations = false;       ///< Boxes or masks, along with an image.

  /// It turns each row into one, a bad one too, and keeps nothing between them. Such an op has no
  /// entry in a position, so rewrites are free to fuse, move or replace it.
  bool is_stateless = false;

  bool changes_nothing = false;  ///< It is only for speed, so resuming does not notice it.

  bool can_fail = false;  ///< It may find a row bad, where it could have been read by index.

  /// In order, the next row takes a bad one's place, which it cannot do by index.
  bool closes_gaps = false;

  /// An error from it stands exactly where the rows that it cost would have.
  bool errors_keep_places = false;

  /// It is endless once this many of its inputs are, or with 0, never because of them.
  int endless_inputs_needed = 1;

  /// Its row i by index need not be its i-th in order, which only a shuffle may ignore.
  bool is_indexed_out_of_order = false;

  int max_threads = 1;  ///< 0 for all that the pipeline has.

  // Resuming
  bool is_replayable = true;
  bool holds_rows = false;         ///< It reads some of its input again when it is resumed.
  std::int64_t rows_replayed = 0;  ///< About how many, if that can be a lot.

  /// Its first rows depend on all of its input, or may for all we know.
  bool needs_whole_input = false;

  /// If its input turned out to have more rows after its end, it could simply go on.
  bool can_go_on = false;

  // Ranks
  /// It reads its rows by index in any case, so a rank may as well ask for its own alone.
  bool is_read_by_index = false;

  std::optional<Division> division{};  ///< Of its rows, if that does not follow from its input's.
  bool divides_among_ranks = false;
  bool keeps_ranks_in_step = false;

  bool hides_inputs = false;  ///< The datasets that it opens count as itself in statistics.
};

}  // namespace headrace
