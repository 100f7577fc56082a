#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/rows/add_step.hpp"
#include "record/compression/inflate.hpp"

namespace headrace {
namespace {

void reinterpret_strings(const Tensor& in, DType dtype, Tensor& out) {
  const std::span<const std::string> strings = in.values<std::string>();
  const std::size_t size = strings.empty() ? 0 : strings.front().size();
  if (size % width_of(dtype) != 0) {
    throw Error(fmt::format("{} do not make whole {} values.",
                            counted(static_cast<std::int64_t>(size), "byte"), dtype));
  }
  out.reset(dtype, with_last(in.shape(), static_cast<std::int64_t>(size / width_of(dtype))));
  auto* to = reinterpret_cast<char*>(out.bytes().data());
  for (const std::string& string : strings) {
    if (string.size() != size) {
      throw Error(
          fmt::format("the strings differ in length: {} and {} bytes.", size, string.size()));
    }
    to = std::copy(string.begin(), string.end(), to);
  }
  if (dtype == DType::boolean) {
    for (std::byte& byte : out.bytes()) byte = std::min(byte, std::byte{1});
  }
}

void inflate_strings(Tensor& strings, const DecodeRawOptions& options) {
  auto left = static_cast<std::size_t>(options.max_bytes);
  for (std::string& string : strings.values<std::string>()) {
    std::string inflated;
    if (!inflate_at_most(string, options.compression, left, inflated)) {
      throw Error(fmt::format("it inflates past {}. If that is right, raise max_bytes.",
                              counted(options.max_bytes, "byte")));
    }
    left -= inflated.size();
    string.swap(inflated);
  }
}

constexpr std::array compression_words{"none", "gzip", "zlib"};

}  // namespace

Dataset Dataset::decode_raw(std::string_view field, DType dtype,
                            const DecodeRawOptions& options) const {
  check_argument("decode_raw", "max_bytes", options.max_bytes, 0);
  if (dtype == DType::string) throw Error("decode_raw", "the type must be a numeric one.");
  const auto infer = [dtype](DType& type, Shape& shape) {
    if (type != DType::string) throw Error(fmt::format("this needs strings, not {}.", type));
    type = dtype;
    shape = with_last(shape, Shape::varies);
  };
  const auto apply = [dtype, options](Tensor& in, Tensor& out, Random& /*random*/) {
    if (options.compression != Compression::none) inflate_strings(in, options);
    reinterpret_strings(in, dtype, out);
  };
  const Word compression{compression_words.at(static_cast<std::size_t>(options.compression))};
  return add_field_step(
      *this, field,
      {.name = "decode_raw",
       .arguments = {{"dtype", dtype},
                     option("compression", compression, {"none"}),
                     option("max_bytes", options.max_bytes, DecodeRawOptions().max_bytes)},
       .infer = infer,
       .apply = apply});
}

const ByName decode_raw_by_name("decode_raw", [](const Dataset& input, const Call& call) {
  const std::string word = call.text("compression");
  const auto* found = std::ranges::find(compression_words, word);
  if (found == compression_words.end()) {
    throw Error(
        "decode_raw",
        fmt::format(R"(compression must be "none", "gzip" or "zlib", not {}.)", in_quotes(word)));
  }
  return input.decode_raw(
      call.text("field"), call.dtype("dtype"),
      {.compression = static_cast<Compression>(found - compression_words.begin()),
       .max_bytes = call.integer("max_bytes")});
});

}  // namespace headrace
