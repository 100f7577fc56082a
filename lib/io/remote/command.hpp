#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace headrace::remote {

/// Runs a program from the PATH, with no shell and no input, and returns what it printed. Throws
/// Error if it is missing, fails, prints over a megabyte, or takes too long. The reason is a clause
/// with no full stop. It holds nothing that the program wrote, since that may be a secret.
std::string output_of(std::vector<std::string> command, std::chrono::milliseconds longest);

}  // namespace headrace::remote
