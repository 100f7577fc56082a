// The Library of Congress's ALTO format, versions 1 to 4.

#include <algorithm>
#include <headrace/error.hpp>
#include <map>
#include <sstream>

#include "pages/dialect.hpp"
#include "pages/outlines.hpp"

namespace headrace::pages {
namespace {

/// Some files give no hyphen, or its number.
std::string hyphen_of(Node hyp) {
  const std::string content = hyp.attribute("CONTENT").value();
  return content.find_first_not_of("0123456789") == std::string::npos ? "-" : content;
}

/// SP is optional, so in a line with none, spaces are implied.
std::string text_of_strings(Node line) {
  const bool has_spaces = !children(line, "SP").empty();
  std::string text;
  for (const Node part : line) {
    const std::string_view name = local_name(part);
    const bool is_after_space = name == (has_spaces ? "SP" : "String");
    if (is_after_space && !text.ends_with(' ')) text += ' ';
    if (name == "String") text += part.attribute("CONTENT").value();
    if (name == "HYP") {
      if (text.ends_with(' ')) text.pop_back();
      if (!text.ends_with(hyphen_of(part))) text += hyphen_of(part);
    }
  }
  return text;
}

/// Its two far corners, or none.
Points corners_of(Node element) {
  const Point start{number_in(element, "HPOS"), number_in(element, "VPOS")};
  const Point end{start.x + number_in(element, "WIDTH"), start.y + number_in(element, "HEIGHT")};
  return end.x > start.x && end.y > start.y ? Points{start, end} : Points();
}

void read_alto_geometry(Node element, Line& line) {
  line.outline = points_in(child(child(element, "Shape"), "Polygon"), "POINTS");
  if (line.outline.empty()) line.outline = corners_of(element);
  if (line.outline.empty()) {
    for (const Node word : children(element, "String")) {
      std::ranges::copy(corners_of(word), std::back_inserter(line.outline));
    }
    line.outline = box_around(line.outline);
  }
  // Before version 4.2 it was one height, which tells nothing that the box does not.
  const std::string_view baseline = element.attribute("BASELINE").value();
  if (baseline.find_first_of(" ,") != std::string_view::npos) {
    line.baseline = points_in(element, "BASELINE");
  }
  line.turn = number_in(element.parent(), "ROTATION");
}

Page read_alto(Node element) {
  const Node description = child(element.parent().parent(), "Description");
  const std::string unit = text_in(child(description, "MeasurementUnit"));
  Page page{.format = Format::alto,
            .image = text_in(child(child(description, "sourceImageInformation"), "fileName")),
            .width = number_in(element, "WIDTH"),
            .height = number_in(element, "HEIGHT"),
            .is_in_pixels = unit.empty() || unit.find("pixel") != std::string::npos};
  for (const Node text_line : descendants(element, "TextLine")) {
    Line line{.id = text_line.attribute("ID").value(), .text = text_of_strings(text_line)};
    try {
      read_alto_geometry(text_line, line);
    } catch (const Error& error) {
      line.fault = error.reason();
    }
    page.lines.push_back(std::move(line));
  }
  return page;
}

void set_content(Node string, const Word& word) {
  if (string.attribute("CONTENT").value() != word.text) {
    for (const char* name : {"ALTERNATIVE", "Glyph"}) {
      for (const Node stale : children(string, name)) remove_element(stale);
    }
  }
  for (const char* stale : {"CC", "CS", "SUBS_CONTENT", "SUBS_TYPE"})
    string.remove_attribute(stale);
  set_attribute(string, "CONTENT", word.text);
  set_confidence(string, "WC", word.confidence);
}

void write_word_by_word(Node line, const std::vector<Node>& strings, const Reading& reading) {
  for (std::size_t i = 0; i < strings.size(); ++i) {
    set_content(strings[i], reading.words[i]);
    Node next = strings[i].next_sibling();
    while (next && next.type() != pugi::node_element) next = next.next_sibling();
    if (i + 1 < strings.size() && local_name(next) != "SP") add_child(line, "SP", strings[i]);
  }
}

/// Where the words stand is not known, so one String has them all, and the line's box.
void write_as_one_string(Node line, const std::vector<Node>& strings, const Reading& reading) {
  for (const Node space : children(line, "SP")) remove_element(space);
  Node whole = strings.empty() ? Node() : strings[0];
  if (strings.size() != 1) {
    whole = add_child(line, "String", strings.empty() ? child(line, "Shape") : strings[0]);
    for (const Node string : strings) remove_element(string);
    for (const char* name : {"HPOS", "VPOS", "WIDTH", "HEIGHT"}) {
      whole.append_copy(line.attribute(name));
    }
  }
  set_content(whole, {reading.text(), reading.confidence});
}

/// A reading order may name the Strings that were merged. Their line or block stands in for them.
void redirect_reading_order(Node root, const std::map<std::string, std::string>& heirs) {
  for (const Node reference : descendants(child(root, "ReadingOrder"), "ElementRef")) {
    std::istringstream old_ids(reference.attribute("REF").value());
    std::string ids;
    for (std::string id; old_ids >> id;) {
      ids += (ids.empty() ? "" : " ") + (heirs.contains(id) ? heirs.at(id) : id);
    }
    set_attribute(reference, "REF", ids);
  }
}

void write_alto(Node page, const std::vector<Reading>& readings) {
  std::map<std::string, std::string> heirs;
  for (std::size_t i = 0; Node line : descendants(page, "TextLine")) {
    const Reading& reading = readings.at(i++);
    line.remove_attribute("CS");  // It says that a person has corrected the text.
    line.parent().remove_attribute("CS");
    for (const Node hyphen : children(line, "HYP")) remove_element(hyphen);
    const std::vector<Node> strings = children(line, "String");
    if (strings.size() > 1 && strings.size() == reading.words.size()) {
      write_word_by_word(line, strings, reading);
      continue;
    }
    const char* heir = (line.attribute("ID") ? line : line.parent()).attribute("ID").value();
    for (const Node string : strings) {
      if (strings.size() > 1) heirs[string.attribute("ID").value()] = heir;
    }
    write_as_one_string(line, strings, reading);
  }
  redirect_reading_order(page.parent().parent(), heirs);
}

}  // namespace

const Dialect alto{read_alto, write_alto};

}  // namespace headrace::pages
