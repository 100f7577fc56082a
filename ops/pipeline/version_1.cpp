// The only code that knows positions of format version 1. Those named each op by a line of text,
// and their cursors counted in the units of that release's engine: runs of fused steps, packs of
// records and blocks of files. The datasets that a function makes are unknown until it runs, so the
// cursor is translated entry by entry, as each op is opened.

#include "ops/pipeline/version_1.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "lib/base/checks.hpp"
#include "lib/base/checksum.hpp"
#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "ops/batching/batch.hpp"
#include "ops/engine/row_input.hpp"
#include "ops/rows/add_step.hpp"
#include "ops/rows/parse_example.hpp"
#include "ops/sources/file_source.hpp"

namespace headrace {
namespace {

// The fingerprint

/// In these, {x} is an argument, {x:names} a list of names, {x:checksum} a tensor's, and <x text>
/// is text that is left out if the argument has its default.
constexpr std::pair<std::string_view, std::string_view> old_arguments[] = {
    {"batch", "{batch_size}<drop_remainder , drop_remainder>"},
    {"bucket_by_sequence_length",
     "{field}, {bucket_boundaries}, {bucket_batch_sizes}<drop_remainder , drop_remainder>"
     "<pad_to_bucket_boundary , pad_to_bucket_boundary><max_age , max_age={max_age}>"
     "<max_padded_values , max_padded_values={max_padded_values}>"},
    {"cast", "{field}, {dtype}"},
    {"crop_to_bounding_box", "{field}, {offset_height}, {offset_width}, {height}, {width}"},
    {"decode_image",
     "{field}, channels={channels}, apply_orientation={apply_orientation}, "
     "max_pixels={max_pixels}"},
    {"decode_raw", "{field}, {dtype}"},
    {"enumerate", "<start {start}>"},
    {"flip_left_right", "{field}"},
    {"flip_up_down", "{field}"},
    {"from_tensor_slices", "{fields:names}"},
    {"from_tensors", "{fields:names}"},
    {"global_shuffle",
     "<seed , seed={seed}><reshuffle_each_iteration , reshuffle_each_iteration=false>"},
    {"group_by_window", "{window_size}"},
    {"interleave", "{cycle_length}, block_length={block_length}<parallel , parallel=false>"},
    {"list_files", "{files}"},
    {"lookup", "{field}, {vocabulary:checksum}<default_value , default_value={default_value}>"},
    {"map", "<random random><num_parallel_calls , limited>"},
    {"normalize", "{field}, mean={mean}, stddev={stddev}"},
    {"pad_to_bounding_box",
     "{field}, {offset_height}, {offset_width}, {height}, {width}, value={value}"},
    {"padded_batch", "{batch_size}<drop_remainder , drop_remainder><padding_value , one value>"},
    {"parse_example", "{fields:names}"},
    {"parse_sequence_example", "{fields:names}"},
    {"per_image_standardization", "{field}"},
    {"random_crop", "{field}, {height}, {width}"},
    {"random_flip_left_right", "{field}"},
    {"random_flip_up_down", "{field}"},
    {"random_resized_crop",
     "{field}, height={height}, width={width}, area={min_area} to {max_area}, "
     "aspect_ratio={min_aspect_ratio} to {max_aspect_ratio}, antialias={antialias}"},
    {"range", "{start}, {stop}<step , {step}>"},
    {"rename", "{field}, {new_name}"},
    {"repeat", "<count {count}>"},
    {"resize",
     "{field}, <height height={height}, ><width width={width}, >"
     "<shorter_side shorter_side={shorter_side}, >"
     "<preserve_aspect_ratio preserve_aspect_ratio=true, >antialias={antialias}"},
    {"resize_with_crop_or_pad", "{field}, {height}, {width}, value={value}"},
    {"sample_from_datasets",
     "{weights}<stop_on_empty_dataset , stop_on_empty_dataset><seed , seed={seed}>"},
    {"select", "{fields:names}"},
    {"shard", "{num_shards}, {index}"},
    {"shard_by_rank", "{rank}, {remainder}<global_batch_size , global batch {global_batch_size}>"},
    {"shuffle",
     "{buffer_size}<seed , seed={seed}><reshuffle_each_iteration , "
     "reshuffle_each_iteration=false>"},
    {"skip", "{count}"},
    {"slice_by_rank", "{rank}, {remainder}"},
    {"split", "{fraction}<key , key={key}>"},
    {"take", "{count}"},
    {"text_lines",
     "{files}<num_parallel_reads , num_parallel_reads={num_parallel_reads}><shuffle_files , "
     "shuffle_files>"},
    {"tfrecord",
     "{files}<num_parallel_reads , num_parallel_reads={num_parallel_reads}><shuffle_files , "
     "shuffle_files>"},
    {"transpose", "{field}, {perm}"},
    {"unicode_decode", "{field}<nfc , nfc>"},
    {"window", "{size}, shift={shift}, stride={stride}<drop_remainder , drop_remainder>"},
};

/// Options that those ops have gained since. With one of them set, an op is not what it was.
constexpr std::string_view newer_options[] = {
    "allow_reduced_decoding", "boxes",      "dtype", "mask_value", "masks", "method",
    "palette_indices",        "probability"};

std::string old_value(const PlanOp& op, std::string_view key) {
  const Argument& argument = find_argument(op.node->arguments, key.substr(0, key.find(':')));
  if (argument.role == Role::per_rank && op.is_shared_by_ranks) {
    return argument.name == "rank" ? "" : "the rank's share";
  }
  if (key.ends_with(":names")) return quoted_list(argument.value.as_list_of<std::string>());
  if (!key.ends_with(":checksum")) return argument.value.text();
  const auto& tensor = argument.value.as<Tensor>();
  return fmt::format("{} ids {:08x}", tensor.size(), checksum_of(tensor));
}

std::string fill_in(const PlanOp& op, std::string_view form) {
  std::string text;
  while (!form.empty()) {
    std::size_t used = 1;
    if (form.front() == '{') {
      used += form.find('}');
      text += old_value(op, form.substr(1, used - 2));
    } else if (form.front() == '<') {
      const std::size_t name_end = form.find(' ');
      const bool is_left_out =
          find_argument(op.node->arguments, form.substr(1, name_end - 1)).is_default;
      used += is_left_out ? form.find('>') : name_end;
    } else if (form.front() != '>') {
      text += form.front();
    }
    form.remove_prefix(used);
  }
  return text.starts_with(", ") ? text.substr(2) : text;
}

bool is_users_op(const Node& node) {
  return !node.arguments.empty() && node.arguments.front().name == user_arguments;
}

std::string old_text(const PlanOp& op) {
  const Node& node = *op.node;
  if (is_users_op(node)) return node.arguments.front().value.text();
  const auto* form =
      std::ranges::find(old_arguments, node.name, [](auto& one) { return one.first; });
  std::string text = form == std::end(old_arguments) ? "" : fill_in(op, form->second);
  for (const Argument& argument : node.arguments) {
    if (argument.style == Argument::Style::named && !argument.is_default &&
        std::ranges::count(newer_options, argument.name) > 0) {
      text += fmt::format(", {}={}", argument.name, argument.value.text());
    }
  }
  if (node.name != "bucket_by_sequence_length") return text;
  for (const Setting& pair :
       find_argument(node.arguments, "padded_shapes").value.as<Setting::List>()) {
    const auto& name_and_shape = pair.as<Setting::List>();
    if (name_and_shape[0] == node.arguments.front().value)
      text += ", padded to " + name_and_shape[1].text();
  }
  return text;
}

std::uint32_t checksum_of_size_and_tail(const SourceFile& file) {
  constexpr std::int64_t tail = 256;
  const std::string bytes =
      read_part(*file.open(), std::max<std::int64_t>(file.size() - tail, 0), tail);
  return crc32c(bytes, crc32c(std::to_string(file.size())));
}

Fingerprint old_fingerprint(const Dataset& dataset) {
  Fingerprint ops = list_ops(dataset, [](const Node& /*node*/) { return true; });
  for (PlanOp& op : ops) {
    const std::string text = old_text(op);
    op.print.description = describe_op(op.node->name, {{"text", Word{text}}});
    op.print.checksum =
        crc32c(fmt::format("{}({}){}", op.node->name, text, op.node->inputs.size()));
    add_contents(op, checksum_of_size_and_tail);
  }
  return ops;
}

// Orders that have changed since

[[noreturn]] void refuse_changed_order(const Node& node, std::string_view why) {
  refuse_position(
      fmt::format("the position is from Headrace 0.1, where {} gave another order: {}. "
                  "Start from the beginning, or finish this run with 0.1.",
                  node.description, why));
}

bool has_own_seed(const Node& node) {
  const auto seed = std::ranges::find(node.arguments, "seed", &Argument::name);
  return seed != node.arguments.end() && !seed->is_default;
}

/// Whether the pipeline's seed, or a dataset that cannot be seen yet, has a say in its rows.
bool may_draw_from_the_seed(const Node& node) {
  if (node.traits.opens_datasets || (node.traits.is_random && !has_own_seed(node))) return true;
  return std::ranges::any_of(node.inputs, may_draw_from_the_seed, Node::of);
}

void check_order_is_as_it_was(const Node& node, bool is_in_branch, const CacheNumbers& caches) {
  if (has_own_seed(node) && (is_in_branch || node.properties.salt > 1)) {
    refuse_changed_order(node,
                         "a seed now gives one order wherever it stands, so pairs stay paired");
  }
  if (node.traits.splits && node.properties.splits > 1) {
    refuse_changed_order(node, "a split of a split is now independent of the first");
  }
  if (node.traits.freezes_input && may_draw_from_the_seed(node)) {
    const auto number = caches.find(&node);
    if (number == caches.end() || number->second != 0) {
      refuse_changed_order(node, "caches in different branches now hold different draws");
    }
  }
  const bool branches =
      node.inputs.size() > 1 || node.name == "zip" || node.name == "sample_from_datasets";
  for (const Dataset& input : node.inputs) {
    check_order_is_as_it_was(Node::of(input),
                             (is_in_branch && !node.traits.freezes_input) || branches, caches);
  }
}

// The cursor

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
      entry.write(digest_with_files(node));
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
