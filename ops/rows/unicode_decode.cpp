#include <utf8proc.h>
#include <vector>

#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {
namespace {

void decode_utf8(const std::string& text, bool nfc, Tensor& out) {
  const auto options = static_cast<utf8proc_option_t>(nfc ? UTF8PROC_STABLE | UTF8PROC_COMPOSE : 0);
  thread_local std::vector<utf8proc_int32_t> codes;
  const auto decompose = [&] {
    return utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                              std::ssize(text), codes.data(), std::ssize(codes), options);
  };
  codes.resize(text.size() + 1);
  utf8proc_ssize_t count = decompose();
  if (count < 0) throw Error(fmt::format("the text {} is not UTF-8.", in_quotes(text, 60)));
  if (count > std::ssize(codes)) {
    codes.resize(count);
    decompose();
  }
  if (nfc) count = utf8proc_normalize_utf32(codes.data(), count, options);
  std::copy_n(codes.begin(), count, out.reset<std::int32_t>({count}).begin());
}

}  // namespace

Dataset Dataset::unicode_decode(std::string_view field, const UnicodeDecodeOptions& options) const {
  const auto infer = [](DType& dtype, Shape& shape) {
    if (dtype != DType::string || shape.rank() != 0) {
      throw Error(
          fmt::format("this needs one string, not {}{}. Decode before batching.", dtype, shape));
    }
    dtype = DType::int32;
    shape = {Shape::varies};
  };
  const auto apply = [options](Tensor& in, Tensor& out, Random& /*random*/) {
    decode_utf8(in.item<std::string>(), options.nfc, out);
  };
  return add_field_step(*this, field,
                        {.name = "unicode_decode",
                         .arguments = {option("nfc", options.nfc)},
                         .infer = infer,
                         .apply = apply});
}

const ByName unicode_decode_by_name("unicode_decode", [](const Dataset& input, const Call& call) {
  return input.unicode_decode(call.text("field"), {.nfc = call.flag("nfc")});
});

}  // namespace headrace
