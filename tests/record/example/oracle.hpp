#pragma once

#include <string>

#include "record/example/example.pb.h"

namespace headrace::testing {

/// Checks that ExampleParser finds in `payload` every value of the message that libprotobuf found.
void check_parses_as(const std::string& payload, const proto::Example& expected);
void check_parses_as(const std::string& payload, const proto::SequenceExample& expected);

/// libprotobuf logs each string that it refuses, and some tests give it thousands.
void silence_protobuf();

}  // namespace headrace::testing
