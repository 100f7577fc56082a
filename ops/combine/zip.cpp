#include <algorithm>
#include <exception>
#include <headrace/sources.hpp>

#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "ops/engine/node.hpp"

namespace headrace {
namespace {

/// Renumbers the tuple fields among `names`, and refuses any other name that comes twice.
Names zipped_names(std::vector<std::string> names) {
  std::size_t count = 0;
  for (std::string& name : names) {
    if (!name.empty() && name.find_first_not_of("0123456789") == std::string::npos)
      name = std::to_string(count++);
  }
  return as_op("zip", [&] { return make_names(std::move(names)); });
}

class ZipIterator final : public Iterator {
 public:
  ZipIterator(const std::vector<Dataset>& datasets, const Context& context, CursorReader& from) {
    parts_.reserve(datasets.size());
    for (const Dataset& dataset : datasets)
      parts_.push_back({Input(dataset, context, from, std::ssize(parts_))});
  }

  bool next(Element& out) override {
    // A bad row takes its partners with it, or all later rows would pair up wrongly.
    std::exception_ptr error;
    bool has_ended = false;
    for (auto part = parts_.begin(); part != parts_.end() && !has_ended; ++part) {
      try {
        has_ended = !part->input.next(part->row);
      } catch (const DataError&) {
        if (!error) error = std::current_exception();
      }
    }
    if (error) std::rethrow_exception(error);
    if (!has_ended) join(out);
    return !has_ended;
  }

  void save(Cursor& to) const override {
    for (const Part& part : parts_) part.input.save(to);
  }

 private:
  struct Part {
    Input input;
    Element row{};
    Names names{};  // Those that names_ was made from.
  };

  void join(Element& out) {
    const auto is_as_before = [](const Part& part) {
      return part.names == Internals::names(part.row);
    };
    if (!names_ || !std::ranges::all_of(parts_, is_as_before)) learn_names();
    const auto from_a_file = std::ranges::find_if(
        parts_, [](const Part& part) { return !part.row.origin().file.empty(); });
    Internals::recycle(out, names_,
                       from_a_file == parts_.end() ? Origin() : from_a_file->row.origin());
    std::size_t position = 0;
    for (Part& part : parts_) {
      for (std::size_t i = 0; i < part.row.size(); ++i) swap(out[position++], part.row[i]);
    }
  }

  void learn_names() {
    std::vector<std::string> names;
    for (Part& part : parts_) {
      part.names = Internals::names(part.row);
      names.insert(names.end(), part.row.names().begin(), part.row.names().end());
    }
    names_ = zipped_names(std::move(names));
  }

  std::vector<Part> parts_;
  Names names_;
};

Schema zipped_schema(const std::vector<Dataset>& datasets) {
  std::vector<Field> fields;
  std::vector<std::string> names;
  for (const Dataset& dataset : datasets) {
    if (!dataset.schema().known()) return {};
    for (const Field& field : dataset.schema().fields()) {
      fields.push_back(field);
      names.push_back(field.name);
    }
  }
  const Names zipped = zipped_names(std::move(names));
  for (std::size_t i = 0; i < fields.size(); ++i) fields[i].name = (*zipped)[i];
  return Schema(std::move(fields));
}

std::int64_t shortest_cardinality(const std::vector<Dataset>& datasets) {
  std::int64_t shortest = Dataset::infinite;
  for (const Dataset& dataset : datasets) {
    const std::int64_t rows = dataset.cardinality();
    if (rows == Dataset::unknown) return rows;
    if (shortest == Dataset::infinite || (rows >= 0 && rows < shortest)) shortest = rows;
  }
  return shortest;
}

}  // namespace

Dataset zip(const std::vector<Dataset>& datasets) {
  if (datasets.empty()) throw Error("zip", "give at least one dataset.");
  return Dataset({.name = "zip",
                  .inputs = datasets,
                  .schema = zipped_schema(datasets),
                  .cardinality = shortest_cardinality(datasets),
                  .open = opens<ZipIterator>(datasets)});
}

}  // namespace headrace
