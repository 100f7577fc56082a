#include "record/tfds/info.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <headrace/error.hpp>
#include <nlohmann/json.hpp>

#include "lib/base/text.hpp"
#include "record/tfds/json.hpp"

namespace headrace::tfds_format {
namespace {

constexpr std::string_view usual_template = "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}";
constexpr std::size_t longest_file_name = 1024;
constexpr std::size_t most_shards = 1'000'000;
constexpr std::int64_t longest_shard = 4'000'000'000;

void check_has_tfrecords(const Json& info) {
  const std::string format = text_in(member(info, "file_format"));
  const Json& others = list_in(info, "alternative_file_formats");
  const auto is_ours = [](const Json& other) { return text_in(other) == "tfrecord"; };
  if (format.empty() || format == "tfrecord" || std::ranges::any_of(others, is_ours)) return;
  throw Error(
      fmt::format("the dataset's files have the format {}, and Headrace reads only TFRecord. "
                  "`tfds convert_format --out_file_format tfrecord` can add those.",
                  in_quotes(format)));
}

Split parse_split(const Json& json) {
  Split split{.name = text_in(member(json, "name")),
              .file_template = text_in(member(json, "filepath_template"))};
  if (split.file_template.empty()) split.file_template = usual_template;
  const auto refuse = [&](std::string_view problem) {
    throw Error(fmt::format("the split {} {}.", in_quotes(split.name), problem));
  };
  const Json& lengths = list_in(json, "shard_lengths");
  if (lengths.empty() && integer_in(member(json, "num_shards")) > 0) {
    refuse("does not say how long its shards are. Read it with tfrecord(), or build it anew");
  }
  if (lengths.size() > most_shards) refuse("has more than a million shards");
  for (const Json& length : lengths) {
    const std::int64_t records = split.shard_lengths.emplace_back(integer_in(length));
    if (records < 0 || records > longest_shard)
      refuse(fmt::format("has a shard of {} records", records));
  }
  return split;
}

std::string value_of_variable(std::string_view variable, const Info& info, const Split& split,
                              std::size_t shard) {
  const std::size_t shards = split.shard_lengths.size();
  const std::size_t digits = std::max<std::size_t>(std::to_string(shards).size(), 5);
  if (variable == "{DATASET}") return info.name;
  if (variable == "{SPLIT}") return split.name;
  if (variable == "{FILEFORMAT}") return "tfrecord";
  if (variable == "{SHARD_INDEX}") return fmt::format("{:0{}}", shard, digits);
  if (variable == "{NUM_SHARDS}") return fmt::format("{:0{}}", shards, digits);
  if (variable == "{SHARD_X_OF_Y}")
    return fmt::format("{0:0{2}}-of-{1:0{2}}", shard, shards, digits);
  throw Error(fmt::format("the file name template has {}, which TFDS does not define.",
                          in_quotes(variable)));
}

}  // namespace

std::string Info::file_name(const Split& split, std::size_t shard) const {
  std::string file;
  for (std::string_view rest = split.file_template;
       !rest.empty() && file.size() <= longest_file_name;) {
    const bool is_variable = rest.starts_with('{');
    const std::string_view part =
        rest.substr(0, is_variable ? std::min(rest.find('}'), rest.size()) + 1 : rest.find('{'));
    file += is_variable ? value_of_variable(part, *this, split, shard) : part;
    rest.remove_prefix(part.size());
  }
  if (file.size() > longest_file_name || file.starts_with('/') ||
      ('/' + file + '/').find("/../") != std::string::npos ||
      file.find('\0') != std::string::npos) {
    throw Error(fmt::format("a shard would be {}, which is no file in the dataset's folder.",
                            in_quotes(file)));
  }
  return file;
}

Info parse_info(std::string_view text) {
  const Json json = parse_json(text);
  check_has_tfrecords(json);
  Info info{.name = text_in(member(json, "name")), .version = text_in(member(json, "version"))};
  for (const Json& entry : list_in(json, "splits")) {
    const Split& split = info.splits.emplace_back(parse_split(entry));
    if (split.shard_lengths.size() > 1 && info.file_name(split, 0) == info.file_name(split, 1)) {
      throw Error(fmt::format("all shards of the split {} have one name.", in_quotes(split.name)));
    }
  }
  return info;
}

}  // namespace headrace::tfds_format
