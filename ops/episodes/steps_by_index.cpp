#include "ops/episodes/steps_by_index.hpp"

#include <algorithm>
#include <map>

#include "lib/base/checks.hpp"
#include "lib/threads/lazy.hpp"
#include "ops/engine/random_access.hpp"
#include "ops/episodes/episode_table.hpp"
#include "ops/episodes/open_indexes.hpp"
#include "ops/sources/open_files.hpp"
#include "ops/sources/overlapped_reads.hpp"
#include "ops/sources/tfrecord.hpp"
#include "record/example/value_list.hpp"
#include "record/steps/cache.hpp"

namespace headrace {
namespace {

/// Reads only the pieces that it is asked for. It takes only the ordinary case, and throws Error at
/// anything else.
class EpisodeInFile final : public Episode {
 public:
  EpisodeInFile(step_index::RecordParts parts, const std::vector<StoredField>& fields,
                const EpisodeTable::Keys& keys)
      : parts_(std::move(parts)), fields_(fields), keys_(keys) {}

  void read_whole(std::size_t field, Tensor& out) override {
    const step_index::Column* column = parts_.find(keys_.of_values[field]);
    if (column && column->count == 0 && fields_[field].default_value) refuse();
    read_values(field, 0, column ? column->count : 0);
    fields_[field].make_whole(values_, out);
  }

  void read_rows(std::size_t field, std::int64_t first, std::int64_t end, Tensor& out) override {
    const std::int64_t each = fields_[field].values_per_row();
    if (each == 0 || end > UINT32_MAX / each) refuse();
    read_values(field, first * each, end * each);
    fields_[field].make_rows(values_, out);
  }

  std::int64_t count_rows(std::size_t field) override {
    const step_index::Column* column = parts_.find(keys_.of_values[field]);
    const std::int64_t each = fields_[field].values_per_row();
    const std::int64_t values = column ? column->count : 0;
    if (each == 0 || values % each != 0) refuse();
    return values / each;
  }

  std::int64_t offset_of(std::size_t field, std::int64_t row) override {
    if (row == 0) return 0;
    const auto [offset, is_new] = offsets_.try_emplace({field, row});
    if (!is_new) return offset->second;
    const step_index::Column* column = parts_.find(keys_.of_offsets[field]);
    if (column == nullptr || row >= column->count || fields_[field].field.dtype != DType::int64)
      refuse();
    parts_.read(*column, DType::int64, row, row + 1, values_);
    return offset->second = values_.item<std::int64_t>();
  }

 private:
  [[noreturn]] static void refuse() { throw Error("this feature cannot be read in pieces."); }

  void read_values(std::size_t field, std::int64_t first, std::int64_t end) {
    const DType dtype = fields_[field].stored_dtype();
    const step_index::Column* found = parts_.find(keys_.of_values[field]);
    const step_index::Column column = found ? *found : step_index::Column();
    const bool is_of_type = column.list_field == 0 || column.list_field == list_field_of(dtype);
    if (!is_of_type || end > column.count || (end > 0 && column.piece_values == 0)) refuse();
    parts_.read(column, dtype, first, end, values_);
  }

  step_index::RecordParts parts_;
  const std::vector<StoredField>& fields_;
  const EpisodeTable::Keys& keys_;
  Tensor values_;
  std::map<std::pair<std::size_t, std::int64_t>, std::int64_t> offsets_;
};

struct IndexedEpisodes {
  const EpisodeTable& table() const {
    return made_table.get([&] { return EpisodeTable(records, cutter->fields_by_step()); });
  }

  EpisodeRecords records;
  std::shared_ptr<const StepCutter> cutter;
  Lazy<EpisodeTable> made_table{};
};

class StepsByIndex final : public RandomAccess {
 public:
  StepsByIndex(const std::shared_ptr<const IndexedEpisodes>& episodes, const Scope& scope)
      : records_(episodes->records),
        cutter_(*episodes->cutter),
        files_(*records_.source->files),
        table_(episodes->table()),
        open_files_(files_),
        open_indexes_(files_, table_.indexes),
        reads_(std::ranges::any_of(files_, &SourceFile::is_remote)) {
    if (scope.is_made_at_run_time) scope.run->opened_files.note_versions(files_);
  }

  std::int64_t count() const override { return table_.steps; }

  void read(std::span<const std::int64_t> indices, std::span<Row> out) const override {
    reads_.run(indices.size(), [&](std::size_t first, std::size_t count) {
      write_rows(out.subspan(first, count),
                 [&](std::size_t i, Element& row) { read_step(indices[first + i], row); });
    });
  }

 private:
  using Entry = EpisodeTable::Entry;

  /// If the shortcut fails, the whole record decides whether that is an error, and says why.
  void read_step(std::int64_t index, Element& out) const {
    const Entry& episode = table_.episode_of(index);
    const std::int64_t step = index - episode.first_step;
    const std::shared_ptr<const File> file = open_files_.get(episode.part);
    const Origin origin{files_[episode.part].name(), episode.record, episode.place.offset};
    bool doubts_index = false;
    try {
      if (episode.is_regular) return cut_from_pieces(*file, episode, origin, step, out);
    } catch (const step_index::Unverified&) {
      doubts_index = true;
    } catch (const StorageError& error) {
      if (error.origin().file == origin.file) throw;
      doubts_index = true;
    } catch (const Cancelled&) {
      throw;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    }
    Row record;
    read_record(*file, origin, episode.place.size, record);
    if (doubts_index) open_indexes_.renew(episode.part);
    cut_from_whole(record.element(), episode, step, out);
  }

  void cut_from_pieces(const File& file, const Entry& episode, const Origin& origin,
                       std::int64_t step, Element& out) const {
    const std::shared_ptr<const File> index = open_indexes_.get(episode.part);
    EpisodeInFile pieces({file, *index, episode.place}, records_.fields, table_.keys[episode.part]);
    cutter_.cut(pieces, origin, cutter_.count_steps(pieces), step, out);
  }

  void cut_from_whole(Element& record, const Entry& episode, std::int64_t step,
                      Element& out) const {
    const Origin origin = record.origin();
    Element fields;
    for_row(records_.parser->name, origin, [&] { records_.parse(record, fields); });
    EpisodeInMemory whole(fields);
    const std::int64_t steps = for_row("steps", origin, [&] { return cutter_.count_steps(whole); });
    if (steps != episode.steps) {
      step_index::discard(table_.indexes[episode.part]);
      throw Error("steps",
                  "the index of steps does not fit this episode. Run again to make it anew.",
                  origin);
    }
    cutter_.cut(whole, origin, steps, step, out);
  }

  const EpisodeRecords& records_;
  const StepCutter& cutter_;
  const std::vector<SourceFile>& files_;
  const EpisodeTable& table_;
  mutable OpenFiles open_files_;
  mutable OpenIndexes open_indexes_;
  OverlappedReads reads_;
};

}  // namespace

void read_steps_by_index(EpisodeRecords records, std::shared_ptr<const StepCutter> cutter,
                         Definition& op) {
  const std::shared_ptr<const IndexedEpisodes> episodes(
      new IndexedEpisodes{std::move(records), std::move(cutter)});
  op.open_random_access = opens_by_index<StepsByIndex>(episodes);
  op.count_by_index = [episodes] { return episodes->table().steps; };
}

}  // namespace headrace
