#pragma once

// CLI11 has a language of its own: "[a,b]" is a list of a and b, "++" ends a command, and so does
// "--" once the command has a path. Such arguments pass through it behind a shield: a first byte
// that means nothing to it, and that each option takes off again.

#include <string>
#include <vector>

namespace headrace::terminal {

/// The arguments after the program's name, last first, as CLI::App::parse takes them.
std::vector<std::string> shielded_arguments(const std::vector<std::string>& typed);

/// An option's value, as it was typed.
std::string unshielded(std::string value);

/// A message that quotes arguments.
std::string without_shields(std::string message);

}  // namespace headrace::terminal
