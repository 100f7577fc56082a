// PAGE and ALTO files, from their bytes to their lines' pixels, and back with new text.

#include <headrace/error.hpp>
#include <headrace/tensor.hpp>
#include <optional>

#include "lib/base/text.hpp"
#include "pages/cutter.hpp"
#include "pages/document.hpp"
#include "png/writer.hpp"
#include "tests/fuzz/target.hpp"

namespace headrace::fuzz {
namespace {

void check_cutting(const pages::Page& page) {
  static const std::string scan =
      encode_png(Tensor(std::vector<std::uint8_t>(2400, 77), {40, 60, 1}));
  try {
    const pages::Cutter cutter(page, scan);
    for (const pages::Line& line : page.lines) {
      const Tensor pixels = cutter.cut(line);
      require(pixels.size() > 0, "a line has pixels");
      for (const std::uint8_t level : pixels.values<std::uint8_t>()) {
        require(level == 77, "a line of blank paper is blank");
      }
    }
  } catch (const Error& error) {
    require(is_utf8(error.reason()), "a refusal is text");
  }
}

void check_pages(Choices input) {
  const std::string_view xml = input.take();
  std::optional<pages::Page> page;
  try {
    page = pages::parse_page(xml);
  } catch (const Error&) {
    return;
  }
  check_cutting(*page);
  const std::vector readings(page->lines.size(), pages::Reading{{{"<a", 1}, {"&b;", 1}}, 1});
  const pages::Page again = pages::parse_page(pages::with_readings(xml, readings));
  require(again.lines.size() == readings.size(), "writing keeps the lines");
  for (const pages::Line& line : again.lines) {
    require(line.text == "<a &b;", "what was written is read");
  }
}

Seeds make_page_seeds() {
  return {
      R"(<?xml version="1.0"?><PcGts><Page imageWidth="60" imageHeight="40"><TextRegion orientation="9">)"
      R"(<TextLine custom="a {offset:1;}"><Coords points="1,2 55,3 50,19 2,9"/><Word><TextEquiv index="1">)"
      R"(<Unicode>a&amp;</Unicode></TextEquiv></Word><Word><Coords><Point x="1" y="2"/></Coords></Word>)"
      R"(</TextLine><TextLine><Baseline points="3,20 50,24"/></TextLine>)"
      R"(<TextLine><Baseline points="50,34 3,30"/></TextLine><TextEquiv/></TextRegion></Page></PcGts>)",
      R"(<alto><Description><MeasurementUnit>mm10</MeasurementUnit></Description><Layout>)"
      R"(<Page WIDTH="90" HEIGHT="60"><TextBlock ROTATION="90"><TextLine HPOS="1" VPOS="2" WIDTH="30")"
      R"( HEIGHT="9"><String ID="s" CONTENT="a"/><SP/><String CONTENT="b"/><HYP CONTENT="-"/></TextLine>)"
      R"(<TextLine BASELINE="1 9 80 30"><Shape><Polygon POINTS="1 2 88.5 3 50 59"/></Shape></TextLine>)"
      R"(</TextBlock></Page></Layout></alto>)",
  };
}

}  // namespace

Target pages_target() { return {make_page_seeds, check_pages}; }

}  // namespace headrace::fuzz
