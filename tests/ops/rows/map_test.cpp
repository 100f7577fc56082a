// Ops that change each row: map, cast, select, rename, and those for text and bytes.

#include <cmath>
#include <latch>
#include <set>

#include "tests/support/harness.hpp"

namespace headrace::testing {
namespace {

void add_noise(Element& row, Random& random) {
  row["0"].values<std::int64_t>()[0] += 100 * random.below(1'000'000);
}

Tensor changed(const Tensor& value, const std::function<Dataset(const Dataset&)>& op) {
  return check_op(from_tensors({{"x", value}}).repeat(2), op).at(0)["x"];
}

TEST_CASE("map keeps the order, in place or by returning a row") {
  const auto in_place = [](Element& row) { row.set("twice", 2 * row["0"].item<std::int64_t>()); };
  CHECK(integers(check_op(range(4), [&](const Dataset& rows) { return rows.map(in_place); }),
                 "twice") == Integers{0, 2, 4, 6});
  const auto returning = [](const Element& row) { return Element{{"y", row["0"]}}; };
  CHECK(integers(read_rows(range(5000).map(returning)), "y") == integers(read_rows(range(5000))));
}

TEST_CASE("each row, epoch and map has a generator of its own") {
  const Rows rows =
      check_op(range(10), [](const Dataset& input) { return input.map(add_noise).repeat(2); },
               {.ignores_extra_errors = false});
  std::set<std::int64_t> draws;
  for (const std::int64_t value : integers(rows)) draws.insert(value / 100);
  CHECK(draws.size() == 20);

  const auto draw = [](const char* name) {
    return [name](Element& row, Random& random) { row.set(name, random.below(INT64_MAX)); };
  };
  const Rows fused = read_rows(range(9).map(draw("a")).map(draw("b")));
  CHECK(integers(fused, "a") != integers(fused, "b"));
  CHECK(fused ==
        read_rows(range(9).map(draw("a")).prefetch().map(draw("b"), {.num_parallel_calls = 1})));
}

TEST_CASE("map really runs on several threads") {
  std::latch all_inside(3);
  Pipeline run =
      range(3).map([&](Element&) { all_inside.arrive_and_wait(); }).iterate({.threads = 3});
  CHECK(read_rows(run).size() == 3);
}

TEST_CASE("with one call at a time, a function needs no lock") {
  Integers seen;
  const auto note = [&](Element& row) { seen.push_back(row["0"].item<std::int64_t>()); };
  Pipeline run = range(3000).map(note, {.num_parallel_calls = 1}).iterate({.threads = 8});
  const Integers rows = integers(read_rows(run));
  CHECK(seen == rows);
}

TEST_CASE("a function's exception comes in its place, with the original inside") {
  const Dataset rows = range(2000).map([](Element& row) {
    if (row["0"].item<std::int64_t>() == 1500) throw std::range_error("too bright");
  });
  CHECK(read_rows(rows.prefetch().take(1500)).size() == 1500);  // Read ahead, but never reached.
  Pipeline run = rows.iterate({.threads = 8});
  CHECK(read_rows(run, 1500).size() == 1500);
  bool was_thrown = false;
  try {
    read_rows(run);
  } catch (const DataError& error) {
    was_thrown = true;
    CHECK(std::string(error.what()) == "map: too bright");
    CHECK_THROWS_AS(std::rethrow_if_nested(error), std::range_error);
  }
  CHECK(was_thrown);
  CHECK_THROWS_AS(read_rows(run), DataError);
}

TEST_CASE("a declared schema is checked on rows, and lets later ops be checked at once") {
  const Dataset rows = range(3).map([](Element&) {}, {.schema = {{"0", DType::float32}}});
  CHECK(error_of(rows) == "map: the row is {0: int64[]}, but its schema is {0: float32[]}.");
  CHECK_CONTAINS(error_of([&] { rows.cast("1", DType::int32); }),
                 R"(cast: there is no field "1". The fields are "0")");
  CHECK_CONTAINS(error_of(range(3).map([](Element&) {}).cast("1", DType::int32)),
                 R"(cast: there is no field "1")");
}

TEST_CASE("select and rename") {
  const Dataset rows = from_tensors({{"a", 1}, {"b", "two"}, {"c", 3.0}}).repeat(3);
  for (const Dataset& input : {rows, rows.map([](Element&) {})}) {
    CHECK(check_op(input, [](const Dataset& all) {
            return all.select({"c", "b"}).rename("b", "z");
          }).at(2) == Element{{"c", 3.0}, {"z", "two"}});
    CHECK_CONTAINS(error_of([&] { read_rows(input.rename("a", "b")); }),
                   R"(rename: two fields would be named "b")");
    CHECK_CONTAINS(error_of([&] { read_rows(input.select({"d"})); }),
                   R"(select: there is no field "d")");
  }
}

TEST_CASE("cast cuts fractions, and refuses what does not fit") {
  const auto to = [](DType dtype) {
    return [dtype](const Dataset& rows) { return rows.cast("x", dtype); };
  };
  CHECK(changed(Tensor(std::vector{-0.9, 255.9}), to(DType::uint8)) ==
        Tensor(std::vector<std::uint8_t>{0, 255}));
  CHECK(changed(Tensor(std::vector{0, 7}), to(DType::boolean)) == Tensor(std::vector{false, true}));
  CHECK(changed(-0x1p63, to(DType::int64)) == Tensor(INT64_MIN));
  CHECK(changed(std::uint8_t{200}, to(DType::float32)) == Tensor(200.0F));
  for (const auto& [value, dtype] : std::vector<std::pair<Tensor, DType>>{
           {256, DType::uint8}, {-1, DType::uint16}, {NAN, DType::int32}, {0x1p63, DType::int64}}) {
    CHECK_CONTAINS(error_of(from_tensors({{"x", value}}).cast("x", dtype)),
                   "cannot hold the value");
  }
  CHECK_CONTAINS(error_of([] { from_tensors({{"x", "1"}}).cast("x", DType::int32); }),
                 "string does not convert to int32");
}

TEST_CASE("decode_raw reads little-endian values") {
  const auto as = [](DType dtype) {
    return [dtype](const Dataset& rows) { return rows.decode_raw("x", dtype); };
  };
  CHECK(changed(Tensor(std::vector<std::string>{"\x01\x02\xff\xff", "abcd"}), as(DType::int16)) ==
        Tensor(std::vector<std::int16_t>{0x0201, -1, 0x6261, 0x6463}, {2, 2}));
  CHECK(changed("\x07", as(DType::boolean)) == Tensor(std::vector{true}));
  CHECK_CONTAINS(error_of(as(DType::float32)(from_tensors({{"x", "12345"}}))),
                 "5 bytes do not make whole float32 values");
}

TEST_CASE("unicode_decode gives code points, composed on request and never by compatibility") {
  const auto decode = [](bool nfc) {
    return [nfc](const Dataset& rows) { return rows.unicode_decode("x", {.nfc = nfc}); };
  };
  const std::string text = "e\u0301\u017f\U0001F600";
  CHECK(changed(text, decode(false)) == Tensor(std::vector{0x65, 0x301, 0x17f, 0x1f600}));
  CHECK(changed(text, decode(true)) == Tensor(std::vector{0xe9, 0x17f, 0x1f600}));
  CHECK(changed("\u0390\u0390", decode(true)) ==
        Tensor(std::vector{0x390, 0x390}));  // Longer when decomposed.
  CHECK(changed(std::string("a\0b", 3), decode(true)).size() == 3);
  CHECK(changed("", decode(true)).size() == 0);
  CHECK_CONTAINS(error_of(decode(false)(from_tensors({{"x", "caf\xe9"}}))),
                 R"("caf\xe9" is not UTF-8)");
}

TEST_CASE("lookup turns characters and words into ids") {
  const Tensor letters(std::vector<int>{'c', 'a', 't'});
  CHECK(changed("tact", [&](const Dataset& rows) {
          return rows.unicode_decode("x").lookup("x", letters);
        }) == Tensor(Integers{2, 1, 0, 2}));
  CHECK_CONTAINS(error_of(from_tensors({{"x", "\u00e4"}}).unicode_decode("x").lookup("x", letters)),
                 "U+00E4) is not in the vocabulary");

  const Tensor words(std::vector<std::string>{"cat", "dog"});
  CHECK(changed("eel", [&](const Dataset& rows) {
          return rows.lookup("x", words, {.default_value = -1});
        }) == Tensor(std::int64_t{-1}));
  CHECK_CONTAINS(error_of([&] { range(1).lookup("0", words); }),
                 "the vocabulary holds strings, not int64");
  CHECK_CONTAINS(error_of([] { range(1).lookup("0", Tensor(std::vector{1, 1})); }), "twice");
}

TEST_CASE("copy adds a field that goes its own way") {
  const Dataset numbers = range(3);
  for (const Dataset& input : {numbers, numbers.map([](Element&) {})}) {
    const Rows rows = check_op(
        input, [](const Dataset& all) { return all.copy("0", "b").cast("0", DType::uint8); });
    CHECK(rows.at(2) == Element{{"0", std::uint8_t{2}}, {"b", std::int64_t{2}}});
    CHECK_CONTAINS(error_of([&] { read_rows(input.copy("0", "0")); }), "\"0\"");
    CHECK_CONTAINS(error_of([&] { read_rows(input.copy("a", "b")); }), "\"a\"");
  }
}

TEST_CASE("stack replaces fields with one that has them side by side") {
  const auto stacked = [](const Dataset& rows) { return rows.stack({"b", "a"}, "a"); };
  const Dataset rows =
      from_tensors(
          {{"a", Tensor(std::array{1, 2, 3})}, {"c", "text"}, {"b", Tensor(std::array{4, 5, 6})}})
          .repeat(2);
  const Element expected{{"c", "text"}, {"a", Tensor(std::array{4, 1, 5, 2, 6, 3}, {3, 2})}};
  CHECK(check_op(rows, stacked).at(1) == expected);
  const auto with_b = [&](const Tensor& b) {
    return rows.map([b](Element& row) { row["b"] = b; });
  };
  CHECK(check_op(with_b(Tensor(std::array{4, 5, 6})), stacked).at(1) == expected);
  CHECK_CONTAINS(error_of(stacked(with_b(Tensor(std::array{4})))),
                 R"("b" is int32[1] and "a" is int32[3])");
  CHECK_CONTAINS(error_of([&] { rows.stack({"a", "c"}, "d"); }), "need one type and shape");
  CHECK_CONTAINS(error_of([&] { rows.stack({}, "d"); }), "at least one field");
}

TEST_CASE("reshape keeps the values, and works out the open dimension") {
  const std::array values{1, 2, 3, 4, 5, 6};
  const auto in_threes = [](const Dataset& rows) { return rows.reshape("x", {Shape::varies, 3}); };
  CHECK(changed(Tensor(values), in_threes) == Tensor(values, {2, 3}));
  CHECK(changed(Tensor(), in_threes).shape() == Shape{0, 3});
  const Dataset rows = from_tensors({{"x", Tensor(values)}});
  CHECK(in_threes(rows).schema()["x"].shape == Shape{2, 3});
  CHECK_CONTAINS(error_of(rows.map([](Element&) {}).reshape("x", {Shape::varies, 4})),
                 "the shape [?, 4] does not fit the 6 values of [6]");
  CHECK_CONTAINS(error_of([&] { rows.reshape("x", {5}); }), "does not fit");
  CHECK_CONTAINS(error_of([&] { rows.reshape("x", {-1, -1}); }), "only one dimension");
  CHECK_CONTAINS(error_of([&] { rows.reshape("x", {-1, 0}); }), "only one dimension");
}

}  // namespace
}  // namespace headrace::testing
