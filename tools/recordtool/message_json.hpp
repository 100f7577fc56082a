#pragma once

// Protobuf's JSON mapping, as one line of ASCII, with features in name order.

#include <string>
#include <string_view>

#include "record/example/example.pb.h"

namespace headrace::recordtool {

std::string json_of(const proto::Example& example);
std::string json_of(const proto::SequenceExample& sequence);

/// As a google.protobuf.BytesValue: base64, in quotes.
std::string json_of(std::string_view bytes);

}  // namespace headrace::recordtool
