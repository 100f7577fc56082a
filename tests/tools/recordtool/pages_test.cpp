#include <doctest/doctest.h>
#include <fmt/format.h>

#include <filesystem>
#include <headrace/headrace.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "lib/image/codec.hpp"
#include "pages/cutter.hpp"
#include "pages/document.hpp"
#include "png/writer.hpp"
#include "tests/lib/image/jpeg_files.hpp"
#include "tests/support/harness.hpp"
#include "tests/tools/recordtool/workspace.hpp"

namespace headrace::testing {
namespace {

using Texts = std::vector<std::string>;

std::string page_with(const std::string& lines, const std::string& image = "p.png",
                      const std::string& size = R"(imageWidth="100" imageHeight="60")") {
  return fmt::format(
      R"(<PcGts><Page imageFilename="{}" {}><TextRegion>{}</TextRegion></Page></PcGts>)", image,
      size, lines);
}

std::string alto_with(const std::string& lines, const std::string& description = " ",
                      const std::string& size = R"(WIDTH="100" HEIGHT="60")") {
  return fmt::format(
      R"(<alto><Description>{}</Description><Layout><Page {}><TextBlock ID="b">{}</TextBlock>)"
      "</Page></Layout></alto>",
      description, size, lines);
}

std::string equiv(const std::string& text, const std::string& attributes = "") {
  return fmt::format("<TextEquiv{}><Unicode>{}</Unicode></TextEquiv>", attributes, text);
}

std::string text_line(const std::string& id, const std::string& text,
                      const std::string& points = "10,10 49,10 49,19 10,19") {
  return fmt::format(R"(<TextLine id="{}"><Coords points="{}"/>{}</TextLine>)", id, points,
                     equiv(text));
}

std::string alto_line(const std::string& text) {
  return fmt::format(
      R"(<TextLine HPOS="10" VPOS="10" WIDTH="39" HEIGHT="9"><String CONTENT="{}"/></TextLine>)",
      text);
}

Texts texts_of_page(const std::string& xml) {
  Texts texts;
  for (const pages::Line& line : pages::parse_page(xml).lines) texts.push_back(line.text);
  return texts;
}

/// Paper of level 200, 100 by 60, whose ink is a bar from 20,12 to 29,14.
Tensor barred_scan() {
  std::vector<std::uint8_t> levels(6000, 200);
  for (std::size_t y = 12; y <= 14; ++y) std::fill_n(&levels[y * 100 + 20], 10, 0);
  return Tensor(levels, {60, 100, 1});
}

/// The line's size, and the box of its ink, as in "40x10: 10,2 to 19,4".
std::string ink_of_first_line(const std::string& xml,
                              const std::string& scan = encode_png(barred_scan())) {
  const pages::Page page = pages::parse_page(xml);
  const Tensor line = pages::Cutter(page, scan).cut(page.lines.at(0));
  const std::int64_t width = line.shape()[1];
  std::set<std::int64_t> rows;
  std::set<std::int64_t> columns;
  for (std::int64_t i = 0; const std::uint8_t level : line.values<std::uint8_t>()) {
    if (level < 100) {
      rows.insert(i / width);
      columns.insert(i % width);
    }
    ++i;
  }
  REQUIRE_FALSE(rows.empty());
  return fmt::format("{}x{}: {},{} to {},{}", width, line.shape()[0], *columns.begin(),
                     *rows.begin(), *columns.rbegin(), *rows.rbegin());
}

constexpr const char* whole_bar = "40x10: 10,2 to 19,4";

TEST_CASE("a PAGE line's text is its main one, or else that of all its words") {
  const auto word = [](const std::string& inside) { return "<Word>" + inside + "</Word>"; };
  const auto line = [](const std::string& inside) { return "<TextLine>" + inside + "</TextLine>"; };
  CHECK(texts_of_page(page_with(
            line(word(equiv("word")) + equiv("line")) +
            line(equiv("guess", R"( index="10")") + equiv("true", R"( index="2")")) +
            line(word(equiv("a")) + word("<Glyph>" + equiv("b") + "</Glyph>") + equiv("")) +
            line(equiv("with <hi>some</hi> <i>markup</i>")) + line(word(equiv("half")) + word("")) +
            line(equiv("\n  e&#x301; &amp;<!-- --><![CDATA[ &c;]]>\n  d ")) + equiv("region"))) ==
        Texts{"line", "true", "a b", "with some markup", "", "é & &c; d"});
}

TEST_CASE("an ALTO line's text is its strings, spaces and hyphen") {
  CHECK(texts_of_page(alto_with(
            R"(<TextLine><String CONTENT="Oh"/><String CONTENT=","/><SP/>
               <String CONTENT="hy" SUBS_CONTENT="hyphen"/><HYP CONTENT="="/></TextLine>
               <TextLine><String CONTENT="a-"/><HYP CONTENT="-"/></TextLine>
               <TextLine><String CONTENT="no"/><String CONTENT="SP"/></TextLine>
               <TextLine><String CONTENT="b"/><HYP CONTENT=""/></TextLine>)")) ==
        Texts{"Oh, hy=", "a-", "no SP", "b-"});
}

TEST_CASE("every way to place a line gives the same pixels") {
  for (const std::string& xml : {
           page_with(text_line("l", "x")),
           page_with(R"(<TextLine><Word><Coords points="10,10 15,12"/></Word>
                        <Word><Coords points="40,15 49,19"/></Word></TextLine>)"),
           page_with(text_line("l", "x", "20,20 98,20 98,38 20,38"), "",
                     R"(imageWidth="200" imageHeight="120")"),
           std::string(R"(<p:PcGts xmlns:p="p"><p:Page><p:TextRegion><p:TextLine><p:Coords>
               <p:Point x="10" y="10"/><p:Point x="49" y="10"/><p:Point x="49" y="19"/>
               <p:Point x="10" y="19"/></p:Coords></p:TextLine></p:TextRegion></p:Page></p:PcGts>)"),
           alto_with(alto_line("x"), "", ""),
           alto_with(R"x(<TextLine HPOS="0" VPOS="0" WIDTH="9" HEIGHT="9" BASELINE="18.5"><Shape>
               <Polygon POINTS="(10, 10) (49.0, 10) 49 19 10,19"/></Shape></TextLine>)x"),
           alto_with(
               R"(<TextLine><String HPOS="40" VPOS="40" WIDTH="156" HEIGHT="36"/></TextLine>)",
               "<MeasurementUnit>mm10</MeasurementUnit>", R"(WIDTH="400" HEIGHT="240")"),
       }) {
    CAPTURE(xml);
    CHECK(ink_of_first_line(xml) == whole_bar);
  }
}

TEST_CASE("what is outside an outline has the paper's colour, even if it holds only ink") {
  const pages::Page page = pages::parse_page(page_with(text_line("l", "x", "20,12 22,12 20,14")));
  const Tensor line = pages::Cutter(page, encode_png(barred_scan())).cut(page.lines[0]);
  CHECK(line == Tensor(std::array<std::uint8_t, 9>{0, 0, 0, 0, 0, 200, 0, 200, 200}, {3, 3, 1}));
}

TEST_CASE("a line is set level by its baseline or its region's angle") {
  const auto with_baseline = [](const char* points) {
    return ink_of_first_line(page_with(fmt::format(
        R"(<TextLine><Coords points="10,10 49,10 49,19 10,19"/><Baseline points="{}"/></TextLine>)",
        points)));
  };
  CHECK(with_baseline("10,17 49,18") == whole_bar);
  CHECK(with_baseline("49,17 10,17") == whole_bar);              // Drawn from the right.
  CHECK(with_baseline("49,12 10,12") == "40x10: 20,5 to 29,7");  // Upside down.
  CHECK(with_baseline("12,10 12,19") == "10x40: 2,20 to 4,29");  // Downwards.
  CHECK(ink_of_first_line(page_with(text_line("l", "x"), "", R"(orientation="-90")")) ==
        "10x40: 2,20 to 4,29");
}

TEST_CASE("a line with only a baseline is as high as the page's lines are apart") {
  const std::string first =
      R"(<TextLine><Coords points=""/><Baseline points="10,20 49,20"/></TextLine>)";
  CHECK(ink_of_first_line(
            page_with(first + R"(<TextLine><Baseline points="10,40 49,40"/></TextLine>)")) ==
        "40x22: 10,7 to 19,9");
  CHECK_THROWS_WITH(ink_of_first_line(page_with(first)), doctest::Contains("only a baseline"));
}

TEST_CASE("a page's size tells whether its coordinates are from before an EXIF turn") {
  const auto turned_jpeg = [](char orientation) {
    using namespace std::string_literals;
    const std::string exif =
        "\xff\xe1\0\x22"
        "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s +
        orientation + std::string(6, '\0');
    return jpeg_of(barred_scan(), {.across = 1, .down = 1, .quality = 100}).insert(2, exif);
  };
  CHECK(ink_of_first_line(page_with(text_line("l", "x")), turned_jpeg(6)) == whole_bar);
  CHECK(ink_of_first_line(page_with(text_line("l", "x", "40,10 49,10 49,49 40,49"), "",
                                    R"(imageWidth="60" imageHeight="100")"),
                          turned_jpeg(6)) == "10x40: 5,10 to 7,19");
  const pages::Page page = pages::parse_page(page_with(""));
  CHECK(pages::Cutter(page, turned_jpeg(1)).doubt().empty());
  const pages::Cutter upside_down(page, turned_jpeg(3));
  CHECK_CONTAINS(upside_down.doubt(), "EXIF");
}

TEST_CASE("files and lines that cannot be trusted are refused") {
  const std::string good = page_with(text_line("l", "x"));
  for (const auto& [xml, words] : std::vector<std::pair<std::string, const char*>>{
           {R"(<!DOCTYPE PcGts [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>)" + good,
            "declares entities"},
           {page_with(text_line("l", "&auml;")), "the entity \"auml\""},
           {page_with(text_line("l", "\xe4")), "Save it as UTF-8"},
           {"\n" + good.substr(0, 90), "not well-formed XML in line 2"},
           {good + good, "more than one root"},
           {"<alto><Page/><Page/></alto>", "2 pages"},
           {page_with(text_line("l", "x", "10,10 49,10 49,900")), "49,900 is far outside"},
           {page_with(text_line("l", "x", "10,10 49,10 1e300,19")), "not a list of points"},
           {page_with(text_line("l", "x", "10,10 49,10 nan,19")), "not a list of points"},
           {page_with(text_line("l", "x", "10,10 49,10 49")), "not a list of points"},
           {page_with(text_line("l", "x", "101,10 105,10 105,19")), "nothing of the image"},
           {page_with(text_line("l", "x"), "", R"(imageWidth="100" imageHeight="90")"),
            "100 by 90"},
           {alto_with(alto_line("x"), "<MeasurementUnit>mm10</MeasurementUnit>", ""), "no size"},
       }) {
    CHECK_THROWS_WITH_AS(ink_of_first_line(xml), doctest::Contains(words), Error);
  }
  CHECK(ink_of_first_line(page_with(text_line("l", "x", "-3,10 49,10 49,19 -3,19"))) ==
        "50x10: 20,2 to 29,4");
}

const std::vector<pages::Reading> two_readings{{{{"a<", 0.5}, {"b", 0.25}}, 0.125},
                                               {{{"c\x01", 1}}, 0.75}};

TEST_CASE("new text replaces all that repeated a PAGE line's old text, and nothing else") {
  const std::string glyph = "<Glyph>" + equiv("x") + "</Glyph>";
  const std::string old =
      page_with(R"(<TextLine custom="order {index:0;} unclear {offset:1; length:1;}"><Coords/>)"
                "<Word><Coords/>" +
                glyph + "</Word><Word><Coords/></Word><!-- stays --><TextStyle/></TextLine>" +
                "<TextLine><Word>" + equiv("y") + "</Word><Word/>" + equiv("1") + equiv("2") +
                "</TextLine>" + equiv("region"));
  CHECK(pages::with_readings(old, two_readings) ==
        page_with(
            R"(<TextLine custom="order {index:0;}"><Coords/><Word><Coords/><Glyph/>)" +
            equiv("a&lt;", R"( conf="0.5000")") + "</Word><Word><Coords/>" +
            equiv("b", R"( conf="0.2500")") + "</Word>" + equiv("a&lt; b", R"( conf="0.1250")") +
            "<!-- stays --><TextStyle/></TextLine><TextLine><Word/><Word/>" +
            equiv("c\ufffd", R"( conf="0.7500")") + "</TextLine>" + equiv("a&lt; b\nc\ufffd")) +
            "\n");
}

TEST_CASE("a region's new text keeps the order of its old, though its lines have another") {
  const std::string copy = pages::with_readings(
      page_with(text_line("l1", "second") + text_line("l2", "first") + equiv("first\nsecond")),
      two_readings);
  CHECK_CONTAINS(copy, equiv("c\ufffd\na&lt; b"));
}

TEST_CASE("a PAGE file of 2010 gets what its schema has, with its prefix and in UTF-8") {
  const std::string start =
      R"(<p:PcGts xmlns:p="http://schema.primaresearch.org/PAGE/gts/pagecontent/2010-03-19">)"
      "<p:Page><p:TextLine><p:Coords/>";
  const std::string end = "</p:TextLine></p:Page></p:PcGts>\n";
  CHECK(pages::with_readings("<?xml version='1.0' encoding='ISO-8859-1'?><!--\xe4-->" + start + end,
                             std::span(two_readings).first(1)) ==
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!--ä-->\n" + start +
            "<p:TextEquiv><p:PlainText/><p:Unicode>a&lt; b</p:Unicode></p:TextEquiv>" + end);
}

TEST_CASE("an ALTO line keeps its strings if the new text has as many words") {
  const auto with_order = [](std::string xml, const char* ids) {
    return xml.insert(6,
                      fmt::format(R"(<ReadingOrder><ElementRef REF="{}"/></ReadingOrder>)", ids));
  };
  const std::string old =
      alto_with(R"(<TextLine CS="true"><String ID="s1" CONTENT="x" CC="0"><Glyph/></String>)"
                R"(<String CONTENT="b" SUBS_CONTENT="by"/><HYP CONTENT="-"/></TextLine>)"
                R"(<TextLine ID="l2" HPOS="3"><Shape/><String ID="s3"/><SP/><String/></TextLine>)");
  CHECK(pages::with_readings(with_order(old, "s1 s3"), two_readings) ==
        with_order(alto_with(R"(<TextLine><String ID="s1" CONTENT="a&lt;" WC="0.5000"/><SP/>)"
                             R"(<String CONTENT="b" WC="0.2500"/></TextLine>)"
                             R"(<TextLine ID="l2" HPOS="3"><Shape/>)"
                             "<String HPOS=\"3\" CONTENT=\"c\ufffd\" WC=\"0.7500\"/></TextLine>"),
                   "s1 l2") +
            "\n");
}

class PagesWorkspace : public Workspace {
 public:
  /// Each has other pixels.
  void write_scan(const std::string& path) {
    write_file(*this / ("in/" + path), line_png(scans_++, 60, 100));
  }

  void write_xml(const std::string& path, const std::string& xml) const {
    write_file(*this / ("in/" + path), xml);
  }

  std::set<std::string> all(const std::string& records, const std::string& name) const {
    const Texts values = feature(records, name);
    return {values.begin(), values.end()};
  }

 private:
  int scans_ = 0;
};

TEST_CASE_FIXTURE(PagesWorkspace, "convert makes a record of each transcribed line") {
  for (const std::string book : {"a", "b"}) {
    write_scan(book + "/p.png");
    write_xml(book + "/p.xml", page_with(text_line("l1", book) + text_line("l2", "") +
                                         text_line("l1", "twin", "0,0 9,0 9,9 0,9")));
    write_xml(book + "/p.txt", "the whole page");
    write_xml(book + "/mets.xml", "<mets/>");
  }
  const Outcome outcome = run("convert in -o out");
  CHECK(outcome.err.empty());
  CHECK_CONTAINS(outcome.out, "the lines of 2 pages");
  CHECK_CONTAINS(outcome.out, "Left out 2 lines without text");
  CHECK(all("out", "image/filename") ==
        std::set<std::string>{"a/p.xml#l1", "a/p.xml#l1[3]", "b/p.xml#l1", "b/p.xml#l1[3]"});
  const Texts texts = feature("out", "image/text");
  Tensor scan;
  Tensor line;
  image::decode(line_png(1, 60, 100), {}, scan);
  image::decode(feature("out", "image/encoded").at(std::ranges::find(texts, "b") - texts.begin()),
                {}, line);
  REQUIRE(line.shape() == Shape{10, 40, 1});
  CHECK(std::ranges::equal(line.values<std::uint8_t>().last(40),
                           scan.values<std::uint8_t>().subspan(1910, 40)));
  CHECK(list("out").size() == 2);
  CHECK_CONTAINS(output("convert in -o whole --layout classes"), "2 class names");
}

TEST_CASE_FIXTURE(PagesWorkspace, "convert finds a page's image, but not in another book") {
  for (const auto& [xml, stated, scan] : std::vector<std::array<std::string, 3>>{
           {"1/p.xml", "GT-PAGE/q.png", "1/q.png"},
           {"2/page/p.xml", "C:\\Scans\\Q.TIF", "2/q.png"},
           {"3/p.xml", "https://example.invalid/a%20b.png?size=full", "3/images/a b.png"},
           {"4/GT/p.xml", "any/q.png", "4/any/q.png"},
           {"5/alto/p.alto.xml", "", "5/OCR-D-IMG/p.png"},
           {"6/xml/book/p.xml", "/old/p.png", "6/img/book/p.png"},
       }) {
    write_xml(xml, page_with(text_line("l", "x"), stated));
    write_scan(scan);
  }
  CHECK_CONTAINS(output("convert in -o out"), "Wrote 6 records");
  CHECK_CONTAINS(output("convert in/2/page/ -o part"), "Wrote 1 record");
  write_xml("7/p.xml", page_with(text_line("l", "x"), "q.png"));
  CHECK_CONTAINS(run("convert in -o more").err, "in/7/p.xml: its image \"q.png\" is not beside it");
}

TEST_CASE_FIXTURE(PagesWorkspace, "convert takes a page once, and stops if its files disagree") {
  write_scan("page/p.png");
  write_xml("alto/p.png", read_file(*this / "in/page/p.png"));
  write_xml("page/p.xml", page_with(text_line("l", "same")));
  write_xml("alto/p.xml", alto_with(alto_line("same")));
  output("convert in -o out");
  CHECK(feature("out", "image/filename") == Texts{"page/p.xml#l"});

  write_xml("alto/p.xml", alto_with(alto_line("other")));
  const Outcome outcome = run("convert in -o both");
  CHECK(outcome.status == 1);
  CHECK_CONTAINS(outcome.err, "\"alto/p.xml\" has other text for the same image");
  output("convert in -o alto --xml alto");
  CHECK(feature("alto", "image/text") == Texts{"other"});
}

TEST_CASE_FIXTURE(PagesWorkspace, "a page's lines stay on one side of a split") {
  for (int page = 0; page < 12; ++page) {
    const std::string name = std::to_string(page);
    write_scan("images/" + name + ".png");
    write_xml(fmt::format("{}/{}.xml", page < 10 ? "train" : "test", page),
              page_with(text_line("a", name) + text_line("b", name) + text_line("c", name), ""));
  }
  output("convert in -o out --valid-fraction 0.5");
  CHECK(all("out/test", "image/text") == std::set<std::string>{"10", "11"});
  CHECK(all("out/train", "image/text").size() + all("out/valid", "image/text").size() == 10);
}

TEST_CASE_FIXTURE(PagesWorkspace, "convert lists bad pages and lines, and can leave them out") {
  write_scan("p.png");
  write_xml("p.xml", page_with(text_line("good", "x") + text_line("far", "x", "0,0 9,0 9,999")));
  write_xml("q.xml", page_with(text_line("l", "x"), "q.png"));
  write_xml("q.png", "no image");
  write_xml("r.xml", "<alto><Layout>");
  const Outcome outcome = run("convert in -o out");
  CHECK(outcome.status == 1);
  for (const char* words : {"error: in/p.xml#far: its point 9,999", "error: in/q.xml: its image",
                            "error: in/r.xml: it is not well-formed"}) {
    CHECK_CONTAINS(outcome.err, words);
  }
  CHECK_FALSE(std::filesystem::exists(*this / "out"));
  CHECK_CONTAINS(output("convert in -o out --skip-bad"),
                 "Left out 2 pages with a bad file\nLeft out 1 line that cannot");
  CHECK(feature("out", "image/filename") == Texts{"p.xml#good"});
}

TEST_CASE_FIXTURE(PagesWorkspace, "lines that are cut already come before their pages") {
  write_lines("in", 2);
  write_scan("p.png");
  write_xml("p.xml", page_with(text_line("l", "x")));
  const Outcome outcome = run("convert in -o out");
  CHECK_CONTAINS(outcome.out, "Wrote 2 records");
  CHECK_CONTAINS(outcome.err, "--layout pages cuts");
  CHECK_CONTAINS(output("convert in -o lines --layout pages"), "Wrote 1 record");
}

TEST_CASE_FIXTURE(PagesWorkspace, "other XML is named, and not passed over") {
  write_scan("p.png");
  write_xml("p.xml", "");
  CHECK_CONTAINS(run("convert in -o bare").err, "neither PAGE nor ALTO: \"p.xml\"");
  write_xml("q.xml", page_with(text_line("l", "x")));
  CHECK_CONTAINS(run("convert in -o out").err, "in/p.xml: it is neither PAGE nor ALTO");
}

TEST_CASE_FIXTURE(PagesWorkspace, "many like warnings take one line, and JSON has them all") {
  write_lines("in", 12);
  for (int i = 0; i < 12; ++i) {
    write_xml(fmt::format("{}.gt.txt", i), "");
    write_images({fmt::format("bare{}.png", i)});
  }
  const Outcome outcome = run("convert in -o out --json");
  CHECK(std::ranges::count(outcome.err, '\n') == 2);
  CHECK_CONTAINS(outcome.err, "left out: 12 images, such as \"in/bare0.png\"");
  CHECK_CONTAINS(outcome.err, "For each, the transcription is empty");
  CHECK(nlohmann::json::parse(outcome.out).at("warnings").size() == 12);
}

TEST_CASE_FIXTURE(PagesWorkspace, "real pages give a record a line" * needs_outside_data()) {
  const std::string sets = outside("data/pages");
  output(fmt::format("convert '{}/ocr-d' -o print", sets));
  CHECK(all("print", "image/filename").size() == 58);
  CHECK(all("print", "image/text").contains("— 180 —"));
  output(fmt::format("convert '{}/lectaurep' -o page", sets));
  output(fmt::format("convert '{}/lectaurep' -o alto --xml alto", sets));
  CHECK(feature("page", "image/text").size() == 8);
  CHECK(all("page", "image/text") == all("alto", "image/text"));
  CHECK((all("page", "image/encoded") == all("alto", "image/encoded")));
}

}  // namespace
}  // namespace headrace::testing
