#pragma once

#include <headrace/export.hpp>

namespace headrace {

/// How many threads a pipeline takes unless it is given a number: one for each core that this
/// process may use, by its affinity mask and its container's quota. Ranks on one host share those
/// cores out. It is worked out anew at each call, so a forked child gets its own answer.
HEADRACE_API int default_threads();

}  // namespace headrace
