#include "ocr/training/event_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <headrace/record.hpp>
#include <stdexcept>
#include <system_error>

#include "png/writer.hpp"
#include "tools/ocr/training/event.pb.h"

namespace headrace::ocr {
namespace {

constexpr std::string_view event_file_prefix = "events.out.tfevents.";
constexpr std::uintmax_t max_event_file_bytes = std::uintmax_t{8} << 30U;

std::string event_file_name(std::uint64_t time) {
  return fmt::format("{}{:010}.ocrtool", event_file_prefix, time);
}

/// Nothing for a file of another program.
std::optional<std::uint64_t> time_in_name(std::string_view name) {
  if (!name.starts_with(event_file_prefix)) return {};
  std::uint64_t time = 0;
  std::from_chars(name.data() + event_file_prefix.size(), name.data() + name.size(), time);
  return name == event_file_name(time) ? std::optional(time) : std::nullopt;
}

double wall_time() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

proto::Event event_at(std::int64_t step) {
  proto::Event event;
  event.set_wall_time(wall_time());
  event.set_step(step);
  return event;
}

std::string summary_event(std::int64_t step, const std::string& tag, proto::SummaryValue value) {
  value.set_tag(tag);
  proto::Event event = event_at(step);
  *event.mutable_summary()->add_value() = std::move(value);
  return event.SerializeAsString();
}

/// The start of a session makes a TensorBoard that is running forget all from that step on.
std::string opening_records(std::int64_t first_step) {
  proto::Event version = event_at(0);
  version.set_file_version("brain.Event:2");
  proto::Event start = event_at(first_step);
  start.mutable_session_log()->set_status(1);
  std::string bytes;
  append_record(bytes, version.SerializeAsString());
  append_record(bytes, start.SerializeAsString());
  return bytes;
}

void cut_events(const std::filesystem::path& path, std::int64_t first_step) {
  const std::string bytes = read_whole_file(path, max_event_file_bytes);
  std::string_view rest = bytes;
  std::size_t kept = 0;
  proto::Event event;
  while (const std::optional<std::string_view> record = take_record(rest)) {
    if (!event.ParseFromString(std::string(*record)) || event.step() >= first_step) break;
    if (event.has_summary()) kept = bytes.size() - rest.size();
  }
  if (kept == 0) {
    std::filesystem::remove(path);
  } else if (kept < bytes.size()) {
    std::filesystem::resize_file(path, kept);
  }
}

/// Hands the bytes to the kernel, or returns false with the reason in errno.
bool write_and_flush(const Stream& file, std::string_view bytes) {
  return std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
         std::fflush(file.get()) == 0;
}

}  // namespace

EventFile::EventFile(const std::filesystem::path& directory, std::int64_t first_step)
    : first_step_(first_step) {
  // TensorBoard reads in name order, so the new name must be the last, whatever the clock says.
  auto time = static_cast<std::uint64_t>(wall_time());
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    const std::optional<std::uint64_t> earlier = time_in_name(entry.path().filename().string());
    if (!earlier) continue;
    time = std::max(time, *earlier + 1);
    cut_events(entry, first_step);
  }
  path_ = directory / event_file_name(time);
}

void EventFile::add_scalar(std::int64_t step, const std::string& tag, double value) {
  proto::SummaryValue summary;
  summary.set_scalar(static_cast<float>(value));
  append(summary_event(step, tag, std::move(summary)));
}

void EventFile::add_image(std::int64_t step, const std::string& tag,
                          std::span<const std::uint8_t> grey, int height) {
  proto::SummaryValue summary;
  proto::SummaryValue::Image& image = *summary.mutable_image();
  image.set_height(height);
  image.set_width(static_cast<int>(grey.size() / height));
  image.set_channels(1);
  image.set_png(encode_png(Tensor(grey, {height, image.width(), 1})));
  append(summary_event(step, tag, std::move(summary)));
}

void EventFile::add_text(std::int64_t step, const std::string& tag, const std::string& markdown) {
  constexpr int string_dtype = 7;
  proto::SummaryValue summary;
  summary.mutable_metadata()->mutable_plugin()->set_name("text");
  summary.mutable_tensor()->set_dtype(string_dtype);
  summary.mutable_tensor()->set_string_value(markdown);
  append(summary_event(step, tag, std::move(summary)));
}

// RecordWriter hides a file until it is closed, and TensorBoard must see this one grow.
void EventFile::append(std::string_view event) {
  std::string bytes;
  if (!file_) {
    bytes = opening_records(first_step_);
    file_.reset(std::fopen(path_.c_str(), "wbxe"));
  }
  append_record(bytes, event);
  if (file_ && write_and_flush(file_, bytes)) return;
  throw std::runtime_error(fmt::format("{}: cannot write it: {}.", path_.string(),
                                       std::generic_category().message(errno)));
}

}  // namespace headrace::ocr
