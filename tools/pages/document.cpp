#include "pages/document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <filesystem>
#include <fstream>
#include <headrace/error.hpp>
#include <set>
#include <sstream>

#include "pages/dialect.hpp"
#include "pages/outlines.hpp"
#include "pages/xml.hpp"
#include "terminal/text.hpp"
#include "unicode/unicode.hpp"

namespace headrace::pages {
namespace {

std::optional<Format> format_of_root(Node root) {
  if (local_name(root) == "PcGts") return Format::page;
  if (local_name(root) == "alto") return Format::alto;
  return {};
}

const Dialect& dialect_of(Node root) {
  if (const auto format = format_of_root(root)) return format == Format::page ? page_xml : alto;
  throw Error(
      fmt::format("it is neither PAGE nor ALTO: its root element is {}.", in_quotes(root.name())));
}

Node only_page_in(Node root) {
  const std::vector<Node> pages = descendants(root, "Page");
  if (pages.size() == 1) return pages[0];
  if (pages.empty()) throw Error("it has no Page element.");
  throw Error(fmt::format("it has {}, but can name only one image. Export a file for each page.",
                          counted(std::ssize(pages), "page")));
}

/// An editor that lays out XML may break a text, and indent the rest.
std::string as_one_line(const std::string& text) {
  std::string line;
  std::istringstream parts(text);
  for (std::string part; std::getline(parts, part);) {
    boost::trim_if(part, boost::is_any_of(" \t\r"));
    if (!part.empty()) line += (line.empty() ? "" : " ") + part;
  }
  return composed(line);
}

/// A line with no id, or with another's, is known by its number.
void make_ids_unique(std::vector<Line>& lines) {
  std::set<std::string> taken{""};
  for (std::int64_t number = 1; Line & line : lines) {
    while (!taken.insert(line.id).second) line.id += fmt::format("[{}]", number);
    ++number;
  }
}

/// XML has no way to write most control characters.
std::string writable(const std::string& text) {
  std::u32string characters = from_utf8(text).value();
  const auto is_forbidden = [](char32_t c) { return c < U' ' || c == 0xfffe || c == 0xffff; };
  std::ranges::replace_if(characters, is_forbidden, U'\ufffd');
  return to_utf8(characters);
}

}  // namespace

bool is_xml_name(std::string_view path) { return in_small_letters(path).ends_with(".xml"); }

bool is_catalogue_name(std::string_view path) {
  const std::string name = in_small_letters(std::filesystem::path(path).filename().native());
  return name.ends_with("mets.xml") || name == "metadata.xml";
}

std::optional<Format> format_of_file(const std::string& path) {
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(path, unknown)) return {};
  std::string start(std::size_t{1} << 16U, '\0');
  std::ifstream file(path, std::ios::binary);
  start.resize(file.read(start.data(), std::ssize(start)).gcount());
  pugi::xml_document document;
  document.load_buffer(start.data(), start.size());  // It keeps what came before the cut.
  return format_of_root(document.document_element());
}

Page parse_page(std::string_view xml) {
  const pugi::xml_document document = load_xml(xml);
  const Node root = document.document_element();
  Page page = dialect_of(root).read(only_page_in(root));
  page.image = as_one_line(page.image);
  for (Line& line : page.lines) line.text = as_one_line(line.text);
  make_ids_unique(page.lines);
  complete_outlines(page.lines);
  return page;
}

std::string with_readings(std::string_view xml, std::span<const Reading> readings) {
  const pugi::xml_document document = load_xml(xml);
  const Node root = document.document_element();
  std::vector<Reading> safe(readings.begin(), readings.end());
  for (Reading& reading : safe) {
    for (Word& word : reading.words) word.text = writable(word.text);
  }
  dialect_of(root).write(only_page_in(root), safe);
  return saved_xml(document);
}

}  // namespace headrace::pages
