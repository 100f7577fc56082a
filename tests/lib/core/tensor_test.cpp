#include <array>
#include <cmath>

#include "lib/core/fields.hpp"
#include "lib/core/values.hpp"
#include "tests/support/harness.hpp"

namespace headrace::testing {
namespace {

TEST_CASE("a tensor copies values, and knows their type and shape") {
  const std::vector<float> values{1, 2, 3, 4, 5, 6};
  const Tensor matrix(values, {values.size() / 3, 3});
  CHECK(matrix.dtype() == DType::float32);
  CHECK(matrix.shape() == Shape{2, 3});
  CHECK(std::ranges::equal(matrix.values<float>(), values));
  CHECK(Tensor(values, {-1, 2}).shape() == Shape{3, 2});
  CHECK(Tensor(std::vector{true, false}).values<bool>()[0]);
  CHECK(Tensor("cat").item<std::string>() == "cat");
  CHECK(Tensor(DType::int16, {2}) == Tensor(std::array<std::int16_t, 2>{}));
}

TEST_CASE("a tensor refuses to be misread") {
  const Tensor pair(std::vector{1.5, 2.5});
  CHECK(error_of([&] { pair.values<float>(); }) ==
        "asked for float32 values, but the tensor is float64[2].");
  CHECK_CONTAINS(error_of([&] { pair.item<double>(); }), "needs one value");
  CHECK_CONTAINS(error_of([&] { pair.shape()[1]; }), "the shape [2] has no axis 1");
  CHECK_CONTAINS(error_of([] { Tensor("x").bytes(); }), "values<std::string>()");
  CHECK_CONTAINS(error_of([] { Tensor(std::vector{1, 2, 3}, {2, 2}); }),
                 "[2, 2] does not fit 3 values");
  CHECK_CONTAINS(error_of([] { Tensor(std::vector{1, 2}, {-1, -1}); }), "no tensor can have");
  CHECK_CONTAINS(error_of([] { Tensor(DType::uint8, {1 << 30, 1 << 30, 1 << 30}); }),
                 "past the limit");
  CHECK_CONTAINS(error_of([] { with_first(1, {1, 1, 1, 1, 1, 1, 1, 1}); }), "8 dimensions, not 9");
}

TEST_CASE("copies are deep, and moves keep the memory") {
  Element first{{"x", Tensor(std::vector{1, 2})}, {"name", "a"}};
  const int* memory = first["x"].values<int>().data();
  Element copy = first;
  copy["x"].values<int>()[0] = 9;
  const Element moved = std::move(first);
  CHECK(moved["x"].values<int>().data() == memory);
  CHECK(*memory == 1);
  CHECK(moved != copy);
}

TEST_CASE("reset reuses memory that fits, and drops memory that is far too large") {
  Tensor tensor(DType::float32, {100'000});
  const void* memory = tensor.bytes().data();
  CHECK(static_cast<const void*>(tensor.reset<std::int64_t>({40'000}).data()) == memory);
  CHECK(static_cast<const void*>(tensor.reset<std::int64_t>({10}).data()) != memory);
}

TEST_CASE("numbers start on a multiple of 64 bytes") {
  std::vector<Tensor> tensors;
  for (std::int64_t size = 1; size < 300'000; size = size * 3 / 2 + 1) {
    const Tensor& tensor = tensors.emplace_back(DType::uint8, Shape{size});
    CHECK(reinterpret_cast<std::uintptr_t>(tensor.bytes().data()) % 64 == 0);
  }
}

TEST_CASE("equality is by bits") {
  CHECK(Tensor(NAN) == Tensor(NAN));
  CHECK(Tensor(0) != Tensor(0.0F));
  CHECK(Tensor(std::vector{1}) != Tensor(1));
}

TEST_CASE("16-bit floats round to even, and the widest integers convert to their limits") {
  CHECK(BFloat16(1.00390625).bits == 0x3f80);
  CHECK(BFloat16(1.01171875).bits == 0x3f82);
  CHECK(BFloat16(-0x1p-133).bits == 0x8001);
  CHECK(BFloat16(3.4e38).bits == 0x7f80);
  CHECK(std::isnan(static_cast<float>(BFloat16(NAN))));
  CHECK(printed(Tensor(Float16(0.1))) == "float16[] 0.099975586");
  Tensor out;
  convert_values(0x1p63, DType::uint64, out);
  CHECK(out == Tensor(std::uint64_t{1} << 63U));
  CHECK_CONTAINS(error_of([&] { convert_values(0x1p64, DType::uint64, out); }), "cannot hold");
  CHECK_CONTAINS(error_of([&] { convert_values(Float16(-1), DType::uint32, out); }), "cannot hold");
}

TEST_CASE("an element's fields keep their order") {
  Element row = Element::tuple(1, "two");
  row.set("z", 3.5);
  row.set("0", 4);
  row.erase("1");
  CHECK(row == Element{{"0", 4}, {"z", 3.5}});
  CHECK(error_of([&] { row["y"]; }) == R"(there is no field "y". The fields are "0" and "z".)");
  CHECK_CONTAINS(error_of([&] { row[2]; }), "there is no field 2");
  CHECK_CONTAINS(error_of([] { Element({{"a", 1}, {"a", 2}}); }),
                 R"(two fields would be named "a")");
}

TEST_CASE("elements and schemas print for people, with text escaped") {
  const Element row{{"pixels", Tensor(DType::uint8, {3, 3})}, {"te\txt", "caf\u00e9\x1b[2J\xff"}};
  CHECK(printed(row) ==
        "pixels: uint8[3, 3] 0 0 0 0 0 0 0 0 ...\nte\\txt: string[] \"caf\u00e9\\x1b[2J\\xff\"");
  CHECK(printed(Schema{{"x", DType::float32, {Shape::varies, 2}}, {"y", DType::int64}}) ==
        "{x: float32[?, 2], y: int64[]}");
  CHECK(printed(Schema()) == "unknown");
}

TEST_CASE("conforming checks a row, and orders its fields") {
  const Schema schema{{"x", DType::int32, {Shape::varies}}, {"y", DType::string}};
  Element row{{"y", "b"}, {"x", Tensor(std::vector{1})}};
  conform(row, schema);
  CHECK(row == Element{{"x", Tensor(std::vector{1})}, {"y", "b"}});
  row["x"] = 1;
  CHECK_CONTAINS(error_of([&] { conform(row, schema); }),
                 "the row is {x: int32[], y: string[]}, but");
}

}  // namespace
}  // namespace headrace::testing
