#include <fmt/format.h>

#include <atomic>
#include <cmath>
#include <deque>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <span>

#include "ocr/cli/commands.hpp"
#include "ocr/cli/page_job.hpp"
#include "ocr/cli/report.hpp"
#include "ocr/cli/sources.hpp"
#include "ocr/decode/reading.hpp"
#include "terminal/console.hpp"
#include "terminal/json.hpp"
#include "terminal/like_notes.hpp"
#include "terminal/text.hpp"

namespace headrace::ocrtool {
namespace {

Json reading_as_json(const ocr::Reading& line) {
  const auto rounded = [](double confidence) { return std::round(confidence * 1e4) / 1e4; };
  auto characters = Json::array();
  for (const ocr::Character& character : line.details.characters) {
    characters.push_back({{"text", character.text},
                          {"confidence", rounded(character.confidence)},
                          {"left", std::lround(std::floor(character.left))},
                          {"right", std::lround(std::ceil(character.right))}});
  }
  return {{"path", line.name},
          {"text", line.details.text},
          {"confidence", line.details.confidence},
          {"characters", characters}};
}

/// Why images failed, in their order, on the way from the pipeline's threads to the printing one.
class Reasons {
 public:
  void push(const std::string& reason) {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(reason);
  }

  std::string pop() {
    const std::lock_guard lock(mutex_);
    std::string reason = waiting_.at(0);
    waiting_.pop_front();
    return reason;
  }

 private:
  std::mutex mutex_;
  std::deque<std::string> waiting_;
};

/// Prints the readings of lines, in order, and names those that cannot be read.
class Predictor {
 public:
  explicit Predictor(const PredictOptions& options)
      : options_(options),
        model_(options.model.load()),
        backend_(options.hardware.open_and_tell(model_.architecture())) {
    backend_->set_state({.weights = model_.weights});
  }

  void read_all(const std::vector<Source>& sources) {
    if (!options_.output.empty()) copies_ = plan_copies(sources, options_.output, options_.force);
    std::vector<std::string> images;  // Neighbours share a pipeline, and so their batches.
    for (const Source& source : sources) {
      if (source.kind == Source::Kind::image) {
        images.push_back(source.text);
        continue;
      }
      read_images(std::exchange(images, {}));
      if (source.kind == Source::Kind::records) {
        read_records(source.text);
      } else if (source.kind == Source::Kind::page) {
        read_page(source.text);
      } else {
        fail(source.text);
      }
    }
    read_images(images);
    notes_.print();
    if (copies_.empty()) return;
    terminal::print_note(
        fmt::format("Wrote {} to {}.", counted(written_, "page"), printable(options_.output)));
  }

  std::int64_t printed() const { return printed_; }
  std::int64_t failures() const { return failures_; }
  std::int64_t pages_tried() const { return pages_; }

 private:
  void read_images(const std::vector<std::string>& paths) {
    if (!paths.empty()) read_named(ocr::image_files(paths), paths);
  }

  void read_page(const std::string& path) {
    ++pages_;
    std::optional<PageJob> page;
    try {
      page.emplace(path, image_finder_);
    } catch (const std::runtime_error& error) {
      fail_as(path, error.what());
      return;
    }
    if (!page->doubt().empty()) notes_.add("warning", "page", path, page->doubt());
    const std::int64_t printed_before = printed_;
    read_named(page->lines(), page->names(), &*page);
    if (copies_.empty() || (printed_ == printed_before && !page->names().empty())) return;
    page->write(copies_.at(path));
    ++written_;
  }

  /// `names` are those of the lines, which are the page's if there is one.
  void read_named(const Dataset& lines, const std::vector<std::string>& names,
                  PageJob* page = nullptr) {
    // An error does not know its line's name, but the gap that it leaves in the readings does.
    Reasons reasons;
    auto next = names.begin();
    const auto fail_next = [&] { fail_as(*next++, reasons.pop()); };
    ocr::read_lines(*backend_, model_, lines,
                    reading([&](const DataError& error) { reasons.push(error.reason()); }),
                    [&](const ocr::Reading& line) {
                      while (next + 1 < names.end() && *next != line.name) fail_next();
                      if (page) page->set_reading(next - names.begin(), line.details);
                      ++next;
                      print(line);
                    });
    while (next != names.end()) fail_next();
  }

  void read_records(const std::string& path) {
    try {
      ocr::read_lines(*backend_, model_, ocr::image_records(tfrecord(path), options_.image_key),
                      reading([this](const DataError& error) { fail(error.what()); }),
                      [this](const ocr::Reading& line) { print(line); });
    } catch (const Error& error) {
      if (error.origin().file != without_secrets(path)) throw;
      fail(error.what());
    }
  }

  ocr::ReadingOptions reading(std::function<void(const DataError&)> on_error) const {
    return {.threads = options_.hardware.threads,
            .details = options_.json || !copies_.empty(),
            .on_error = std::move(on_error)};
  }

  void print(const ocr::Reading& line) {
    if (options_.json) {
      print_json(reading_as_json(line));
    } else {
      terminal::print_line(fmt::format("{}\t{}", printable(line.name), shown(line.text)));
    }
    terminal::flush_output();
    ++printed_;
  }

  void fail_as(const std::string& name, const std::string& reason) {
    fail(reason.starts_with(name) ? reason : fmt::format("{}: {}", name, reason));
  }

  /// Any thread may call it.
  void fail(std::string_view message) {
    terminal::print_note(printable(message));
    ++failures_;
  }

  const PredictOptions& options_;
  ocr::Model model_;
  std::unique_ptr<ocr::Backend> backend_;
  pages::ImageFinder image_finder_;
  std::map<std::string, std::filesystem::path> copies_;
  terminal::LikeNotes notes_;
  std::int64_t pages_ = 0;
  std::int64_t written_ = 0;
  std::int64_t printed_ = 0;
  std::atomic<std::int64_t> failures_ = 0;
};

}  // namespace

int predict(const PredictOptions& options) {
  Predictor predictor(options);
  predictor.read_all(find_sources(options.inputs, options.output));
  const std::int64_t tried = predictor.printed() + predictor.failures();
  if (predictor.pages_tried() == 0) require_lines(tried, options.inputs);
  if (predictor.failures() == 0) return terminal::exit_done;
  throw std::runtime_error(
      fmt::format("{} of {} could not be read.", with_commas(predictor.failures()),
                  counted(tried, predictor.pages_tried() > 0 ? "line" : "image")));
}

}  // namespace headrace::ocrtool
