#include <algorithm>
#include <deque>
#include <headrace/sources.hpp>

#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "ops/combine/pairing.hpp"
#include "ops/engine/random_access.hpp"
#include "ops/engine/row_input.hpp"

namespace headrace {
namespace {

bool is_tuple_field(const std::string& name) {
  return !name.empty() && name.find_first_not_of("0123456789") == std::string::npos;
}

/// Renumbers the tuple fields among `names`, and refuses any other name that comes twice.
Names zipped_names(std::vector<std::string> names) {
  std::size_t count = 0;
  for (std::string& name : names) {
    if (is_tuple_field(name)) name = std::to_string(count++);
  }
  return as_op("zip", [&] { return make_names(std::move(names)); });
}

/// Puts rows side by side.
class Joiner {
 public:
  explicit Joiner(std::size_t parts) : rows_(parts), row_names_(parts) {}

  Element& row(std::size_t part) { return rows_[part]; }

  void join(Element& out) {
    const auto names_of_row = [](const Element& row) { return Internals::names(row).get(); };
    if (!names_ || !std::ranges::equal(rows_, row_names_, {}, names_of_row, &Names::get))
      learn_names();
    Internals::recycle(out, names_, joint_origin());
    std::size_t position = 0;
    for (Element& row : rows_) {
      for (Tensor& tensor : Internals::tensors(row)) swap(out[position++], tensor);
    }
  }

 private:
  /// That of a part from a file, with an identity that all parts have a say in.
  Origin joint_origin() const {
    Origin joint;
    bool is_known = true;
    Random identity(0);
    for (const Element& row : rows_) {
      const Origin& part = row.origin();
      if (joint.file.empty()) joint = part;
      is_known &= part.identity != 0 || !part.file.empty();
      identity = identity.child(part.identity + part.offset);
    }
    joint.identity = is_known ? identity.bits() : 0;
    return joint;
  }

  void learn_names() {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      row_names_[i] = Internals::names(rows_[i]);
      names.insert(names.end(), rows_[i].names().begin(), rows_[i].names().end());
    }
    names_ = zipped_names(std::move(names));
  }

  std::vector<Element> rows_;
  std::vector<Names> row_names_;  // Those that names_ was made from.
  Names names_;
};

class ZipIterator final : public Iterator {
 public:
  ZipIterator(const Scope& scope, CursorReader& from) : joiner_(scope.node->inputs.size()) {
    for (const Scope& ours : scopes_for_pairing(scope)) {
      parts_.emplace_back(scope.node->inputs[parts_.size()], ours, from, std::ssize(parts_));
    }
  }

  bool next(Element& out) override {
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      if (!catch_up(parts_[i], joiner_.row(i))) return false;
    }
    ++place_;
    joiner_.join(out);
    return true;
  }

  void save(Cursor& to) const override {
    for (const Part& part : parts_) part.input.save(to);
  }

 private:
  struct Part {
    Part(const Dataset& dataset, const Scope& scope, CursorReader& from, std::int64_t branch)
        : input(dataset, scope, from, branch), is_paired(scope.demands.is_paired) {}

    RowInput input;
    bool is_paired;
    std::int64_t place = 0;  // Of its next row.
  };

  /// Reads the part's row for the present place. Lost rows take their partners with them, so an
  /// error moves that place on.
  bool catch_up(Part& part, Element& row) {
    while (part.place <= place_) {
      try {
        if (!part.input.next(row)) return false;
        ++part.place;
      } catch (const DataError& error) {
        part.place += part.is_paired ? pairs_lost_by(error) : 1;
        if (part.place <= place_) continue;
        place_ = part.place;
        throw;
      }
    }
    return true;
  }

  static std::int64_t pairs_lost_by(const DataError& error) {
    if (!error.loss().is_exact) {
      throw_pairs_lost(error, "damage has cost an unknown number of rows");
    }
    return rows_lost_by(error);
  }

  Joiner joiner_;
  std::deque<Part> parts_;
  std::int64_t place_ = 0;  // Since it was opened. After a good row, all parts are there.
};

class ZippedRows final : public RandomAccess {
 public:
  explicit ZippedRows(const Scope& scope) {
    for (const Scope& ours : scopes_for_pairing(scope)) {
      const Dataset& input = scope.node->inputs[parts_.size()];
      parts_.push_back(open_random_access(input, ours, std::ssize(parts_)));
      count_ = std::min(count_, parts_.back()->count());
    }
  }

  std::int64_t count() const override { return count_; }

  void read(std::span<const std::int64_t> indices, std::span<Row> out) const override {
    std::vector<std::vector<Row>> rows;
    for (const auto& part : parts_) part->read(indices, rows.emplace_back(indices.size()));
    Joiner joiner(parts_.size());
    write_rows(out, [&](std::size_t i, Element& joined) {
      for (std::size_t part = 0; part < rows.size(); ++part)
        rows[part][i].move_to(joiner.row(part));
      joiner.join(joined);
    });
  }

 private:
  std::vector<std::unique_ptr<RandomAccess>> parts_;
  std::int64_t count_ = INT64_MAX;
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
  const auto varies = [](const Dataset& dataset) { return !properties_of(dataset).is_constant; };
  const auto trace = [has_partners = std::ranges::count_if(datasets, varies) > 1](
                         FieldSet& unsteady, bool places_vary) {
    // Tuple fields are numbered anew, so their old names mean nothing.
    unsteady.all |=
        (has_partners && places_vary) || std::ranges::any_of(unsteady.names, is_tuple_field);
  };
  return Node::make({.name = "zip",
                     .inputs = datasets,
                     .schema = zipped_schema(datasets),
                     .cardinality = shortest_cardinality(datasets),
                     .traits = {.trace = trace,
                                .errors_keep_places = true,
                                .endless_inputs_needed = static_cast<int>(datasets.size())},
                     .open = opens<ZipIterator>(),
                     .open_random_access = opens_by_index<ZippedRows>()});
}

}  // namespace headrace
