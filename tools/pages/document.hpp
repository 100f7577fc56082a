#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "pages/page.hpp"

namespace headrace::pages {

constexpr std::int64_t max_document_bytes = 100'000'000;

bool is_xml_name(std::string_view path);

/// Whether it is named as the METS and metadata files are that come with exported pages.
bool is_catalogue_name(std::string_view path);

/// By its root element. Nothing for any other file, and for one that cannot be read.
std::optional<Format> format_of_file(const std::string& path);

/// Reads a PAGE or ALTO file. Throws Error if it is malformed, declares entities or has several
/// pages. What is wrong with a single line becomes its `fault`.
Page parse_page(std::string_view xml);

/// The same file in UTF-8, with these readings for its lines, one each. Whatever else repeated the
/// old text follows the new, or loses it. The rest stays.
std::string with_readings(std::string_view xml, std::span<const Reading> readings);

}  // namespace headrace::pages
