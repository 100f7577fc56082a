// Version 1 named each op by a line of text, which this rebuilds from its arguments.

#include <fmt/format.h>

#include <algorithm>

#include "lib/base/checksum.hpp"
#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "ops/pipeline/version_1.hpp"

namespace headrace {
namespace {

/// In these, {x} is an argument, {x:names} a list of names, {x:checksum} a tensor's, {x:or true}
/// a flag that may be unset, and <x text> is text that is left out if the argument has its default.
constexpr std::pair<std::string_view, std::string_view> old_arguments[] = {
    {"batch", "{batch_size}<drop_remainder , drop_remainder>"},
    {"bucket_by_sequence_length",
     "{field}, {bucket_boundaries}, {bucket_batch_sizes}<drop_remainder , drop_remainder>"
     "<pad_to_bucket_boundary , pad_to_bucket_boundary><max_age , max_age={max_age}>"
     "<max_padded_values , max_padded_values={max_padded_values}>"},
    {"cast", "{field}, {dtype}"},
    {"crop_to_bounding_box", "{field}, {offset_height}, {offset_width}, {height}, {width}"},
    {"decode_image",
     "{field}, channels={channels}, apply_orientation={apply_orientation:or true}, "
     "max_pixels={max_pixels}<height , height={height}><width , width={width}>"},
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
constexpr std::string_view newer_options[] = {"allow_reduced_decoding",
                                              "boxes",
                                              "discard_alpha",
                                              "dtype",
                                              "mask_value",
                                              "masks",
                                              "method",
                                              "palette_indices",
                                              "probability",
                                              "weight_by"};

std::string old_value(const PlanOp& op, std::string_view key) {
  const Argument& argument = find_argument(op.node->arguments, key.substr(0, key.find(':')));
  if (argument.role == Role::per_rank && op.is_shared_by_ranks) {
    return argument.name == "rank" ? "" : "the rank's share";
  }
  if (key.ends_with(":names")) return quoted_list(argument.value.as_list_of<std::string>());
  if (key.ends_with(":or true") && argument.is_default) return "true";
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

}  // namespace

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

}  // namespace headrace
