#pragma once

// pugixml, with the checks that it leaves out. Elements are found by name, whatever their prefix.

#include <pugixml.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "pages/page.hpp"

namespace headrace::pages {

using Node = pugi::xml_node;

/// Keeps comments and white space. Throws Error if it is malformed, or has entities of its own.
pugi::xml_document load_xml(std::string_view bytes);

/// In UTF-8.
std::string saved_xml(const pugi::xml_document& document);

std::string_view local_name(Node element);

/// Null if there is none.
Node child(Node parent, std::string_view name);
std::vector<Node> children(Node parent, std::string_view name);

/// In the file's order. It does not look inside those that it finds.
std::vector<Node> descendants(Node ancestor, std::string_view name);

/// All of it, though comments, CDATA sections or markup divide it.
std::string text_in(Node element);

/// 0 if the attribute is missing or empty. Throws Error if it is not one finite number.
double number_in(Node element, const char* attribute);

/// From "x,y x,y" or "x y x y". Throws Error for all else.
Points points_in(Node element, const char* attribute);

/// Adds a child with its parent's prefix, after the child `previous`, or first if that is null.
Node add_child(Node parent, std::string_view name, Node previous);

/// With the white space before it.
void remove_element(Node element);

void set_attribute(Node element, const char* name, const std::string& value);
void set_confidence(Node element, const char* name, double confidence);

}  // namespace headrace::pages
