#include "ops/episodes/step_cutter.hpp"

#include <algorithm>
#include <headrace/random.hpp>
#include <map>

#include "lib/base/text.hpp"
#include "lib/core/ragged.hpp"
#include "lib/core/values.hpp"

namespace headrace {
namespace {

std::int64_t size_of_window(const StepWindow& window) { return window.last - window.first + 1; }

}  // namespace

std::optional<std::string> Cutting::name_in_step(const std::string& field) const {
  const std::string start = options.prefix.empty() ? "" : options.prefix + '/';
  return field.starts_with(start) ? std::optional(field.substr(start.size())) : std::nullopt;
}

/// Works out what each field of an episode becomes. Row lengths and shapes follow their values.
class StepCutter::Planner {
 public:
  Planner(StepCutter& cutter, const Cutting& cutting) : cutter_(cutter), cutting_(cutting) {
    const std::vector<std::string>& fields = *cutter.fields_;
    for (std::size_t i = 0; i < fields.size(); ++i) positions_[fields[i]] = i;
    for (const auto& [field, position] : positions_) {  // Values come before what follows them.
      if (!planned_.contains(position)) plan(field, position);
    }
    check_all_are_used();
    std::vector<std::string> names;
    for (auto& [position, outputs] : planned_) {
      for (auto& [name, output] : outputs) {
        names.push_back(std::move(name));
        cutter.outputs_.push_back(std::move(output));
      }
    }
    cutter.names_ = make_names(std::move(names));
  }

 private:
  void plan(const std::string& field, std::size_t position) {
    const std::optional<std::string> name = cutting_.name_in_step(field);
    if (!name) return add(field, {.field = position});
    step_fields_.push_back(*name);
    const auto window = cutting_.options.windows.find(*name);
    const bool has_window = window != cutting_.options.windows.end();
    Output output{.field = position,
                  .kind = has_window ? Output::of_window : Output::of_step,
                  .window = has_window ? window->second : StepWindow()};
    plan_row_lengths(field, *name, output);
    cutter_.by_step_.push_back(output.levels.empty() ? position : output.levels.front());
    add(*name, output);
    if (has_window)
      add(*name + "_is_padding", {position, Output::padding_of_window, output.window});
    if (!cutting_.with_shape_fields.contains(field)) return;
    output.field = positions_.at(shape_field_of(field));
    add(shape_field_of(*name), output);
  }

  /// One step has one level less. The steps of a window are its outermost level.
  void plan_row_lengths(const std::string& field, const std::string& name, Output& values) {
    const std::size_t lost = values.kind == Output::of_step ? 1 : 0;
    for (std::size_t level = 0; positions_.contains(row_lengths_name(field, level)); ++level) {
      Output lengths = values;
      lengths.field = positions_.at(row_lengths_name(field, level));
      planned_.try_emplace(lengths.field);
      if (level >= lost) add(row_lengths_name(name, level - lost), lengths);
      values.levels.push_back(lengths.field);
    }
  }

  void add(const std::string& name, const Output& output) {
    planned_[output.field].emplace_back(name, output);
  }

  void check_all_are_used() const {
    if (step_fields_.empty()) {
      throw Error(fmt::format("no field starts with {}. The fields are {}. Give another prefix.",
                              in_quotes(cutting_.options.prefix + '/'),
                              quoted_list(*cutter_.fields_)));
    }
    for (const auto& [name, window] : cutting_.options.windows) {
      if (std::ranges::binary_search(step_fields_, name)) continue;
      throw Error(fmt::format("there is a window for {}, but the steps' fields are {}.",
                              in_quotes(name), quoted_list(step_fields_)));
    }
  }

  StepCutter& cutter_;
  const Cutting& cutting_;
  std::map<std::string, std::size_t> positions_;
  std::map<std::size_t, std::vector<std::pair<std::string, Output>>> planned_;
  std::vector<std::string> step_fields_;
};

StepCutter::StepCutter(Names fields, const Cutting& cutting) : fields_(std::move(fields)) {
  const Planner planner(*this, cutting);
}

Schema StepCutter::schema(const Schema& episodes) const {
  std::vector<Field> fields;
  for (const Output& output : outputs_) {
    Field field = episodes.fields()[output.field];
    if (output.kind != Output::repeated && field.shape.rank() == 0) {
      throw Error(fmt::format("{} is a scalar, so it has no steps.", in_quotes(field.name)));
    }
    if (output.kind == Output::padding_of_window) {
      field = {.dtype = DType::boolean, .shape = {size_of_window(output.window)}};
    } else if (!output.levels.empty()) {
      field.shape[0] = Shape::varies;
    } else if (output.kind == Output::of_window) {
      field.shape[0] = size_of_window(output.window);
    } else if (output.kind == Output::of_step) {
      field.shape = without_first(field.shape);
    }
    field.name = (*names_)[fields.size()];
    fields.push_back(std::move(field));
  }
  return Schema(std::move(fields));
}

std::int64_t StepCutter::count_steps(Episode& episode) const {
  const auto rows_in = [&](std::size_t field) { return episode.count_rows(field); };
  const auto check = [&](std::size_t field, std::size_t other, const char* verb,
                         std::int64_t rows) {
    if (rows_in(field) == rows) return;
    throw Error(fmt::format("{} has the length {}, but {} {} {}.", in_quotes((*fields_)[field]),
                            with_commas(rows_in(field)), in_quotes((*fields_)[other]), verb,
                            with_commas(rows)));
  };
  const std::int64_t steps = rows_in(by_step_.front());
  for (const std::size_t field : by_step_) check(field, by_step_.front(), "has", steps);
  for (const Output& output : outputs_) {
    if (output.levels.empty()) continue;
    const std::size_t lengths = output.levels.back();
    check(output.field, lengths, "adds up to", episode.offset_of(lengths, rows_in(lengths)));
  }
  return steps;
}

void StepCutter::cut(Episode& episode, const Origin& origin, std::int64_t steps, std::int64_t step,
                     Element& out) const {
  Internals::recycle(out, names_, origin);
  Internals::origin(out).identity = Random(origin.identity).child(step).bits();
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const Output& output = outputs_[i];
    if (output.kind == Output::repeated) {
      episode.read_whole(output.field, out[i]);
    } else if (output.kind == Output::padding_of_window) {
      std::int64_t at = step + output.window.first;
      for (bool& is_padding : out[i].reset<bool>({size_of_window(output.window)})) {
        is_padding = at < 0 || at >= steps;
        ++at;
      }
    } else {
      cut_window(output, episode, steps, step, out[i]);
      const bool is_one_row = output.kind == Output::of_step && output.levels.empty();
      if (is_one_row) out[i].reshape(without_first(out[i].shape()));
    }
  }
}

/// Reads the steps that lie within the episode, and repeats the first or the last as need be.
void StepCutter::cut_window(const Output& output, Episode& episode, std::int64_t steps,
                            std::int64_t step, Tensor& out) {
  const StepWindow wanted{step + output.window.first, step + output.window.last};
  const auto nearest = [&](std::int64_t at) { return std::clamp<std::int64_t>(at, 0, steps - 1); };
  const auto start = [&](std::int64_t at) {
    for (const std::size_t lengths : output.levels) at = episode.offset_of(lengths, at);
    return at;
  };
  const std::int64_t first = start(nearest(wanted.first));
  const std::int64_t end = start(nearest(wanted.last) + 1);
  if (wanted.first >= 0 && wanted.last < steps)
    return episode.read_rows(output.field, first, end, out);

  Tensor within;
  episode.read_rows(output.field, first, end, within);
  const auto rows_of = [&](std::int64_t at) { return start(nearest(at) + 1) - start(nearest(at)); };
  std::int64_t rows = 0;
  for (std::int64_t at = wanted.first; at <= wanted.last; ++at) rows += rows_of(at);
  const Shape row = without_first(within.shape());
  const std::size_t row_size = size_of(row);
  out.reset(within.dtype(), with_first(rows, row));
  for (std::int64_t at = wanted.first, done = 0; at <= wanted.last; done += rows_of(at++)) {
    copy_values(within, (start(nearest(at)) - first) * row_size, rows_of(at) * row_size, out,
                done * row_size);
  }
}

}  // namespace headrace
