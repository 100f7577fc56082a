#pragma once

// Protocol Buffers' own encodings, from its readable formats. `type` is as in "SequenceExample".

#include <string>

namespace headrace::testing {

std::string encode_text(const std::string& type, const std::string& text);
std::string encode_json(const std::string& type, const std::string& json);

}  // namespace headrace::testing
