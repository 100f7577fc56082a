#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>

#include "lib/text.hpp"
#include "ocr/model_file.hpp"
#include "ocr/reading.hpp"
#include "ocr/unicode.hpp"
#include "ocrtool/commands.hpp"
#include "ocrtool/report.hpp"
#include "terminal/console.hpp"

namespace headrace::ocrtool {
namespace {

/// Prints the readings of image files, in order, and names those that cannot be read.
class Predictor {
 public:
  explicit Predictor(const PredictOptions& options)
      : options_(options),
        model_(ocr::load_model(options.model)),
        backend_(options.hardware.open_and_tell(model_.architecture())) {
    backend_->set_state({.weights = model_.weights});
  }

  /// Returns how many images failed.
  std::int64_t read_all(std::span<const std::string> paths) {
    std::int64_t failures = 0;
    while (!paths.empty() && read_until_failure(paths)) {
      // A bad image takes its batch with it, so that batch is tried again an image at a time.
      const std::size_t suspects = std::min<std::size_t>(paths.size(), ocr::reading_batch_size);
      for (const std::string& path : paths.first(suspects)) failures += read_alone(path) ? 0 : 1;
      paths = paths.subspan(suspects);
    }
    return failures;
  }

 private:
  /// Takes each path off the front as it is printed.
  std::optional<std::string> read_until_failure(std::span<const std::string>& paths) {
    const Dataset lines = ocr::image_files({paths.begin(), paths.end()});
    try {
      ocr::read_lines(*backend_, model_, lines, options_.hardware.threads,
                      [&](const ocr::Reading& line) {
                        print(line);
                        paths = paths.subspan(1);
                      });
    } catch (const DataError& error) {
      return error.reason();
    }
    return std::nullopt;
  }

  bool read_alone(const std::string& path) {
    std::span<const std::string> one(&path, 1);
    const std::optional<std::string> reason = read_until_failure(one);
    if (!reason) return true;
    const bool named = reason->starts_with(path);
    terminal::print_note(printable(named ? *reason : fmt::format("{}: {}", path, *reason)));
    return false;
  }

  void print(const ocr::Reading& line) const {
    terminal::print_line(
        options_.json ? as_json_line({{"path", line.name}, {"text", ocr::to_utf8(line.text)}})
                      : fmt::format("{}\t{}", printable(line.name), shown(line.text)));
    terminal::flush_output();
  }

  const PredictOptions& options_;
  ocr::Model model_;
  std::unique_ptr<ocr::Backend> backend_;
};

}  // namespace

int predict(const PredictOptions& options) {
  const std::int64_t failures = Predictor(options).read_all(options.images);
  if (failures == 0) return terminal::exit_done;
  throw std::runtime_error(fmt::format("{} of {} could not be read.", with_commas(failures),
                                       counted(std::ssize(options.images), "image")));
}

}  // namespace headrace::ocrtool
