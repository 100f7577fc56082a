#include <unordered_map>

#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {
namespace {

std::string describe_key(const std::string& key) { return in_quotes(key, 60); }

std::string describe_key(std::int64_t key) {
  const bool may_be_a_character = key >= 0 && key <= 0x10ffff;
  return may_be_a_character ? fmt::format("{0} (as a character, U+{0:04X})", key)
                            : std::to_string(key);
}

template <class Key>
auto make_lookup(const Tensor& vocabulary, std::optional<std::int64_t> default_value) {
  auto ids = std::make_shared<std::unordered_map<Key, std::int64_t>>();
  for (const Key& key : vocabulary.values<Key>()) {
    if (!ids->emplace(key, std::ssize(*ids)).second) {
      throw Error("lookup", fmt::format("{} is in the vocabulary twice.", describe_key(key)));
    }
  }
  return [ids, default_value](Tensor& in, Tensor& out, Random& /*random*/) {
    if (in.dtype() != dtype_of<Key>) {
      convert_values(in, dtype_of<Key>, out);
      swap(in, out);
    }
    std::ranges::transform(
        in.values<Key>(), out.reset<std::int64_t>(in.shape()).begin(), [&](const Key& key) {
          if (const auto found = ids->find(key); found != ids->end()) return found->second;
          if (default_value) return *default_value;
          throw Error(fmt::format("{} is not in the vocabulary. Add it, or give a default_value.",
                                  describe_key(key)));
        });
  };
}

}  // namespace

Dataset Dataset::lookup(std::string_view field, const Tensor& vocabulary,
                        const LookupOptions& options) const {
  const bool of_strings = vocabulary.dtype() == DType::string;
  if (vocabulary.shape().rank() != 1 || (!of_strings && !is_integer(vocabulary.dtype()))) {
    throw Error("lookup",
                fmt::format("the vocabulary must be a list of strings or integers, not {}{}.",
                            vocabulary.dtype(), vocabulary.shape()));
  }
  Tensor keys;
  convert_values(vocabulary, of_strings ? DType::string : DType::int64, keys);

  FieldStep step{
      .name = "lookup",
      .arguments = {{"size", Word{counted(static_cast<std::int64_t>(keys.size()), "id")}},
                    unprinted("vocabulary", keys),
                    option("default_value", options.default_value)}};
  step.infer = [of_strings](DType& dtype, Shape& /*shape*/) {
    if (of_strings ? dtype != DType::string : !is_integer(dtype)) {
      throw Error(fmt::format("the vocabulary holds {}, not {}.",
                              of_strings ? "strings" : "integers", dtype));
    }
    dtype = DType::int64;
  };
  if (of_strings) {
    step.apply = make_lookup<std::string>(keys, options.default_value);
  } else {
    step.apply = make_lookup<std::int64_t>(keys, options.default_value);
  }
  step.is_elementwise = true;
  return add_field_step(*this, field, std::move(step));
}

const ByName lookup_by_name("lookup", [](const Dataset& input, const Call& call) {
  return input.lookup(
      call.text("field"), call.tensor("vocabulary"),
      {.default_value = call.has("default_value") ? std::optional(call.integer("default_value"))
                                                  : std::nullopt});
});

}  // namespace headrace
