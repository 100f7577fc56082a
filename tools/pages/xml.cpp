#include "pages/xml.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <headrace/error.hpp>
#include <optional>
#include <sstream>

#include "terminal/text.hpp"

namespace headrace::pages {
namespace {

constexpr unsigned keep_all = pugi::parse_full | pugi::parse_ws_pcdata;

pugi::xml_document parse_xml(std::string_view bytes, unsigned options) {
  pugi::xml_document document;
  const pugi::xml_parse_result result = document.load_buffer(bytes.data(), bytes.size(), options);
  if (!result) {
    const auto line = std::ranges::count(bytes.substr(0, result.offset), '\n') + 1;
    const bool line_is_known = result.encoding == pugi::encoding_utf8;
    throw Error(fmt::format("it is not well-formed XML{}: {}.",
                            line_is_known ? " in line " + with_commas(line) : "",
                            in_small_letters(result.description())));
  }
  const auto is_element = [](Node node) { return node.type() == pugi::node_element; };
  if (std::count_if(document.begin(), document.end(), is_element) == 1) return document;
  throw Error("it is not well-formed XML: it has more than one root element.");
}

/// pugixml would pass "&name;" on as text.
void refuse_entities_in(std::string_view text) {
  constexpr auto predefined = std::to_array<std::string_view>({"amp", "apos", "gt", "lt", "quot"});
  for (std::size_t at = text.find('&'); at != std::string_view::npos; at = text.find('&', at + 1)) {
    const std::string_view rest = text.substr(at + 1);
    const std::string_view name = rest.substr(0, rest.find_first_of(";&# \t\n"));
    if (name.empty() || !rest.substr(name.size()).starts_with(';')) continue;
    if (std::ranges::count(predefined, name) > 0) continue;
    throw Error(fmt::format("it uses the entity {}, and none is expanded. Write its text instead.",
                            in_quotes(name, 40)));
  }
}

void refuse_entities(std::string_view bytes) {
  const pugi::xml_document verbatim = parse_xml(bytes, keep_all & ~pugi::parse_escapes);
  verbatim.find_node([](Node node) {
    const std::string_view value = node.value();
    if (node.type() == pugi::node_doctype && value.find("<!ENTITY") != std::string_view::npos) {
      throw Error("it declares entities, and none is expanded. Write their text instead.");
    }
    if (node.type() == pugi::node_pcdata) refuse_entities_in(value);
    for (const pugi::xml_attribute each : node.attributes()) refuse_entities_in(each.value());
    return false;
  });
}

bool is_named(Node node, std::string_view name) {
  return node.type() == pugi::node_element && local_name(node) == name;
}

[[noreturn]] void refuse_attribute(Node element, const char* attribute, std::string_view wanted) {
  throw Error(fmt::format("{} of {} is not {}: {}.", attribute, printable(local_name(element)),
                          wanted, in_quotes(element.attribute(attribute).value(), 40)));
}

/// Nothing unless all of the text is finite numbers, and what parts them.
std::optional<std::vector<double>> numbers_in(std::string_view text) {
  constexpr std::string_view separators = " ,()\t\r\n";  // ALTO allows "(x, y) (x, y)".
  constexpr double largest = 1e12;
  std::vector<double> numbers;
  for (std::size_t at = 0; (at = text.find_first_not_of(separators, at)) < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, at), text.size());
    if (text[at] == '+') ++at;
    double& number = numbers.emplace_back();
    const auto [stop, error] = std::from_chars(text.data() + at, text.data() + end, number);
    if (error != std::errc() || stop != text.data() + end || !(std::abs(number) < largest)) {
      return {};
    }
    at = end;
  }
  return numbers;
}

}  // namespace

pugi::xml_document load_xml(std::string_view bytes) {
  refuse_entities(bytes);
  pugi::xml_document document = parse_xml(bytes, keep_all);
  const auto is_foreign = [](pugi::xml_attribute attribute) { return !is_utf8(attribute.value()); };
  const Node foreign = document.find_node([&](Node node) {
    return !is_utf8(node.value()) || !node.find_attribute(is_foreign).empty();
  });
  if (!foreign) return document;
  throw Error("it is neither UTF-8, nor UTF-16, nor declared as ISO-8859-1. Save it as UTF-8.");
}

std::string saved_xml(const pugi::xml_document& document) {
  std::ostringstream xml;
  for (const Node node : document) {
    pugi::xml_attribute encoding = node.attribute("encoding");
    if (node.type() == pugi::node_declaration) encoding.set_value("UTF-8");
    node.print(xml, "", pugi::format_raw, pugi::encoding_utf8);
    xml << '\n';
  }
  return std::move(xml).str();
}

std::string_view local_name(Node element) {
  const std::string_view name = element.name();
  return name.substr(name.find(':') + 1);
}

Node child(Node parent, std::string_view name) {
  return parent.find_child([name](Node node) { return is_named(node, name); });
}

std::vector<Node> children(Node parent, std::string_view name) {
  std::vector<Node> found;
  for (const Node node : parent) {
    if (is_named(node, name)) found.push_back(node);
  }
  return found;
}

std::vector<Node> descendants(Node ancestor, std::string_view name) {
  std::vector<Node> found;
  for (std::vector<Node> waiting{ancestor.first_child()}; !waiting.empty();) {
    const Node node = waiting.back();
    waiting.pop_back();
    if (!node) continue;
    waiting.push_back(node.next_sibling());
    if (is_named(node, name)) {
      found.push_back(node);
    } else {
      waiting.push_back(node.first_child());
    }
  }
  return found;
}

std::string text_in(Node element) {
  std::string text;
  element.find_node([&](Node node) {
    if (node.type() == pugi::node_pcdata || node.type() == pugi::node_cdata) text += node.value();
    return false;
  });
  return text;
}

double number_in(Node element, const char* attribute) {
  const auto numbers = numbers_in(element.attribute(attribute).value());
  if (!numbers || numbers->size() > 1) refuse_attribute(element, attribute, "a number");
  return numbers->empty() ? 0 : numbers->front();
}

Points points_in(Node element, const char* attribute) {
  const auto numbers = numbers_in(element.attribute(attribute).value());
  if (!numbers || numbers->size() % 2 != 0)
    refuse_attribute(element, attribute, "a list of points");
  Points points;
  for (std::size_t i = 0; i < numbers->size(); i += 2) {
    points.push_back({(*numbers)[i], (*numbers)[i + 1]});
  }
  return points;
}

Node add_child(Node parent, std::string_view name, Node previous) {
  std::string full_name = parent.name();
  full_name.replace(full_name.find(':') + 1, std::string::npos, name);
  return previous ? parent.insert_child_after(full_name.c_str(), previous)
                  : parent.prepend_child(full_name.c_str());
}

void remove_element(Node element) {
  Node parent = element.parent();
  const Node before = element.previous_sibling();
  const bool is_space = std::string_view(before.value()).find_first_not_of(" \t\n") == SIZE_MAX;
  if (before.type() == pugi::node_pcdata && is_space) parent.remove_child(before);
  parent.remove_child(element);
}

void set_attribute(Node element, const char* name, const std::string& value) {
  pugi::xml_attribute attribute = element.attribute(name);
  if (!attribute) attribute = element.append_attribute(name);
  attribute.set_value(value.c_str());
}

void set_confidence(Node element, const char* name, double confidence) {
  set_attribute(element, name, fmt::format("{:.4f}", confidence));
}

}  // namespace headrace::pages
