#pragma once

#include <string_view>

#include "record/example.pb.h"
#include "recordtool/commands.hpp"

namespace headrace::recordtool {

/// Tells what a record holds, as far as its bytes can. An Example has the wire format of a
/// SequenceExample's context, so `parsed` gets either kind. It is left empty for other bytes.
Message recognise(std::string_view record, proto::SequenceExample& parsed);

}  // namespace headrace::recordtool
