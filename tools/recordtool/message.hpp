#pragma once

#include <string_view>

#include "record/example/example.pb.h"
#include "recordtool/commands.hpp"

namespace headrace::recordtool {

/// Tells what a record holds, if it fits a type exactly. An Example has the wire format of a
/// SequenceExample's context, so `parsed` gets either kind. It is left empty for other bytes.
Message recognise(std::string_view record, proto::SequenceExample& parsed);

/// The same, but other bytes become the feature "record", as tfrecord() names them.
Message parse_any(std::string_view record, proto::SequenceExample& parsed);

constexpr std::string_view no_type = "empty";  ///< Of a feature with no list of any type.

/// "int64", "float32", "string" or no_type, or "mixed" for steps that differ.
std::string_view type_of(const proto::Feature& feature);
std::string_view type_of(const proto::FeatureList& steps);

std::int64_t value_count(const proto::Feature& feature);

/// One image file, by its first bytes.
bool holds_one_image(const proto::Feature& feature);

/// UTF-8, with no control characters but those of layout and terminals.
bool reads_as_text(std::string_view bytes);

}  // namespace headrace::recordtool
