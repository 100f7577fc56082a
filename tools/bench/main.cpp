#include <fmt/format.h>

#include <iostream>

#include "bench/timing.hpp"
#include "bench/train.hpp"
#include "bench/train_input.hpp"
#include "bench/workloads.hpp"
#include "terminal/command_line.hpp"

namespace headrace::bench {
namespace {

struct PipelineOptions {
  std::string workload;
  std::string folder;
  int threads = 0;
  bool stats = false;
  bool resume = false;
  bool once = false;
};

int time_pipeline(const PipelineOptions& options) {
  const Workload workload = workloads().at(options.workload);
  const Timing result = time_passes(workload, options.folder, options.threads, options.once);
  if (options.stats) std::cerr << result.stats << '\n';
  std::string line = fmt::format(
      R"({{"workload": "{}", "elements": {}, "elements_per_s": {:.0f}, "first_batch_s": {:.4f})",
      options.workload, result.elements, result.elements_per_second, result.first_batch_seconds);
  line += fmt::format(R"(, "elements_per_cpu_s": {:.1f})", result.elements_per_cpu_second);
  line += fmt::format(R"(, "serial_share": {:.4f})", result.serial_share);
  line += fmt::format(R"(, "bytes_read_each": {:.0f})", result.bytes_read_each);
  if (result.fill) line += fmt::format(R"(, "fill": {:.4f})", *result.fill);
  if (options.resume) {
    line += fmt::format(
        R"(, "resume_s": {:.4f})",
        time_resuming(workload, options.folder, options.threads, result.elements * 5 / 8));
  }
  std::cout << line << "}\n";
  return 0;
}

struct TrainingOptions {
  std::string model;
  std::string device = "cpu";
};

int time_training(const TrainingOptions& options) {
  const ocr::Device device = options.device == "cuda" ? ocr::Device::cuda : ocr::Device::cpu;
  std::cout << fmt::format(R"({{"model": "{}", "frames_per_s": {:.0f}}})", options.model,
                           train_frames_per_second(options.model, device))
            << '\n';
  return 0;
}

void define_training(terminal::CommandLine& line) {
  auto [flags, options] =
      line.add("train", "Time whole training steps.", "headrace-bench train small", time_training);
  flags.add_option("MODEL", options.model, "The network")
      ->required()
      ->check(CLI::IsMember({"default", "small", "deep"}));
  flags.add_option("--device", options.device, "What to compute on")
      ->check(CLI::IsMember({"cpu", "cuda"}));
}

struct TrainingInputOptions {
  std::vector<std::string> records;
  int threads = 0;
  bool stats = false;
};

int print_training_input(const TrainingInputOptions& options) {
  const TrainingInputSpeed speed = time_training_input(options.records, options.threads);
  if (options.stats) std::cerr << speed.stats << '\n';
  std::cout << fmt::format(R"({{"lines_per_s": {:.0f}}})", speed.lines_per_second) << '\n';
  return 0;
}

void define_training_input(terminal::CommandLine& line) {
  auto [flags, options] = line.add("train-input", "Time the input pipeline of `ocrtool train`.",
                                   "headrace-bench train-input data/train", print_training_input);
  flags.add_option("RECORDS", options.records, "Transcribed lines")->required();
  flags.add_option("--threads", options.threads, "Background threads (default: the CPUs)")
      ->transform(terminal::number_in(1, 1024));
  flags.add_flag("--stats", options.stats, "Print each stage's cost to standard error");
}

void define_commands(terminal::CommandLine& line) {
  define_training(line);
  define_training_input(line);
  for (const auto& [name, make] : workloads()) {
    auto [flags, options] =
        line.add(name, "Time this pipeline.", fmt::format("headrace-bench {} workloads/", name),
                 time_pipeline);
    options.workload = name;
    flags.add_option("DATA_DIR", options.folder, "What make_workloads.py wrote")->required();
    flags.add_option("--threads", options.threads, "Background threads (default: the CPUs)")
        ->transform(terminal::number_in(1, 1024));
    flags.add_flag("--stats", options.stats, "Print each stage's cost to standard error");
    flags.add_flag("--once", options.once, "Time one pass, with none to warm up");
    flags.add_flag("--resume", options.resume, "Also time resuming, five eighths through a pass");
  }
}

}  // namespace
}  // namespace headrace::bench

int main(int argc, char** argv) {
  return headrace::terminal::CommandLine::run("headrace-bench",
                                              "Times Headrace, and prints one line of JSON.", argc,
                                              argv, headrace::bench::define_commands);
}
