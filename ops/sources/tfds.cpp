#include <headrace/tfds.hpp>

#include "lib/base/checks.hpp"
#include "lib/base/url.hpp"
#include "lib/core/fields.hpp"
#include "ops/rows/add_step.hpp"
#include "ops/rows/parse_example.hpp"
#include "ops/sources/tfds.hpp"
#include "ops/sources/tfds_decoders.hpp"
#include "ops/sources/tfrecord.hpp"
#include "record/tfds/parser.hpp"

namespace headrace {
namespace {

Setting settings_of_stored(const std::vector<StoredField>& fields) {
  Setting::List all;
  for (const StoredField& stored : fields) {
    all.emplace_back(
        Setting::List{stored.key, stored.field.dtype, stored.field.shape, stored.default_value});
  }
  return all;
}

/// Fields that ops have put after the record stay.
Dataset parse_features(const std::shared_ptr<const tfds_format::Parser>& parser,
                       const Dataset& records) {
  const std::vector<Field>& given = records.schema().fields();
  std::vector<Field> fields = parser->schema().fields();
  fields.insert(fields.end(), given.begin() + 1, given.end());
  const auto convert = [parser](Element& row, Element& out) {
    parser->parse(row[0].item<std::string>(), out);
    for (std::size_t i = 1; i < row.size(); ++i) add_field(out, row.names()[i], std::move(row[i]));
  };
  return add_step(records,
                  {.name = "parse_features",
                   .arguments = {{"fields", *names_of(parser->schema())},
                                 unprinted("features", settings_of_stored(parser->fields()))},
                   .schema = as_op("tfds", [&] { return Schema(std::move(fields)); }),
                   .convert = convert,
                   .details = ParsesStoredFields{parser->fields()}});
}

}  // namespace

Dataset tfds_records(const tfds_format::Folder& folder, std::string_view split,
                     const FileOptions& options) {
  const std::vector<tfds_format::ShardSlice> slices = folder.slices(split);
  const std::vector<SourceFile> files = folder.find_shards(slices);
  std::vector<FilePart> parts;
  std::vector<std::int64_t> bounds;
  std::int64_t count = 0;
  for (const tfds_format::ShardSlice& slice : slices) {
    const RecordRange range{slice.first, slice.end, slice.split->shard_lengths[slice.shard]};
    parts.push_back({.file = files[parts.size()], .records = range});
    bounds.insert(bounds.end(), {range.first, range.end});
    count += range.end - range.first;
  }
  Definition source = define_record_source("tfds", std::move(parts), options);
  source.arguments.front() = {"split", split};
  source.arguments.push_back(unprinted("records", bounds));
  source.cardinality = count;
  return Node::make(std::move(source));
}

Dataset tfds(const std::string& folder, std::string_view split, const TfdsOptions& options) {
  return as_op("tfds", [&] {
    const tfds_format::Folder found(folder);
    const std::vector<tfds_format::Leaf> leaves = found.features(options.fields);
    LateDecoding late{
        .encoded = tfds_records(found, split, {options.num_parallel_reads, options.shuffle_files}),
        .parse =
            std::bind_front(parse_features, std::make_shared<const tfds_format::Parser>(leaves))};
    for (const tfds_format::Leaf& leaf : leaves) {
      if (leaf.encoding == tfds_format::Encoding::image && !options.decode_images) continue;
      for (FieldDecoder& decoder : decoders_of(leaf)) late.decoders.push_back(std::move(decoder));
    }
    return late.dataset();
  });
}

TfdsInfo tfds_info(const std::string& folder) {
  const tfds_format::Folder found(folder);
  TfdsInfo info{.folder = without_secrets(found.path()),
                .name = found.info().name,
                .version = found.info().version};
  for (const tfds_format::Split& split : found.info().splits)
    info.splits[split.name] = split.count();
  for (const tfds_format::Leaf& leaf : found.all_features()) {
    if (leaf.labels_file.empty()) continue;
    std::vector<std::string> names = found.class_names(leaf);
    const std::int64_t classes = std::max<std::int64_t>(leaf.classes, std::ssize(names));
    if (classes > 0) info.num_classes[leaf.name] = classes;
    if (!names.empty()) info.class_names[leaf.name] = std::move(names);
  }
  return info;
}

}  // namespace headrace
