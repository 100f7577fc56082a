// An index of steps as a release wrote it. While its version stays, so must its bytes.

#include <numeric>

#include "record/steps/reader.hpp"
#include "record/steps/writer.hpp"
#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

TEST_CASE("an index of steps of version 1 is written and read as ever") {
  const ScratchFolder folder;
  Integers ids(60);
  std::iota(ids.begin(), ids.end(), 100);
  const Example episode = Example()
                              .set("ids", ids)
                              .set("ids_row_lengths_0", Integers{20, 0, 40})
                              .set("frames", Payloads{"a", std::string(900, 'b'), "c"});
  const SourceFile records(write_records(folder / "episodes", {episode.serialize()}));
  NewFile fresh(folder / "index", false);
  step_index::write_index(records, "stamp", fresh, [](std::int64_t /*bytes*/) {});
  fresh.commit();
  CHECK(read_file(folder / "index") == read_file(STORED_INDEX));

  const auto index = SourceFile(STORED_INDEX).open();
  const auto file = records.open();
  CHECK(!step_index::read_header(*index, "another stamp"));
  const step_index::Header header = step_index::read_header(*index, "stamp").value();
  step_index::RecordParts parts(*file, *index, step_index::RecordPlace(header.records(0)));
  const auto key = std::ranges::find(header.keys(), "ids") - header.keys().begin();
  Tensor values;
  parts.read(*parts.find(key), DType::int64, 38, 41, values);
  CHECK(values == Tensor(Integers{138, 139, 140}));
}

}  // namespace
}  // namespace headrace::testing
