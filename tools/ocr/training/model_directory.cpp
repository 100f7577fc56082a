#include "ocr/training/model_directory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <headrace/replace_file.hpp>
#include <random>
#include <ranges>
#include <system_error>
#include <vector>

#include "ocr/model/model_file.hpp"

namespace headrace::ocr {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view checkpoint_prefix = "checkpoint-";
constexpr const char* claim_name = ".owner";
constexpr std::uintmax_t max_claim_bytes = std::uintmax_t{1} << 20U;
constexpr std::uintmax_t max_checkpoint_bytes = std::uintmax_t{8} << 30U;

std::string checkpoint_name(std::int64_t steps) {
  return fmt::format("{}{:09}.ckpt", checkpoint_prefix, steps);
}

std::optional<std::int64_t> steps_in_name(std::string_view name) {
  if (!name.starts_with(checkpoint_prefix)) return {};
  std::int64_t steps = 0;
  std::from_chars(name.data() + checkpoint_prefix.size(), name.data() + name.size(), steps);
  return name == checkpoint_name(steps) ? std::optional(steps) : std::nullopt;
}

bool is_unfinished(const fs::path& file) {
  const std::string target = target_of_unfinished(file);
  return target == best_model_name || target == last_model_name || steps_in_name(target);
}

[[noreturn]] void throw_unwritable(const fs::path& directory, int code) {
  throw std::runtime_error(fmt::format("{}: cannot write models there: {}.", directory.string(),
                                       std::generic_category().message(code)));
}

/// Leaves alone a file that is right already, as the best model mostly is.
void update_file(const fs::path& path, std::string_view bytes) {
  std::error_code absent;
  if (fs::file_size(path, absent) == bytes.size() && read_whole_file(path, bytes.size()) == bytes)
    return;
  replace_file(path, bytes);
}

Checkpoint read_checkpoint(const fs::path& path, std::int64_t steps) {
  const std::string bytes = read_whole_file(path, max_checkpoint_bytes);
  try {
    Checkpoint checkpoint = parse_checkpoint(bytes);
    if (checkpoint.progress.steps == steps) return checkpoint;
    throw std::runtime_error(fmt::format("it was saved as {}. Give it that name again.",
                                         checkpoint_name(checkpoint.progress.steps)));
  } catch (const DamagedCheckpoint&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}: {}", path.string(), error.what()));
  }
}

}  // namespace

ModelDirectory::ModelDirectory(fs::path path) : path_(std::move(path)) {
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) throw_unwritable(path_, error.value());
  if (access(path_.c_str(), R_OK | W_OK | X_OK) != 0) throw_unwritable(path_, errno);
  lock();
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    if (is_unfinished(entry)) fs::remove(entry);
  }
}

// The kernel drops this kind of lock when its process dies, names its holder, and honours it
// across NFS. The file stays, since removing it would let two processes lock different files.
void ModelDirectory::lock() {
  lock_.reset(std::fopen((path_ / ".lock").c_str(), "ae"));
  if (!lock_) throw_unwritable(path_, errno);
  struct flock whole{};
  whole.l_type = F_WRLCK;
  if (fcntl(fileno(lock_.get()), F_SETLK, &whole) == 0) return;
  if (errno != EAGAIN && errno != EACCES) {
    claim_without_lock();
    return;
  }
  fcntl(fileno(lock_.get()), F_GETLK, &whole);
  throw std::runtime_error(fmt::format(
      "{} is in use by another trainer{}. Stop that one, or choose another --model-dir.",
      path_.string(), whole.l_pid > 0 ? fmt::format(" (process {})", whole.l_pid) : ""));
}

// Lustre and NFS are often mounted without locks. Nothing there tells a running trainer from a
// killed one, so the latest to start takes the directory, and an earlier one saves no more.
void ModelDirectory::claim_without_lock() {
  std::random_device entropy;
  claim_ = fmt::format("{:08x}{:08x}\n", entropy(), entropy());
  replace_file(path_ / claim_name, *claim_);
}

void ModelDirectory::require_claim() const {
  if (!claim_ || read_whole_file(path_ / claim_name, max_claim_bytes) == *claim_) return;
  throw std::runtime_error(fmt::format(
      "Another trainer has taken over {}, so this one stops without saving. Give each run its own "
      "--model-dir.",
      path_.string()));
}

std::map<std::int64_t, fs::path> ModelDirectory::checkpoints() const {
  std::map<std::int64_t, fs::path> found;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    if (const auto steps = steps_in_name(entry.path().filename().string())) found[*steps] = entry;
  }
  return found;
}

std::optional<Checkpoint> ModelDirectory::load(const std::function<void(std::string_view)>& warn) {
  std::vector<fs::path> damaged;
  const auto found = checkpoints();
  for (const auto& [steps, path] : std::views::reverse(found)) {
    try {
      Checkpoint checkpoint = read_checkpoint(path, steps);
      for (const fs::path& bad : damaged) fs::rename(bad, bad.string() + ".damaged");
      return checkpoint;
    } catch (const DamagedCheckpoint& error) {
      warn(fmt::format("passing over the damaged {}: {}", path.string(), error.what()));
      damaged.push_back(path);
    }
  }
  if (!damaged.empty()) {
    throw std::runtime_error(fmt::format(
        "Every checkpoint in {0} is damaged. Choose another --model-dir; `--init-from {0}` starts "
        "from the weights that are left.",
        path_.string()));
  }
  require_no_models();
  return {};
}

void ModelDirectory::require_no_models() const {
  for (const char* name : {best_model_name, last_model_name}) {
    if (!fs::exists(path_ / name)) continue;
    throw std::runtime_error(fmt::format(
        "{0} already holds a model, {1}, but no checkpoint to continue from. Choose another "
        "--model-dir; `--init-from {0}` starts from that model.",
        path_.string(), name));
  }
}

void ModelDirectory::save(const Checkpoint& checkpoint, int keep) {
  require_claim();
  update_file(path_ / checkpoint_name(checkpoint.progress.steps), serialize_checkpoint(checkpoint));
  update_file(path_ / last_model_name, serialize_model(checkpoint.model));
  if (checkpoint.standing.best) {
    update_file(path_ / best_model_name, serialize_model(checkpoint.best_model()));
  }
  for (auto all = checkpoints(); std::ssize(all) > keep; all.erase(all.begin())) {
    fs::remove(all.begin()->second);
  }
}

}  // namespace headrace::ocr
