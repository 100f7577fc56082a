// truncate, hash_bucket, parse_tensor and decode_raw. The hashes and the messages in hexadecimal
// are TensorFlow's.

#include <zlib.h>

#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

std::string bytes_of_hex(std::string_view digits) {
  std::string bytes;
  for (; !digits.empty(); digits.remove_prefix(2)) {
    bytes += static_cast<char>(std::stoi(std::string(digits.substr(0, 2)), nullptr, 16));
  }
  return bytes;
}

Dataset one_row_of(const Tensor& tensor) { return from_tensors(Element::tuple(tensor)); }

Dataset parsed_hex(std::string_view digits, DType dtype, const ParseTensorOptions& options = {}) {
  return one_row_of(bytes_of_hex(digits)).parse_tensor("0", dtype, options);
}

Tensor only_tensor(const Dataset& dataset) { return read_rows(dataset).at(0)[0]; }

constexpr std::string_view two_by_three =
    "08011208120208021202080322180000c03f000000c000004040000080400000a0400000c040";

TEST_CASE("truncate keeps the start of each list") {
  const Dataset nested =
      from_tensors({{"x", Tensor(Integers{7, 8})}, {"x_row_lengths_0", Tensor(Integers{2})}});
  CHECK_CONTAINS(error_of([&] { nested.truncate("x", 1); }), "no longer fit its row lengths");
  const Dataset rows = from_tensors({{"x", Tensor(Integers{1, 2, 3, 4, 5, 6}, {3, 2})},
                                     {"words", Tensor(Payloads{"a", "b", "c"})},
                                     {"short", Tensor(Integers{9})}})
                           .repeat(3);
  const auto cut = [](const Dataset& input) { return input.truncate({"short", "words", "x"}, 2); };
  CHECK(check_op(rows, cut).at(2) == Element{{"x", Tensor(Integers{1, 2, 3, 4}, {2, 2})},
                                             {"words", Tensor(Payloads{"a", "b"})},
                                             {"short", Tensor(Integers{9})}});
  CHECK(printed(cut(rows).schema()) == "{x: int64[2, 2], words: string[2], short: int64[1]}");
  CHECK_CONTAINS(error_of([] { range(1).truncate("0", 2); }), "a scalar has no length");
  CHECK_CONTAINS(error_of([&] { rows.truncate({"x", "x"}, 2); }), R"("x" is named twice)");
}

TEST_CASE("hash_bucket gives TensorFlow's numbers") {
  const Payloads words{"",
                       "a",
                       "Hello",
                       "TensorFlow",
                       "2.x",
                       "naïve",
                       std::string(20, 'x'),
                       std::string(40, 'y'),
                       std::string(100, 'z'),
                       "-7",
                       "12345678901"};
  const Dataset rows = from_tensor_slices(Tensor(words));
  const auto hash = [](const Dataset& input) { return input.hash_bucket("0", 1000); };
  CHECK(integers(check_op(rows, hash)) ==
        Integers{263, 939, 151, 254, 357, 233, 348, 6, 73, 62, 632});
  CHECK(integers(read_rows(rows.take(2).hash_bucket("0", INT64_MAX))) ==
        Integers{1936946117179621456, 3694432073954588132});
  CHECK(integers(read_rows(hash(one_row_of(Tensor(Integers{-7, 12345678901}))))) ==
        Integers{62, 632});
  CHECK(integers(read_rows(hash(one_row_of(std::int8_t{-7})))) == Integers{62});
  CHECK_CONTAINS(error_of([&] { hash(one_row_of(0.5F)); }), "strings or integers, not float32");
  CHECK_CONTAINS(error_of([&] { rows.hash_bucket("0", 0); }), "num_buckets");
}

TEST_CASE("parse_tensor reads what TensorFlow writes") {
  const Tensor matrix(std::vector<float>{1.5, -2, 3, 4, 5, 6}, {2, 3});
  const auto parse = [](const Dataset& input) {
    return input.parse_tensor("0", DType::float32, {.shape = Shape(Shape::varies, 3)});
  };
  const Dataset messages = one_row_of(bytes_of_hex(two_by_three)).repeat(4);
  CHECK(check_op(messages, parse).at(3)[0] == matrix);
  CHECK(printed(parse(messages).schema()) == "{0: float32[?, 3]}");
  CHECK(read_rows(parse(messages.batch(2))) == read_rows(parse(messages).batch(2)));
  CHECK(!parsed_hex(two_by_three, DType::float32).schema().known());

  const std::vector<std::pair<std::string_view, Tensor>> answers{
      {"0807120412020803420261624200420163", Tensor(Payloads{"ab", "", "c"})},
      {"080912002208f9ffffffffffffff", std::int64_t{-7}},
      {"080a12041202080222020100", Tensor(std::array{true, false})},
      {"08031206120012020803", Tensor(DType::int32, {0, 3})},
      {"080e1204120208012202c03f", Tensor(std::vector{BFloat16(1.5)})},
      {"08051204120208043a0b01feffffffffffffffff01",
       Tensor(std::vector<std::int16_t>{1, -2, -2, -2})},
      {"08131204120208026a028070", Tensor(std::vector(2, Float16(0.5)))},
      {"081712008a010affffffffffffffffff01", UINT64_MAX}};
  for (const auto& [digits, tensor] : answers) {
    CHECK(only_tensor(parsed_hex(digits, tensor.dtype())) == tensor);
  }
}

TEST_CASE("a bad TensorProto is an error that names its record") {
  const ScratchFolder folder;
  const std::vector<std::pair<std::string_view, std::string_view>> faults{
      {"", "not a TensorProto"},
      {two_by_three.substr(0, 40), "not a TensorProto"},
      {"080912002208f9ffffffffffffff", "holds int64, not float32"},
      {"0808", "holds TensorFlow's type 8"},
      {"080112041202080222040000c03f", "content of 4 bytes is no float32[2]"},
      {"080112002a080000c03f0000c03f", "has 2 values for the shape []"},
      {"080112021801", "shape is not known"},
      {"0801120d120b08feffffffffffffffff01", "no tensor can have the shape [-2]"},
      {"0801121012060880808080101206088080808010", "past the limit of 2^40 values"},
      {"0801120812060880808080102d0000c03f", "Repeating the last would pass the limit"}};
  for (const auto& [digits, words] : faults) {
    const Dataset records = tfrecord(
        write_records(folder / "data", {bytes_of_hex(two_by_three), bytes_of_hex(digits)}));
    const std::string message = error_of(records.parse_tensor("record", DType::float32));
    CHECK_CONTAINS(message, words);
    CHECK_CONTAINS(message, "record 1 at byte");
  }
  CHECK_CONTAINS(error_of(parsed_hex(two_by_three, DType::float32, {.shape = Shape(6)})),
                 "the shape [2, 3], not [6]");
}

TEST_CASE("fields that do not fit a shape or each other are errors that name their record") {
  const ScratchFolder folder;
  const Dataset rows =
      tfrecord(write_records(folder / "data", numbered_examples(3)))
          .parse_example({{"tokens", varlen<std::int64_t>()}, {"id", varlen<std::int64_t>()}});
  CHECK_CONTAINS(error_of(rows.skip(1).stack({"id", "tokens"}, "both")), "record 2 at byte");
  CHECK_CONTAINS(error_of(rows.reshape("tokens", {Shape::varies, 2})), "record 1 at byte");
  const std::int64_t half = std::int64_t{1} << 32;
  CHECK_CONTAINS(error_of([&] { rows.reshape("tokens", {half, half}); }), "past the limit");
}

TEST_CASE("decode_raw inflates zlib, up to a limit") {
  const Tensor values(Integers(5000, 7));
  std::string stream(1000, 0);
  uLongf size = stream.size();
  REQUIRE(compress(reinterpret_cast<Bytef*>(stream.data()), &size,
                   reinterpret_cast<const Bytef*>(values.bytes().data()),
                   values.bytes().size()) == Z_OK);
  stream.resize(size);
  const auto decoded = [](const Tensor& strings, std::int64_t max_bytes) {
    return one_row_of(strings).decode_raw(
        "0", DType::int64, {.compression = Compression::zlib, .max_bytes = max_bytes});
  };
  CHECK(only_tensor(decoded(stream, 40'000)) == values);
  CHECK_CONTAINS(error_of(decoded(stream, 39'999)), "inflates past 39,999 bytes");
  CHECK_CONTAINS(error_of(decoded(Tensor(Payloads(2, stream)), 79'999)), "raise max_bytes");
  for (const std::string& damaged : {stream.substr(0, size - 1), stream + stream, std::string()}) {
    CHECK_CONTAINS(error_of(decoded(damaged, 100'000)), "zlib stream is damaged");
  }
}

}  // namespace
}  // namespace headrace::testing
