#include "ops/rows/parse_example.hpp"

#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "lib/core/fields.hpp"
#include "lib/core/stacker.hpp"
#include "lib/core/values.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/rows/add_step.hpp"
#include "record/example/batch_parser.hpp"
#include "record/example/parser.hpp"

namespace headrace {
namespace {

constexpr std::string_view record_field = "record";

void check_records(DType dtype, const Shape& shape) {
  if (dtype != DType::string || shape.rank() > 1) {
    throw Error(fmt::format("this needs a record or a batch of records, not {}{}.", dtype, shape));
  }
}

class RecordConverter {
 public:
  RecordConverter(std::string op, const ParsesRecords& parsing, const Schema& input)
      : op_(std::move(op)),
        parser_(parsing.parser),
        watch_(parsing.watch),
        input_names_(names_of(input)),
        schema_(schema_after(input)),
        names_(names_of(schema_)) {}

  const Schema& schema() const { return schema_; }

  void operator()(Element& row, Element& out) const {
    if (row.size() == 1) return parse(row, row[0], out);
    const Tensor& records = row[record_field];
    thread_local Element parsed;
    parse(row, records, parsed);
    const bool is_as_known = std::ranges::equal(row.names(), *input_names_);
    Internals::recycle(out, is_as_known ? names_ : names_beside(parsed, row));
    Internals::row_origins(out).swap(Internals::row_origins(parsed));
    auto place = std::ranges::swap_ranges(Internals::tensors(parsed), Internals::tensors(out)).in2;
    for (Tensor& other : Internals::tensors(row)) {
      if (&other != &records) swap(other, *place++);
    }
  }

 private:
  static Names names_beside(const Element& parsed, const Element& row) {
    std::vector<std::string> names(parsed.names().begin(), parsed.names().end());
    std::ranges::remove_copy(row.names(), std::back_inserter(names), record_field);
    return make_names(std::move(names));
  }

  Schema schema_after(const Schema& input) const {
    if (!input.known()) return {};
    const Field& records =
        input.fields().size() == 1 ? input.fields().front() : input[record_field];
    check_records(records.dtype, records.shape);
    const Schema parsed =
        records.shape.rank() == 0 ? parser_->schema() : stacker().schema(records.shape[0]);
    std::vector<Field> fields = parsed.fields();
    for (const Field& field : input.fields()) {
      if (&field != &records) fields.push_back(field);
    }
    return Schema(std::move(fields));
  }

  void parse(Element& row, const Tensor& records, Element& out) const {
    check_records(records.dtype(), records.shape());
    for (const std::string& record : records.values<std::string>()) watch_->see(record);
    if (records.shape().rank() == 0) {
      parser_->parse(records.item<std::string>(), out);
    } else {
      parse_batch(row, records.values<std::string>(), out);
    }
  }

  Stacker stacker() const { return {op_, parser_->schema(), Padding()}; }

  void parse_batch(Element& batch, std::span<const std::string> records, Element& out) const {
    if (records.empty()) throw Error("the batch has no records.");
    Stacker batcher = stacker();
    const std::vector<std::string_view> views(records.begin(), records.end());
    if (BatchParser(*parser_, batcher).parse(views, out)) {
      Internals::row_origins(out) = Internals::row_origins(batch);
      return;
    }
    thread_local std::vector<Element> rows;
    if (rows.size() < records.size()) rows.resize(records.size());
    for (std::size_t i = 0; i < records.size(); ++i) {
      const Origin& origin = Internals::origin_of_row(batch, i);
      try {
        parser_->parse(records[i], rows[i]);
      } catch (const Error& error) {
        throw Error(op_, error.reason(), origin);
      }
      Internals::origin(rows[i]) = origin;
    }
    batcher.stack(std::span(rows).first(records.size()), out);
  }

  std::string op_;
  std::shared_ptr<const ExampleParser> parser_;
  std::shared_ptr<AbsenceWatch> watch_;
  Names input_names_;
  Schema schema_;
  Names names_;
};

Setting settings_of(const std::optional<Features>& features) {
  if (!features) return {};
  Setting::List all;
  for (const auto& [name, feature] : *features) {
    all.emplace_back(Setting::List{name, feature.dtype, feature.shape, feature.default_value});
  }
  return all;
}

Dataset add_parser(const Dataset& input, const std::string& op, const Features& features,
                   const std::optional<Features>& sequence) {
  return as_op(op, [&] {
    const auto parser = std::make_shared<const ExampleParser>(features, sequence);
    const ParsesRecords parsing{parser, std::make_shared<AbsenceWatch>(op, features, sequence)};
    const RecordConverter converter(op, parsing, input.schema());
    Step step{.name = op,
              .arguments = {{"fields", *names_of(parser->schema())},
                            unprinted("features", settings_of(features)),
                            unprinted("sequence", settings_of(sequence))},
              .schema = converter.schema(),
              .convert = converter};
    const std::vector<Field>& fields = input.schema().fields();
    if (fields.size() == 1 && fields[0].shape.rank() == 0) step.details = parsing;
    return add_step(input, std::move(step));
  });
}

}  // namespace

Dataset Dataset::parse_example(const Features& features) const {
  return add_parser(*this, "parse_example", features, std::nullopt);
}

Dataset Dataset::parse_sequence_example(const Features& context, const Features& sequence) const {
  return add_parser(*this, "parse_sequence_example", context, sequence);
}

const ByName parse_example_by_name("parse_example", [](const Dataset& input, const Call& call) {
  return input.parse_example(call.features("features"));
});

const ByName parse_sequence_example_by_name("parse_sequence_example", [](const Dataset& input,
                                                                         const Call& call) {
  return input.parse_sequence_example(call.features("context"), call.features("sequence"));
});

}  // namespace headrace
