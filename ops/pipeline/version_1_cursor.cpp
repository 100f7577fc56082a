// A cursor of version 1 counted in the units of that release's engine: runs of fused steps, packs
// of records and blocks of files. The datasets that a function makes are unknown until it runs, so
// it is translated entry by entry, as each op is opened.

#include <fmt/format.h>

#include <algorithm>

#include "lib/base/checks.hpp"
#include "ops/batching/batch.hpp"
#include "ops/engine/row_input.hpp"
#include "ops/pipeline/version_1.hpp"
#include "ops/rows/add_step.hpp"
#include "ops/rows/parse_example.hpp"
#include "ops/sources/file_source.hpp"

namespace headrace {
namespace {

/// Some rows and errors after a cursor.
struct Distance {
  std::int64_t items = 0;
  std::int64_t errors = 0;

  void add(const Distance& more) {
    if (more.items > largest_count - items) throw_position_misfit();
    items += more.items;
    errors += more.errors;
  }
};

Distance read_distance(CursorReader& old) {
  const std::int64_t rows = old.read(largest_count / 2);
  const std::int64_t errors = old.read(largest_count / 2);
  return {rows + errors, errors};
}

bool read_has_ended(CursorReader& old) { return old.read(1) == 1; }

/// A row within a container, which is a block or a pack: so many containers and errors after an
/// input's cursor, and so many rows into the next.
struct InContainers {
  Distance whole;
  std::int64_t rows = 0;
};

/// What gave out a container's rows, and then the stage that read containers ahead.
std::optional<InContainers> read_containers(CursorReader& old) {
  InContainers place{.whole = {}, .rows = old.read()};
  old.read();  // The number of the first container.
  place.whole = read_distance(old);
  if (place.rows > 0 && place.whole.items-- == 0) throw_position_misfit();
  if (read_has_ended(old)) return {};
  old.read();  // The stage's count.
  place.whole.add(read_distance(old));
  if (read_has_ended(old)) return {};
  return place;
}

/// An interleave over the numbers of a source's parts, up to its children.
struct OldCycle {
  explicit OldCycle(CursorReader& old, std::int64_t most_children, std::int64_t parts) {
    children.resize(old.read(most_children));
    for (std::int64_t& part : children) part = old.read(-1, parts - 1);
    turn = old.read(std::ssize(children));
    old.read(0);
    next_part = old.read(parts);
    next_part += read_distance(old).items;
    if (!read_has_ended(old)) old.read();
  }

  std::vector<std::int64_t> children;
  std::int64_t turn = 0;
  std::int64_t next_part = 0;
};

/// A block ended after 32 KiB or 1,024 rows, and before an error, a large row or another file.
class BlockCounter {
 public:
  explicit BlockCounter(const InContainers& target) : target_(target) {}

  /// Reads on from `place`, and leaves that at the target, or at the part's end if that is first.
  bool find(const FileFormat& format, const FilePart& part, FilePlace& place) {
    if (place.offset < part.start.offset) place = part.start;
    const auto reader =
        format.open(part.file, open_to_read_forwards(part.file, place.offset), place);
    for (bytes_ = block_bytes; place.offset < part.end; place = reader->place()) {
      std::size_t size = block_bytes;  // An error stands alone, as a large row does.
      try {
        const std::optional<std::string_view> row = reader->next();
        if (!row) break;
        size = row->size();
      } catch (const DataError&) {  // NOLINT(bugprone-empty-catch)
      }
      if (is_target(size)) return true;
    }
    return false;
  }

 private:
  static constexpr std::size_t block_bytes = std::size_t{32} << 10U;
  static constexpr std::int64_t block_rows = 1024;

  bool is_target(std::size_t size) {
    if (bytes_ >= block_bytes || size >= block_bytes || rows_ == block_rows) {
      ++block_;
      bytes_ = 0;
      rows_ = 0;
    }
    if (block_ > target_.whole.items) throw_position_misfit();
    bytes_ += size;
    return rows_++ == target_.rows && block_ == target_.whole.items;
  }

  InContainers target_;
  std::int64_t block_ = -1;
  std::size_t bytes_ = 0;
  std::int64_t rows_ = 0;
};

class Translator {
 public:
  explicit Translator(Cursor& cursor) : cursor_(cursor) {
    CursorReader old(cursor);
    pending_.distance = read_distance(old);
    replace(0, old, {});
  }

  std::int64_t operator()(const Scope& consumer, const Scope& op, const CursorReader& from) {
    if (Cursors::cursor_of(from) != &cursor_) return 0;
    CursorReader old = from;
    Cursor entry;
    const std::int64_t errors = translate(consumer.node, op, old, entry);
    replace(Cursors::values_read(from), old, entry);
    return errors;
  }

 private:
  /// What stateless ops, which have no entries now, leave for the first op that has.
  struct Pending {
    bool has_ended = false;
    Distance distance{};
    std::optional<std::int64_t> sequence{};
  };

  void replace(std::size_t begin, const CursorReader& old, const Cursor& entry) {
    std::vector<std::int64_t>& values = Cursors::values(cursor_);
    const auto at =
        values.erase(values.begin() + static_cast<std::ptrdiff_t>(begin),
                     values.begin() + static_cast<std::ptrdiff_t>(Cursors::values_read(old)));
    values.insert(at, Cursors::values(entry).begin(), Cursors::values(entry).end());
  }

  std::int64_t translate(const Node* consumer, const Scope& op, CursorReader& old, Cursor& entry) {
    const Node& node = *op.node;
    if (op.is_top_of_made_dataset) {
      check_order_is_as_it_was(node, true, op.run->cache_numbers);
      entry.write(op.run->opened_files.open(node, op.branches_and_epochs));
    } else if (consumer && is_built_in(*consumer, "sample_from_datasets")) {
      old.read(1);  // Whether it had no weight.
    }
    if (consumer && was_fused(node, *consumer)) return 0;
    if (!pending_.has_ended) pending_.has_ended = read_has_ended(old);
    if (node.traits.is_stateless) {
      if (!pending_.has_ended) read_stage(node, old);
      return 0;
    }
    Cursor body;
    Pending for_input;
    if (!pending_.has_ended) translate_body(op, old, body, for_input);
    const Pending ours = std::exchange(pending_, for_input);
    if (ours.has_ended) {
      if (ours.distance.items > 0) throw_position_misfit();
      EntryHeader{.state = EntryHeader::ended}.write(node, entry);
      return 0;
    }
    EntryHeader{.sequence = ours.sequence.value_or(0), .replay = ours.distance.items}.write(node,
                                                                                            entry);
    Cursors::append(body, entry);
    return ours.distance.errors;
  }

  static bool is_built_in(const Node& node, std::string_view name) {
    return node.name == name && !is_users_op(node);
  }

  static bool was_fused(const Node& node, const Node& consumer) {
    const auto* step = node.details_if<Step>();
    if (step == nullptr) return false;
    if (consumer.details_if<MakesBatches>()) {
      return std::any_cast<ParsesRecords>(&step->details) &&
             node.properties.unreplayable_op.empty();
    }
    const auto* later = consumer.details_if<Step>();
    return later && !later->convert && later->max_parallel_calls == 0 &&
           step->max_parallel_calls == 0;
  }

  /// Returns its count of rows.
  std::int64_t read_stage(const Node& node, CursorReader& old) {
    const std::int64_t count = old.read(largest_count);
    if (pending_.distance.items > INT32_MAX) throw_position_misfit();
    if (!pending_.sequence) {
      pending_.sequence = node.properties.division.sequence_after(count, pending_.distance.items);
    }
    pending_.distance.add(read_distance(old));
    return count;
  }

  /// Ops that are not named here kept the same values as they do now.
  void translate_body(const Scope& op, CursorReader& old, Cursor& body, Pending& for_input) {
    const Node& node = *op.node;
    if (const auto* source = node.details_if<FileSource>()) {
      const bool has_rows =
          !read_has_ended(old) &&
          (source->options.num_parallel_reads == 1 ? translate_files_in_order(*source, old, body)
                                                   : translate_files_in_turn(*source, old, body));
      pending_.has_ended = !has_rows;
    } else if (node.details_if<IgnoreErrorsOptions>()) {
      body.write(old.read());
      body.write(0);
    } else if (node.details_if<MakesBatches>() && was_fused(Node::of(node.input()), node)) {
      for_input = translate_packs(op, old);
    } else if (is_built_in(node, "global_shuffle")) {
      body.write(old.read());
      read_distance(old);
      if (!read_has_ended(old)) old.read();
    } else if (is_built_in(node, "shard_by_rank") &&
               Node::of(node.input()).traits.is_read_by_index) {
      read_stage(node, old);
      pending_.has_ended = read_has_ended(old);
      if (!pending_.has_ended) translate_rounds_of_indices(old, body);
    }
  }

  static void translate_rounds_of_indices(CursorReader& old, Cursor& body) {
    body.write(old.read());
    body.write(old.read());
    old.read();
    read_distance(old);
    if (!read_has_ended(old)) old.read();
  }

  static FilePlace read_place_of_blocks(CursorReader& old) {
    return {.record = old.read(), .offset = old.read()};
  }

  static void write_place(std::int64_t part, FilePlace place, Cursor& body) {
    body.write(part);
    body.write(place.record);
    body.write(place.offset);
  }

  /// These two return false if the source has ended.
  static bool translate_files_in_order(const FileSource& source, CursorReader& old, Cursor& body) {
    const std::optional<InContainers> target = read_containers(old);
    if (!target) return false;
    const std::int64_t parts = std::ssize(*source.parts);
    const OldCycle cycle(old, 1, parts);
    std::int64_t part = cycle.next_part;
    FilePlace place;
    if (!cycle.children.empty() && cycle.children[0] >= 0) {
      part = cycle.children[0];
      old.read(0);
      place = read_place_of_blocks(old);
    }
    if (part >= parts) return false;
    BlockCounter blocks(*target);
    while (!blocks.find(*source.format, (*source.parts)[part], place) && part + 1 < parts) {
      ++part;
      place = {};
    }
    write_place(part, place, body);
    return true;
  }

  static bool translate_files_in_turn(const FileSource& source, CursorReader& old, Cursor& body) {
    const OldCycle cycle(old, source.options.num_parallel_reads, std::ssize(*source.parts));
    body.write(cycle.next_part);
    body.write(std::ssize(cycle.children));
    body.write(cycle.turn);
    for (const std::int64_t part : cycle.children) {
      if (part < 0) {
        body.write(part);
        continue;
      }
      old.read(0);
      const std::optional<InContainers> target = read_containers(old);
      FilePlace place = target ? read_place_of_blocks(old) : FilePlace();
      BlockCounter(target.value_or(InContainers{{INT64_MAX}}))
          .find(*source.format, (*source.parts)[part], place);
      write_place(part, place, body);
    }
    return true;
  }

  /// A pack ended after every so many records, and before an error. Only reading the records can
  /// tell how far some packs reach.
  Pending translate_packs(const Scope& batch, CursorReader& old) {
    const std::optional<InContainers> target = read_containers(old);
    if (!target) return {.has_ended = true};
    const std::int64_t size = batch.node->details_if<MakesBatches>()->size;
    const std::int64_t packed = old.read(size - 1);
    Pending records{.distance = read_distance(old)};

    const Cursor untranslated = cursor_;
    const Pending ours = std::exchange(pending_, records);
    const Node& parser = Node::of(batch.node->input());
    CursorReader trial = old;
    RowInput input(parser.input(), batch.enter(parser), trial);
    records.distance.add(measure_packs(input, target->whole.items, size, packed));
    records.distance.add({target->rows, 0});
    pending_ = ours;
    cursor_ = untranslated;
    return records;
  }

  static Distance measure_packs(RowInput& records, std::int64_t items, std::int64_t size,
                                std::int64_t packed) {
    Distance distance;
    bool is_in_pack = false;
    for (Row row; items > 0;) {
      try {
        if (records.read({&row, 1}) == 0) break;
        ++distance.items;
        packed = (packed + 1) % size;
        is_in_pack = packed > 0;
        items -= is_in_pack ? 0 : 1;
      } catch (const DataError&) {
        if (std::exchange(is_in_pack, false) && --items == 0) break;
        distance.add({1, 1});
        --items;
      }
    }
    return distance;
  }

  Cursor& cursor_;
  Pending pending_;
};

}  // namespace

void prepare_version_1(const Dataset& dataset, Position& position, Rehearsal& rehearsal) {
  check_same_plan(position.ops, old_fingerprint(dataset));
  check_order_is_as_it_was(Node::of(dataset), false, number_caches(dataset));
  rehearsal.translate = Translator(position.cursor);
}

}  // namespace headrace
