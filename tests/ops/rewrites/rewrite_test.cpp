// Each rewrite, by the plan before and after. The harness shows that the two give the same rows.

#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

std::string plan_before(const Dataset& dataset) {
  return dataset.explain({.threads = 4, .rewrite = false});
}
std::string plan_after(const Dataset& dataset) { return dataset.explain({.threads = 4}); }

Dataset parse_both(const Dataset& records) {
  return records.parse_example({{"id", fixed<std::int64_t>()}, {"tokens", varlen<std::int64_t>()}});
}

TEST_CASE("a run of steps is one stage, up to a step with a limit") {
  const auto nothing = [](Element& /*row*/) {};
  const Dataset rows =
      range(9).map(nothing, {.num_parallel_calls = 2}).select({"0"}).cast("0", DType::int8);
  CHECK(plan_before(rows) == R"(range(0, 9)
  .map(num_parallel_calls=2)
  .select("0")
  .cast("0", int8))");
  CHECK(plan_after(rows) == R"(range(0, 9)
  .map(num_parallel_calls=2)  [on 2 threads]
  .select("0") + cast("0", int8)  [on 4 threads])");
  check_dataset(rows);
  CHECK(plan_after(range(9).rename("0", "id")) == plan_before(range(9).rename("0", "id")));
}

TEST_CASE("batches are stacked in parallel, unless their rows cannot be had again") {
  CHECK(plan_before(range(9).batch(2)) == "range(0, 9)\n  .batch(2)");
  CHECK(plan_after(range(9).batch(2)) == "range(0, 9)\n  .batch(2)  [on 4 threads]");
  const Dataset generated = from_generator([] { return std::optional<Element>(); }).batch(2);
  CHECK(plan_after(generated) == "from_generator()\n  .batch(2)");
}

TEST_CASE("records are parsed into batches, through rename, ignore_errors and select") {
  const ScratchFolder folder;
  const Dataset records = tfrecord(write_records(folder / "a", numbered_examples(30)));
  const Dataset batches =
      parse_both(records).rename("id", "0").ignore_errors().select({"0"}).batch(4);
  CHECK(plan_before(batches) == R"(tfrecord(1 file)  [on 4 threads]
  .parse_example("id" and "tokens")
  .rename("id", "0")
  .ignore_errors(max_errors=100)
  .select("0")
  .batch(4))");
  CHECK(plan_after(batches) ==
        "tfrecord(1 file)  [on 4 threads]\n"
        R"(  .parse_example("id" and "tokens") + rename("id", "0") + )"
        R"(ignore_errors(max_errors=100) + select("0") + batch(4)  [on 4 threads])");
  CHECK(integers(check_dataset(batches)) == integers(read_rows(range(30))));
}

TEST_CASE("a bad record shifts the batches exactly, even if select drops its bad feature") {
  const ScratchFolder folder;
  Payloads payloads = numbered_examples(400);
  for (const int bad : {0, 5, 6, 150, 399})
    payloads[bad] = Example().set("id", bad).set("tokens", 1.5).serialize();
  const std::string path = write_records(folder / "a", payloads);
  write_file(path, read_file(path).replace(read_file(path).find(payloads[9]), 1, "?"));
  const Dataset rows = parse_both(tfrecord(path));

  const Rows before = check_dataset(ignoring_errors(rows).select({"id"}).batch(32));
  CHECK(integers(before, "id").size() == 394);
  CHECK(check_dataset(ignoring_errors(rows.select({"id"}).batch(32))) == before);
  CHECK(
      check_dataset(ignoring_errors(rows).select({"tokens", "id"}).padded_batch(32)).at(1)["id"] ==
      before.at(1)["id"]);
}

TEST_CASE("only the crop is decoded") {
  const Dataset images = from_tensors({{"image", ""}}).decode_image("image");
  const Dataset crops = images.random_resized_crop("image", {.height = 8, .width = 6});
  CHECK(plan_before(crops) == R"(from_tensors("image")
  .decode_image("image")
  .random_resized_crop("image", 8, 6))");
  CHECK_CONTAINS(
      plan_after(crops.flip_up_down("image")),
      R"(.decode_image("image", only the crop) + random_resized_crop("image", 8, 6) + flip)");
}

TEST_CASE("rows of every kind come out of a large shuffle as they went in") {
  const auto varied = [](Element& row) {
    const std::int64_t id = row[0].item<std::int64_t>();
    row.set("text", Tensor(std::vector(id % 3, std::string(id % 40, 'x'))));
    row.set("matrix", Tensor(DType::uint16, {id % 2, id % 97 == 0 ? 40'000 : id % 5}));
    if (id % 7 == 0) row.set(std::to_string(100 + id % 23), 1.5);
  };
  const Dataset rows = range(700).map(varied).concatenate(range(700, 900));
  const Rows in_order = read_rows(rows);
  const Rows shuffled = read_rows(rows.shuffle(300));
  CHECK(integers(shuffled) == integers(read_rows(range(900).map([](Element&) {}).shuffle(300))));
  for (const Element& row : shuffled) REQUIRE(row == in_order.at(row[0].item<std::int64_t>()));
}

}  // namespace
}  // namespace headrace::testing
