#include "python/native/sheet.hpp"

#include "python/native/arguments.hpp"
#include "sheet/sheet.hpp"

namespace headrace::python {
namespace {

sheet::Options sheet_options(const Argument& given) {
  const auto name = [&](const char* key) {
    return given[key].optional(&Argument::text).value_or("");
  };
  sheet::Options options{.images = given["images"].list(&Argument::text),
                         .text = name("text"),
                         .boxes = name("boxes"),
                         .box_labels = name("box_labels"),
                         .masks = name("masks"),
                         .mean = given["mean"].list<double, float>(&Argument::number),
                         .stddev = given["stddev"].list<double, float>(&Argument::number)};
  for (const auto& [field, names] : given["class_names"].by_field(&Argument::tensor)) {
    const auto strings = names.values<std::string>();
    options.class_names[field].assign(strings.begin(), strings.end());
  }
  return options;
}

py::bytes draw_sheet(const py::kwargs& arguments) {
  const Argument given("sheet", "", arguments);
  sheet::Sheet sheet(sheet_options(given));
  const std::vector<Element> rows = given["rows"].list(&Argument::element);
  return [&] {
    const WithoutGil released;
    for (const Element& row : rows) sheet.add(row);
    return sheet.png();
  }();
}

}  // namespace

void bind_sheet(py::module_& module) { module.def("draw_sheet", draw_sheet); }

}  // namespace headrace::python
