#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/rows/add_step.hpp"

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

}  // namespace

Dataset Dataset::decode_raw(std::string_view field, DType dtype) const {
  if (dtype == DType::string) throw Error("decode_raw", "the type must be a numeric one.");
  const auto infer = [dtype](DType& type, Shape& shape) {
    if (type != DType::string) throw Error(fmt::format("this needs strings, not {}.", type));
    type = dtype;
    shape = with_last(shape, Shape::varies);
  };
  const auto apply = [dtype](Tensor& in, Tensor& out, Random& /*random*/) {
    reinterpret_strings(in, dtype, out);
  };
  return add_field_step(
      *this, field,
      {.name = "decode_raw", .arguments = {{"dtype", dtype}}, .infer = infer, .apply = apply});
}

const ByName decode_raw_by_name("decode_raw", [](const Dataset& input, const Call& call) {
  return input.decode_raw(call.text("field"), call.dtype("dtype"));
});

}  // namespace headrace
