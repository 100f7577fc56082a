#pragma once

// The frame of a tool with subcommands. CLI11 is slow to compile, so only the file that holds a
// tool's main() includes this. Its commands take plain option structs.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "terminal/arguments.hpp"
#include "terminal/console.hpp"

namespace headrace::terminal {

/// As in:
///
///     int main(int argc, char** argv) {
///       return terminal::CommandLine::run("tool", "What it is.", argc, argv, [](auto& line) {
///         auto [flags, options] = line.add("count", "What it does.", "tool count data/", count);
///         flags.add_option("RECORDS", options.records, "What to count")->required();
///       });
///     }
class CommandLine {
 public:
  /// Lets `define` add commands, runs the one that was asked for, and returns the exit status.
  static int run(const std::string& name, const std::string& description, int argc, char** argv,
                 const std::function<void(CommandLine&)>& define) {
    return run_tool(name, [&] { return run_or_throw(name, description, argc, argv, define); });
  }

  /// The same, for a caller that is inside run_tool() already.
  static int run_or_throw(const std::string& name, const std::string& description, int argc,
                          char** argv, const std::function<void(CommandLine&)>& define) {
    CommandLine line(name, description);
    define(line);
    return line.dispatch(argc, argv);
  }

  /// Adds a command, which returns its exit status. The caller binds flags to the options.
  template <class Options>
  std::pair<CLI::App&, Options&> add(const std::string& name, const std::string& description,
                                     const std::string& example, int (*command)(const Options&)) {
    const auto options = std::make_shared<Options>();
    CLI::App& flags = *app_.add_subcommand(name, description);
    flags.footer("Example:\n  " + example);
    flags.callback([this, options, command] { chosen_ = [=] { return command(*options); }; });
    return {flags, *options};
  }

 private:
  CommandLine(const std::string& name, const std::string& description) : app_(description, name) {
    app_.set_version_flag("--version", fmt::format("{} {}", name, version()));
    app_.require_subcommand(0, 1);
    app_.get_formatter()->label("SUBCOMMAND", "COMMAND");
    keep_footers_as_written(*app_.get_formatter());
    app_.footer(fmt::format("`{} COMMAND --help` has a command's flags and an example.", name));
  }

  /// Later versions of CLI11 would fill an example as a paragraph, and so break its lines.
  static void keep_footers_as_written(auto& formatter) {
    if constexpr (requires { formatter.enable_footer_formatting(false); }) {
      formatter.enable_footer_formatting(false);
    }
  }

  int dispatch(int argc, char** argv) {
    try {
      for (CLI::App* command : app_.get_subcommands({})) {
        for (CLI::Option* option : command->get_options()) option->transform(unshielded);
      }
      app_.parse(shielded_arguments({argv + std::min(argc, 1), argv + argc}));
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      std::string command = app_.get_name();
      for (const CLI::App* chosen : app_.get_subcommands()) command += " " + chosen->get_name();
      throw UsageError(fmt::format("{}\nSee `{} --help`.", without_shields(error.what()), command));
    }
    if (chosen_) return chosen_();
    std::cerr << app_.help();
    return exit_usage;
  }

  CLI::App app_;
  std::function<int()> chosen_;
};

/// Adds a flag whose value is one of a few words.
template <class Choice, class Target>
CLI::Option* add_choice(CLI::App& flags, const std::string& name, Target& target,
                        const std::string& help,
                        const std::vector<std::pair<std::string, Choice>>& choices) {
  const std::map<std::string, Choice> by_word(choices.begin(), choices.end());
  const auto choose = [&target, by_word](const std::string& word) { target = by_word.at(word); };
  std::vector<std::string> words;
  std::string shown;
  for (const auto& [word, choice] : choices) {
    words.push_back(word);
    shown += (shown.empty() ? "" : "|") + word;
  }
  return flags.add_option_function<std::string>(name, choose, help)
      ->check(CLI::IsMember(words))
      ->option_text(shown);
}

/// For `->transform(...)`: a decimal number from `lowest` to `highest`. Alone, CLI11 would read 010
/// as octal, wrap -1 around in an unsigned type and let NaN through a range.
template <class Number>
CLI::Validator number_in(Number lowest, Number highest = std::numeric_limits<Number>::max()) {
  const auto check = [=](std::string& text) {
    Number value{};
    const char* end = text.data() + text.size();
    const auto [stop, failure] = std::from_chars(text.data(), end, value);
    if (failure == std::errc() && stop == end && value >= lowest && value <= highest) {
      text = fmt::format("{}", value);
      return std::string();
    }
    const char* kind = std::is_integral_v<Number> ? "a whole number" : "a number";
    return highest == std::numeric_limits<Number>::max()
               ? fmt::format("\"{}\" is not {} of at least {}", text, kind, lowest)
               : fmt::format("\"{}\" is not {} from {} to {}", text, kind, lowest, highest);
  };
  return {check, ""};
}

}  // namespace headrace::terminal
