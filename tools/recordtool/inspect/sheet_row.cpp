#include "recordtool/inspect/sheet_row.hpp"

#include <map>
#include <string>
#include <vector>

#include "lib/core/internals.hpp"
#include "recordtool/message.hpp"

namespace headrace::recordtool {
namespace {

template <class T, class Values>
Tensor tensor_of_list(const Values& values) {
  return Tensor(std::vector<T>(values.begin(), values.end()));
}

Tensor tensor_of_feature(const proto::Feature& feature) {
  if (feature.has_bytes_list()) return tensor_of_list<std::string>(feature.bytes_list().value());
  if (feature.has_int64_list()) return tensor_of_list<std::int64_t>(feature.int64_list().value());
  return tensor_of_list<float>(feature.float_list().value());
}

}  // namespace

Element row_for_sheet(std::string_view record) {
  proto::SequenceExample parsed;
  parse_any(record, parsed);
  std::map<std::string, Tensor> fields;
  for (const auto& [name, feature] : parsed.context().feature()) {
    fields[name] = tensor_of_feature(feature);
  }
  for (const auto& [name, steps] : parsed.feature_lists().feature_list()) {
    std::vector<std::string> strings;
    for (const proto::Feature& step : steps.feature()) {
      const auto& values = step.bytes_list().value();
      strings.insert(strings.end(), values.begin(), values.end());
    }
    if (!strings.empty()) fields[name] = Tensor(strings);
  }

  std::vector<std::string> names;
  names.reserve(fields.size());
  for (const auto& [name, tensor] : fields) names.push_back(name);
  Element row;
  Internals::recycle(row, make_names(std::move(names)));
  for (std::size_t i = 0; auto& [name, tensor] : fields) swap(row[i++], tensor);
  return row;
}

}  // namespace headrace::recordtool
