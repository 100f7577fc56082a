#pragma once

namespace headrace {

/// How many forks lie between this process and the one that loaded the library. It tells a child
/// from its parent without a system call.
int fork_depth();

}  // namespace headrace
