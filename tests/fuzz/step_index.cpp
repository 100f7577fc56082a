// Indexes of steps. An input is a recipe for damage to the index, and then the one record that is
// indexed, which may be any bytes.

#include <algorithm>

#include "lib/core/values.hpp"
#include "record/example/parser.hpp"
#include "record/example/value_list.hpp"
#include "record/steps/reader.hpp"
#include "record/steps/writer.hpp"
#include "tests/fuzz/ingredients.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/support/files.hpp"

namespace headrace::fuzz {
namespace {

/// What the ordinary parser makes of a feature, if it takes the record.
std::optional<Tensor> list_by_the_parser(std::string_view record, const std::string& key,
                                         DType dtype) try {
  Element row;
  ExampleParser({{key, Feature{dtype, {Shape::varies}}}}).parse(record, row);
  return row[0];
} catch (const Error&) {
  return {};
}

void check_column(step_index::RecordParts& parts, const step_index::Column& column,
                  const std::string& key, std::string_view record) {
  for (const DType dtype : {DType::int64, DType::float32, DType::string}) {
    if (column.list_field != list_field_of(dtype) || column.piece_values == 0) continue;
    const std::optional<Tensor> all = list_by_the_parser(record, key, dtype);
    if (!all) continue;
    require(all->size() == column.count, "an index counts what the parser finds");
    const std::int64_t first = column.count / 3;
    Tensor found;
    parts.read(column, dtype, first, column.count - first, found);
    Tensor expected(dtype, {column.count - 2 * first});
    copy_values(*all, first, expected.size(), expected, 0);
    require(found == expected, "what passes its checksums is what the parser finds");
  }
}

void check_step_index(Choices input) {
  Choices recipe(input.take(16));
  const std::string_view record = input.take();
  const SourceFile file(testing::write_settled_file(scratch_path("episodes"), frame_of(record)));
  NewFile out(scratch_path("index"), true);
  step_index::write_index(file, "stamp", out, [](std::int64_t /*bytes*/) {});
  out.commit();
  const std::string sound = testing::read_file(scratch_path("index"));
  std::string bytes = sound;
  damage(bytes, recipe);

  const auto index = SourceFile(testing::write_settled_file(scratch_path("index"), bytes)).open();
  const auto records = file.open();
  const std::optional<step_index::Header> header = step_index::read_header(*index, "stamp");
  require(header || bytes != sound, "a sound index has its header");
  try {
    if (!header) return;
    step_index::RecordParts parts(*records, *index, step_index::RecordPlace(header->records(0)));
    for (const std::uint32_t key : header->records(0).keys()) {
      check_column(parts, *parts.find(key), header->keys(static_cast<int>(key)), record);
    }
  } catch (const step_index::Unverified&) {
    require(bytes != sound, "a sound index passes its checksums");
  }
}

Seeds make_step_index_seeds() {
  const std::string episode = Example()
                                  .set("a", std::vector<std::int64_t>(90, 300))
                                  .set("b", std::vector(30, 0.5F))
                                  .set("c", std::vector<std::string>(30, "some bytes"))
                                  .set("d", std::vector<std::int64_t>{1, -1})
                                  .serialize();
  return {std::string(16, '\0') + episode, "\1" + std::string(15, '\0') + episode,
          std::string(16, '\0') + episode + Example().set("a", 1).serialize()};
}

}  // namespace

Target step_index_target() { return {make_step_index_seeds, check_step_index}; }

}  // namespace headrace::fuzz
