#include "recordtool/convert/cut_pages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <headrace/headrace.hpp>
#include <utility>
#include <vector>

#include "lib/base/progress.hpp"
#include "lib/base/text.hpp"
#include "lib/io/source_file.hpp"
#include "pages/cutter.hpp"
#include "pages/document.hpp"
#include "png/writer.hpp"
#include "recordtool/convert/make_record.hpp"

namespace headrace::recordtool {
namespace {

pages::Cutter open_scan(const pages::Page& page, const std::filesystem::path& image) {
  try {
    // It was found by name, so ".." does not follow links.
    return {page,
            read_whole(std::filesystem::absolute(image).lexically_normal(), pages::max_scan_bytes)};
  } catch (const Error& error) {
    throw Error(fmt::format("its image {}: {}", printable(image.lexically_normal().native()),
                            error.reason()));
  }
}

/// Adds a page's samples and remarks to `found`, and returns the samples' PNG files, end to end.
std::string cut_page(const PageFile& source, const std::filesystem::path& input, Listing& found) {
  const pages::Page page =
      pages::parse_page(read_whole(input / source.file, pages::max_document_bytes));
  const pages::Cutter cutter = open_scan(page, input / source.image);
  if (!cutter.doubt().empty()) found.doubts.push_back({source.file, cutter.doubt()});
  std::string files;
  for (const pages::Line& line : page.lines) {
    if (line.text.empty()) {
      ++found.lines_without_text;
      continue;
    }
    const std::string name = fmt::format("{}#{}", source.file, line.id);
    try {
      const std::string png = encode_png(cutter.cut(line));
      found.samples.push_back({.image = name,
                               .label = line.text,
                               .image_bytes = std::ssize(png),
                               .page_image = source.image});
      files += png;
    } catch (const Error& error) {
      found.bad_files.push_back({name, error.reason()});
    }
  }
  return files;
}

}  // namespace

std::unique_ptr<File> cut_pages(Listing& listing, const ConvertOptions& options,
                                const std::string& spool_path) {
  std::vector<Listing> findings(
      listing.pages.size());  // Each is one thread's, until its row comes.
  const auto cut = [&](Element& row) {
    const auto number = row[0].item<std::int64_t>();
    try {
      row.set("files", cut_page(listing.pages[number], options.input, findings[number]));
    } catch (const Error& error) {
      findings[number].bad_files.push_back({listing.pages[number].file, error.reason()});
      row.set("files", std::string());
    }
  };

  NewFile spool(spool_path, false);
  terminal::ProgressBar bar("pages");
  std::int64_t done = 0;
  std::int64_t offset = 0;
  for (const Element& row : range(std::ssize(findings)).map(cut)) {
    spool.write(row["files"].item<std::string>());
    Listing found = std::exchange(findings[done], {});
    for (Sample& sample : found.samples) {
      sample.offset_in_spool = std::exchange(offset, offset + sample.image_bytes);
      listing.samples.push_back(std::move(sample));
    }
    std::ranges::move(found.bad_files, std::back_inserter(listing.bad_files));
    std::ranges::move(found.doubts, std::back_inserter(listing.doubts));
    listing.lines_without_text += found.lines_without_text;
    bar.update(++done, std::ssize(findings), "cutting");
  }
  spool.commit();
  return SourceFile(spool_path).open();
}

}  // namespace headrace::recordtool
