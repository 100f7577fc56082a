// PRImA's PAGE format, from 2009 on.

#include <algorithm>
#include <headrace/error.hpp>
#include <map>
#include <optional>
#include <set>
#include <sstream>

#include "pages/dialect.hpp"
#include "pages/outlines.hpp"

namespace headrace::pages {
namespace {

/// Of several, the one with the lowest index is the main text.
std::string own_text(Node element) {
  const std::vector<Node> texts = children(element, "TextEquiv");
  if (texts.empty()) return "";
  const Node main =
      std::ranges::min(texts, {}, [](Node text) { return text.attribute("index").as_llong(); });
  const std::string text = text_in(child(main, "Unicode"));
  return text.empty() ? text_in(child(main, "PlainText")) : text;
}

bool is_blank(std::string_view text) {
  return text.find_first_not_of(" \t\r\n") == std::string_view::npos;
}

/// Its own, or else that of its words or glyphs, if all of them have one.
std::string whole_text(Node element) {
  std::string text = own_text(element);
  if (!is_blank(text) || local_name(element) == "Glyph") return text;
  const bool is_line = local_name(element) == "TextLine";
  text.clear();
  for (const Node part : children(element, is_line ? "Word" : "Glyph")) {
    const std::string part_text = whole_text(part);
    if (is_blank(part_text)) return "";
    text += (is_line && !text.empty() ? " " : "") + part_text;
  }
  return text;
}

/// Before 2013, each point was an element.
Points points_of(Node coords) {
  Points points = points_in(coords, "points");
  for (const Node point : children(coords, "Point")) {
    points.push_back({number_in(point, "x"), number_in(point, "y")});
  }
  return points;
}

void read_page_geometry(Node element, Node page, Line& line) {
  line.outline = points_of(child(element, "Coords"));
  line.baseline = points_of(child(element, "Baseline"));
  if (line.outline.empty()) {
    for (const Node word : children(element, "Word")) {
      std::ranges::copy(points_of(child(word, "Coords")), std::back_inserter(line.outline));
    }
    line.outline = box_around(line.outline);
  }
  const Node region = element.parent();
  line.turn = number_in(region.attribute("orientation") ? region : page, "orientation") +
              number_in(region, "readingOrientation");
}

Page read_page_xml(Node element) {
  Page page{.format = Format::page,
            .image = element.attribute("imageFilename").value(),
            .width = number_in(element, "imageWidth"),
            .height = number_in(element, "imageHeight")};
  for (const Node text_line : descendants(element, "TextLine")) {
    Line line{.id = text_line.attribute("id").value(), .text = whole_text(text_line)};
    try {
      read_page_geometry(text_line, element, line);
    } catch (const Error& error) {
      line.fault = error.reason();
    }
    page.lines.push_back(std::move(line));
  }
  return page;
}

/// Transkribus marks up stretches of a line as in custom="unclear {offset:3; length:5;}".
void remove_tags_of_stretches(Node element) {
  std::string kept;
  for (std::string_view rest = element.attribute("custom").value(); !rest.empty();) {
    const std::string_view tag = rest.substr(0, std::min(rest.find('}'), rest.size()) + 1);
    if (tag.find("offset:") == std::string_view::npos) kept += tag;
    rest.remove_prefix(tag.size());
  }
  element.attribute("custom").set_value(kept.c_str());
}

void remove_texts_in(Node element) {
  for (const Node text : descendants(element, "TextEquiv")) remove_element(text);
}

struct Change {
  std::string from;
  std::string to;
};

/// The lines of a region may be out of order. Its old text shows the right one, if it has them all.
std::string new_text_of(Node region, std::vector<Change> lines) {
  std::map<std::string, std::size_t> places;
  std::istringstream old_lines(own_text(region));
  for (std::string text; std::getline(old_lines, text);) places.emplace(text, places.size());
  const bool shows_order =
      places.size() == lines.size() &&
      std::ranges::all_of(lines, [&](const Change& line) { return places.contains(line.from); });
  if (shows_order) {
    std::ranges::sort(lines, {}, [&](const Change& line) { return places.at(line.from); });
  }
  std::string text;
  for (const Change& line : lines) text += '\n' + line.to;
  return text.substr(1);
}

class PageWriter {
 public:
  explicit PageWriter(Node page) : page_(page) {
    for (const pugi::xml_attribute attribute : page.parent().attributes()) {
      const std::string_view value = attribute.value();
      for (const char* version : {"pagecontent/2009-", "pagecontent/2010-"}) {
        if (value.find(version) != std::string_view::npos) is_before_2013_ = true;
      }
    }
  }

  void write(const std::vector<Reading>& readings) const {
    std::map<Node, std::vector<Change>> regions;
    for (std::size_t i = 0; const Node line : descendants(page_, "TextLine")) {
      const Reading& reading = readings.at(i++);
      regions[line.parent()].push_back({whole_text(line), reading.text()});
      write_line(line, reading);
    }
    // A region's text repeats that of its lines, or of the regions within it.
    std::set<Node> done;
    for (const auto& [inner, lines] : regions) {
      for (Node region = inner; region && done.insert(region).second; region = region.parent()) {
        if (!child(region, "TextEquiv")) continue;
        if (regions.contains(region)) {
          set_text(region, new_text_of(region, regions.at(region)));
        } else {
          for (const Node old : children(region, "TextEquiv")) remove_element(old);
        }
      }
    }
  }

 private:
  void write_line(Node line, const Reading& reading) const {
    if (whole_text(line) != reading.text()) remove_tags_of_stretches(line);
    const std::vector<Node> words = children(line, "Word");
    for (std::size_t i = 0; i < words.size(); ++i) {
      const bool fits = words.size() == reading.words.size();
      if (!fits || whole_text(words[i]) != reading.words[i].text) remove_texts_in(words[i]);
      if (fits) set_text(words[i], reading.words[i].text, reading.words[i].confidence);
    }
    set_text(line, reading.text(), reading.confidence);
  }

  void set_text(Node element, const std::string& text,
                std::optional<double> confidence = {}) const {
    const std::vector<Node> old_texts = children(element, "TextEquiv");
    const Node previous = old_texts.empty() ? place_for_text(element) : old_texts.back();
    const Node added = add_child(element, "TextEquiv", previous);
    for (const Node old : old_texts) element.remove_child(old);
    add_child(added, "Unicode", {}).text().set(text.c_str());
    if (is_before_2013_) {
      add_child(added, "PlainText", {});  // It was required, and there was no confidence.
    } else if (confidence) {
      set_confidence(added, "conf", *confidence);
    }
  }

  /// The last of the children that the schema puts before the text.
  static Node place_for_text(Node element) {
    Node last;
    for (const Node node : element) {
      const std::string_view name = local_name(node);
      if (name == "Coords" || name == "Baseline" || name == "Word" || name == "Glyph") last = node;
    }
    return last;
  }

  Node page_;
  bool is_before_2013_ = false;
};

}  // namespace

const Dialect page_xml{read_page_xml, [](Node page, const std::vector<Reading>& readings) {
                         PageWriter(page).write(readings);
                       }};

}  // namespace headrace::pages
