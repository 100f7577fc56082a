#include "ops/sources/file_source.hpp"

#include <algorithm>
#include <numeric>

#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "ops/engine/row_input.hpp"

namespace headrace {
namespace {

FilePass plan_pass(const Scope& scope) {
  const FileSource& source = *scope.node->details_if<FileSource>();
  const std::vector<FilePart>& located = source.located->get([&] {
    std::vector<FilePart> all = *source.parts;
    for (FilePart& part : all) source.format->locate(part);
    return all;
  });
  std::vector<FilePart> parts;
  std::vector<FileExtent> extents;
  for (const std::size_t number : order_of_parts(scope)) {
    const FilePart& part = parts.emplace_back(located[number]);
    extents.push_back({part.file, part.start.offset, part.end});
  }
  const std::int64_t at_once =
      std::clamp<std::int64_t>(std::ssize(parts), 1, source.options.num_parallel_reads);
  const std::int64_t budget = scope.run->read_ahead_bytes;
  scope.stage->most_threads = scope.run->executor.threads();
  return {*source.format, std::move(parts),
          make_file_sequence(std::move(extents), {at_once, budget}), budget / at_once};
}

FilePlace read_place(CursorReader& from) { return {.record = from.read(), .offset = from.read()}; }

void write_place(const FileStream& stream, Cursor& to) {
  to.write(static_cast<std::int64_t>(stream.part()));
  to.write(stream.place().record);
  to.write(stream.place().offset);
}

/// One stream goes on from file to file, and keeps its buffers.
class FilesInOrder final : public RowIterator {
 public:
  FilesInOrder(const Scope& scope, CursorReader& from) : pass_(plan_pass(scope)) {
    if (pass_.parts.empty()) return;
    const std::size_t part = from.read(std::ssize(pass_.parts) - 1);
    stream_.emplace(pass_, part, pass_.parts.size(), read_place(from), scope);
  }

  std::size_t read(std::span<Row> out) override { return stream_ ? stream_->read(out) : 0; }

  void save(Cursor& to) const override {
    if (stream_) write_place(*stream_, to);
  }

 private:
  const FilePass pass_;
  std::optional<FileStream> stream_;
};

/// Files take turns by row and never by timing, as in an interleave.
class FilesInTurn final : public RowIterator {
 public:
  FilesInTurn(std::int64_t at_once, const Scope& scope, CursorReader& from)
      : at_once_(at_once),
        scope_(scope),
        pass_(plan_pass(scope)),
        next_part_(from.read(std::ssize(pass_.parts))),
        streams_(from.read(at_once)),
        turn_(from.read(std::ssize(streams_))) {
    for (std::unique_ptr<FileStream>& stream : streams_) {
      const std::int64_t part = from.read(vacant, static_cast<std::int64_t>(next_part_) - 1);
      if (part != vacant) stream = open(part, read_place(from));
    }
  }

  std::size_t read(std::span<Row> out) override {
    while (find_stream()) {
      const bool found = streams_[turn_]->read(out.first(1)) > 0;
      if (!found) streams_[turn_].reset();
      ++turn_;
      if (found) return 1 + read_ready_rows(out.subspan(1));
    }
    return 0;
  }

  void save(Cursor& to) const override {
    to.write(static_cast<std::int64_t>(next_part_));
    to.write(std::ssize(streams_));
    to.write(static_cast<std::int64_t>(turn_));
    for (const std::unique_ptr<FileStream>& stream : streams_) {
      stream ? write_place(*stream, to) : to.write(vacant);
    }
  }

 private:
  static constexpr std::int64_t vacant = -1;

  std::unique_ptr<FileStream> open(std::size_t part, FilePlace place) const {
    return std::make_unique<FileStream>(pass_, part, part + 1, place, scope_);
  }

  /// Moves the turn to an open file, opening one if its place is vacant. False if none is left.
  bool find_stream() {
    while (true) {
      const bool has_more = next_part_ < pass_.parts.size();
      if (turn_ == streams_.size() && turn_ < at_once_ && has_more) streams_.emplace_back();
      if (streams_.empty()) return false;
      if (turn_ == streams_.size()) turn_ = 0;
      if (!streams_[turn_] && has_more) streams_[turn_] = open(next_part_++, {});
      if (streams_[turn_]) return true;
      streams_.erase(streams_.begin() + static_cast<std::ptrdiff_t>(turn_));
    }
  }

  std::size_t read_ready_rows(std::span<Row> out) {
    std::size_t count = 0;
    for (; count < out.size() && find_stream() && streams_[turn_]->read_if_ready(out[count]);
         ++count) {
      ++turn_;
    }
    return count;
  }

  const std::size_t at_once_;
  const Scope& scope_;
  const FilePass pass_;
  std::size_t next_part_;
  std::vector<std::unique_ptr<FileStream>> streams_;
  std::size_t turn_;
};

}  // namespace

Argument count_of(const std::vector<SourceFile>& files) {
  return {"files", Word{counted(std::ssize(files), "file")}};
}

std::vector<FilePart> whole_files(const std::vector<SourceFile>& files) {
  std::vector<FilePart> parts;
  parts.reserve(files.size());
  for (const SourceFile& file : files) parts.push_back({file});
  return parts;
}

Definition define_file_source(std::string_view op, const FileFormat& format,
                              std::vector<FilePart> parts, const FileOptions& options) {
  check_argument(op, "num_parallel_reads", options.num_parallel_reads, 1, longest_cycle);
  std::vector<SourceFile> files;
  files.reserve(parts.size());
  for (const FilePart& part : parts) files.push_back(part.file);
  Definition definition = define_file_source(
      {&format, std::make_shared<std::vector<FilePart>>(std::move(parts)), options});
  definition.name = op;
  definition.arguments.insert(definition.arguments.begin(), count_of(files));
  definition.files = std::make_shared<const std::vector<SourceFile>>(std::move(files));
  return definition;
}

Definition define_file_source(const FileSource& source) {
  const auto [at_once, shuffles] = source.options;
  return {
      .name = source.format->name,
      .arguments = {option("num_parallel_reads", at_once, 1), option("shuffle_files", shuffles)},
      .schema = {{source.format->fields->front(), DType::string}},
      .traits = {.is_random = shuffles,
                 .order = shuffles ? Order::drawn : Order::fixed,
                 .can_fail = true,
                 .errors_keep_places = at_once == 1,
                 .max_threads = 0},
      .open = at_once == 1 ? opens<FilesInOrder>() : opens<FilesInTurn>(at_once),
      .details = source};
}

std::vector<std::size_t> order_of_parts(const Scope& scope) {
  const FileSource& source = *scope.node->details_if<FileSource>();
  if (scope.is_made_at_run_time && scope.node->files) {
    scope.run->opened_files.note_versions(*scope.node->files);
  }
  std::vector<std::size_t> order(source.parts->size());
  std::iota(order.begin(), order.end(), 0);
  if (!source.options.shuffle_files) return order;
  Random random = scope.random_for_order({});
  for (std::int64_t left = std::ssize(order); left > 1; --left) {
    std::swap(order[left - 1], order[random.below(left)]);
  }
  return order;
}

}  // namespace headrace
