#include <fmt/format.h>

#include <filesystem>
#include <headrace/record.hpp>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/text.hpp"
#include "lib/io/file.hpp"
#include "recordtool/commands.hpp"
#include "recordtool/scanner.hpp"
#include "terminal/console.hpp"
#include "terminal/json.hpp"

namespace headrace::recordtool {
namespace {

struct Loss {
  RecordFault fault;
  std::optional<std::int64_t> end{};  // Where the next record or fault starts, if there is one.
};

void check_repair_paths(const RepairOptions& options) {
  check_can_write_to(options.output);
  std::error_code absent;
  if (std::filesystem::equivalent(options.input, options.output, absent)) {
    throw terminal::UsageError("OUT_FILE must not be the damaged file itself");
  }
  if (!options.force && file_exists(options.output)) {
    throw Error({}, "the file exists already. Give --force to replace it.",
                {.file = options.output});
  }
}

void print_losses(const std::vector<Loss>& losses) {
  for (const auto& [fault, end] : losses) {
    const std::string extent =
        end ? counted(*end - fault.origin().offset, "byte") : "all that came after";
    terminal::print_line(fmt::format("{}: lost {}", describe_fault(fault), extent));
  }
}

Json losses_as_json(const std::vector<Loss>& losses) {
  Json faults = Json::array();
  for (const auto& [fault, end] : losses) {
    faults.push_back(fault_as_json(fault));
    faults.back()["bytes_lost"] = end ? Json(*end - fault.origin().offset) : Json();
  }
  return faults;
}

}  // namespace

int repair(const RepairOptions& options) {
  check_repair_paths(options);
  const SourceFile input(options.input);
  Scanner scanner({&input, 1});
  RecordWriter writer(options.output,
                      {.compression = options.compression, .overwrite = options.force});
  std::vector<Loss> losses;
  const auto end_loss_at = [&](std::int64_t offset) {
    if (!losses.empty() && !losses.back().end) losses.back().end = offset;
  };
  const std::int64_t saved = scanner.scan_next(
      [&](std::string_view payload, const Origin& origin) {
        end_loss_at(origin.offset);
        writer.write(payload);
      },
      [&](const RecordFault& fault) {
        end_loss_at(fault.origin().offset);
        losses.push_back({fault});
      });
  if (saved > 0) writer.close();

  if (options.json) {
    print_json({{"records", saved}, {"faults", losses_as_json(losses)}});
  } else {
    print_losses(losses);
  }
  if (saved == 0) {
    throw Error({}, "it has no intact record, so nothing was written.", {.file = options.input});
  }
  if (!options.json) {
    terminal::print_line(fmt::format("Saved {} to {}, past {}", counted(saved, "record"),
                                     printable(options.output),
                                     counted(std::ssize(losses), "fault")));
  }
  return terminal::exit_done;
}

}  // namespace headrace::recordtool
