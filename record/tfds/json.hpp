#pragma once

// JSON as Protocol Buffers writes and accepts it, which is how TFDS describes a dataset. All of
// these throw Error for a value of another type.

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace headrace::tfds_format {

using Json = nlohmann::json;

Json parse_json(std::string_view text);

/// An object's member, by its name in snake case or in camel case. It is null if there is none.
const Json& member(const Json& object, std::string_view name);

// Null is the default of each type.
std::string text_in(const Json& value);
bool flag_in(const Json& value);
std::int64_t integer_in(const Json& value);  ///< It may be in quotes.
const Json& list_in(const Json& object, std::string_view name);
void check_is_object(const Json& value);

}  // namespace headrace::tfds_format
