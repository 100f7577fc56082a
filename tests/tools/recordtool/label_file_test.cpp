#include "recordtool/labels/label_file.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <headrace/error.hpp>
#include <headrace/random.hpp>

#include "tests/support/harness.hpp"

namespace headrace::testing {
namespace {

using recordtool::ImageNames;
using recordtool::LabelFile;
using recordtool::LabelFormat;
using Labels = std::vector<std::string>;
using namespace std::string_literals;

LabelFile parsed(std::string_view text, const LabelFormat& format = {},
                 const Labels& images = {"a.png", "sub/b.JPG", "é.png"}) {
  return parse_label_file(text, ImageNames(images, "scans"), format);
}

std::string refusal(std::string_view text, const LabelFormat& format = {},
                    const Labels& images = {"a.png", "sub/b.JPG", "é.png"}) {
  try {
    parsed(text, format, images);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

std::string as_spreadsheet_cell(const std::string& label, char separator) {
  if (label.find_first_of("\",\n"s + separator) == std::string::npos) return label;
  std::string cell = "\"";
  for (const char c : label) cell += c == '"' ? "\"\"" : std::string(1, c);
  return cell + '"';
}

}  // namespace

TEST_CASE("a label file gives the same labels however it was saved or typed") {
  for (const std::string_view text : {
           "a.png,one two\nsub/b.JPG,007\né.png,Käse\n",
           "\ufeffa.png,one two\r\nsub/b.JPG,007\r\né.png,Käse",
           "a.png,one two\rsub/b.JPG,007\r\xef\xbb\xbfé.png,Käse\r",
           "\n\na.png,one two\n  \n,\nsub/b.JPG,007\né.png,Käse\n,\n\n",
           "File Name,Text\na.png,one two\nsub/b.JPG,007\nFile Name,Text\né.png,Käse\n",
           "sep=;\nfile;label\na.png;one two\nsub/b.JPG;007\né.png;Käse\n",
           "a.png\tone two\nsub/b.JPG\t007\né.png\tKäse\n",
           "\"a.png\",\"one two\"\n\"sub/b.JPG\",\"007\"\n\"é.png\",\"Käse\"\n",
           "\"a.png\"\t\"one two\"\n\"sub/b.JPG\"\t\"007\"\n\"é.png\"\t\"Käse\"\n",
           "a.png , one two \n sub/b.JPG , \"007\" \né.png , Käse\n",
           "a.png,one two,\nsub/b.JPG,007,\né.png,Käse,\n",
           "file,text\na.png,one two,\nsub/b.JPG,007,\né.png,Käse,\n",
           "one two,a.png\n007,sub/b.JPG\nKäse,é.png\n",
           ",path,inhalt\n0,a.png,one two\n1,sub/b.JPG,007\n2,é.png,Käse\n",
           "id,file,writer,text,note\n1,a.png,x,one two,\n2,sub/b.JPG,y,007,ok\n3,é.png,z,Käse,\n",
           ".\\a.png,one two\nsub\\b.jpg,007\n./é.PNG,Käse\n",
           "C:\\scans\\a.png,one two\n../scans/sub/b.JPG,007\n/home/scans/é.png,Käse\n",
           "a,one two\nb,007\né,Käse\n",
           "a.png,one two\nb.JPG,007\ne\xcc\x81.png,Ka\xcc\x88se\n",
           "a.png one two\nsub/b.JPG   007 \né.png\tKäse\n",
           "# Made by a script\nfilename label\na one two\n# a.png old\nb 007\né Käse",
           "\"a.png\" one two\nC:\\My Files\\scans\\sub\\b.JPG 007\né.png Käse\n",
       }) {
    CAPTURE(text);
    const LabelFile file = parsed(text);
    CHECK(file.labels == Labels{"one two", "007", "Käse"});
    CHECK(file.strays.empty());
    CHECK(file.warnings == Labels());
  }
}

TEST_CASE("titles and headers in other words are passed over, and named") {
  const LabelFile file = parsed("Scans of 1871,\n,\nBild,Inhalt\nlost.png,x\na.png,one\n");
  CHECK(file.labels == Labels{"one", "", ""});
  REQUIRE(file.warnings.size() == 2);
  CHECK_CONTAINS(file.warnings[1], "line 3: \"Bild,Inhalt\" is taken for a title or a header");
  REQUIRE(file.strays.size() == 1);
  CHECK(file.strays[0].line == 4);

  CHECK(parsed("16,x\n17,one\n", {}, {"17.png"}).strays.size() == 1);
  CHECK(parsed("image,label\nx,one\n", {}, {"image.png", "x.png"}).labels == Labels{"", "one"});
}

TEST_CASE("labels are kept exactly, whether a spreadsheet or a person wrote them") {
  const Labels labels{"007",  "NA",   "\"Hi,\" she said", "#1",  "5\" nail", "a, b; c",
                      "end,", "1e10", "back\\slash",      "ſﬁ²", "\"Open",   "a  b"};
  Labels images;
  for (std::size_t i = 0; i < labels.size(); ++i) images.push_back(fmt::format("{}.png", i));
  for (const char separator : {',', ';', '\t', ' '}) {
    CAPTURE(separator);
    std::string typed;
    std::string saved;
    for (std::size_t i = 0; i < labels.size(); ++i) {
      typed += images[i] + separator + labels[i] + '\n';
      saved += images[i] + separator + as_spreadsheet_cell(labels[i], separator) + "\r\n";
    }
    CHECK(parsed(typed, {}, images).labels == labels);
    if (separator != ' ') CHECK(parsed(saved, {}, images).labels == labels);
  }
  CHECK(parsed("#1,a.png\n#2,é.png\n").labels == Labels{"#1", "", "#2"});
}

TEST_CASE("any labels come back from a spreadsheet's file") {
  constexpr std::string_view letters = "ab ,;\t\"#\n";
  const Labels images{"0.png", "1.png", "2.png"};
  Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const char separator = ",;\t"[trial % 3];
    Labels labels;
    std::string text;
    for (const std::string& image : images) {
      std::string label = random.below(2) == 0 ? "\"" : "x";
      for (auto n = random.below(6); n > 0; --n)
        label += letters[random.below(std::ssize(letters))];
      labels.push_back(label + (random.below(2) == 0 ? "\"" : ","));
      text += image + separator + as_spreadsheet_cell(labels.back(), separator) + '\n';
    }
    CAPTURE(text);
    CHECK(parsed(text, {}, images).labels == labels);
  }
}

TEST_CASE("between tabs, one stray quote shows that all quotes are text") {
  CHECK(parsed("a.png\t\"Yes\"\né.png\t\"No,\" he said\n").labels ==
        Labels{"\"Yes\"", "", "\"No,\" he said"});
}

TEST_CASE(
    "where two readings fit the images, the message has the line and a flag that settles it") {
  const auto check = [](std::string_view text, const char* message, const LabelFormat& format,
                        const Labels& labels) {
    const Labels images{"1.png", "2.png"};
    CHECK_CONTAINS(refusal(text, {}, images), message);
    CHECK(parsed(text, format, images).labels == labels);
  };
  check("\n1.png,x,y\n2.png,z,w\n", "line 2: the label could be in any of columns 2 and 3",
        {.label_column = "3"}, {"y", "w"});
  check("file,text,class\n1.png,x,y\n", "--label-column", {.label_column = "Class"}, {"y", ""});
  check("1,2\n2,1\n", "line 1: columns 1 and 2 each name images", {.name_column = "2"}, {"2", "1"});
  check("1.png,x;2.png\n", "line 1: it names an image whether commas or semicolons",
        {.separator = ';'}, {"", "1.png,x"});
  check("1.png\tx\n2.png\t\"Yes\"\n", "line 2: the label is in quotes", {.quoted = false},
        {"x", "\"Yes\""});
  check("1.png,\"It is\n2.png,late\"\n", "line 1: a quote opens here", {.quoted = false},
        {"\"It is", "late\""});

  CHECK_CONTAINS(refusal("x.png,one\n", {}, {"p/x.png", "q/x.png"}),
                 "line 1: \"x.png\" could be \"p/x.png\" or \"q/x.png\"");
  CHECK_CONTAINS(refusal("x,one\n", {}, {"x.jpg", "x.png"}), "could be \"x.jpg\" or \"x.png\"");
  CHECK_CONTAINS(refusal("file,text,by\na.png,Yes, please,me\n"), "line 2: it has 4 cells");
  CHECK_CONTAINS(refusal("a.png,x\n", {.label_column = "text"}), "--label-column \"text\" is");
  CHECK_CONTAINS(refusal("a.png,x\n", {.name_column = "2"}), "Check --name-column");
}

TEST_CASE("a column of numbers is not taken for the names of numbered images") {
  const Labels images{"0.png", "1.png", "2.png"};
  CHECK(parsed("1,0\n1,1\n0,2\n", {}, images).labels == Labels{"1", "1", "0"});
  CHECK(parsed("label,id\n1,0\n2,1\n0,2\n", {}, images).labels == Labels{"1", "2", "0"});
  CHECK(parsed("2,0.png\n0,1.png\n1,2.png\n", {}, images).labels == Labels{"2", "0", "1"});
}

TEST_CASE("a name in a list may have spaces") {
  const Labels images{"scan 2.png", "scan.png"};
  CHECK(parsed("scan 2.png one\nscan 3 b.png\n", {}, images).labels == Labels{"one", "3 b.png"});
  CHECK_CONTAINS(refusal("scan 2 one\n", {}, images), "line 1: the name could be \"scan 2\"");
}

TEST_CASE("another folder's file of the same name gives no label") {
  const LabelFile file = parsed("scans/a.png,one\nother/a.png,two\nother/é.png,three\n");
  CHECK(file.labels == Labels{"one", "", ""});
  CHECK(file.strays.size() == 2);

  const LabelFile moved = parsed("D:\\old\\a.png,one\nD:\\old\\é.png,two\n");
  CHECK(moved.labels == Labels{"one", "", "two"});
  CHECK(moved.warnings ==
        Labels{"line 1: \"D:/old\" is taken to mean the input folder (and in 1 more line)"});
}

TEST_CASE("IAM's lists give their text, with spaces for bars") {
  const Labels images{"p01/p01-007/p01-007-00.png", "p01/p01-007/p01-007-01.png"};
  const std::string lines =
      "#--- lines.txt ---#\n# format: p01-007-00 ok 150 3 10 20 900 80 An|example\n#\n"
      "p01-007-00 ok 154 19 408 746 1661 89 \"|Mills|,|#1|M Ps\n"
      "p01-007-01 err 156 19 -1 932 1850 105 turn|;|slowly\n";
  const LabelFile file = parsed(lines, {}, images);
  CHECK(file.kind == "an IAM list");
  CHECK(file.labels == Labels{"\" Mills , #1 M Ps", "turn ; slowly"});
  CHECK(file.warnings == Labels{"line 5: it is marked \"err\", and is kept"});
  CHECK_CONTAINS(refusal(lines + "p01-007-00 ok 154 19\n", {}, images), "line 6: it lacks");
  CHECK(parsed("p01-007-00 ok 154 408 768 27 51 NN mill\n", {}, images).labels[0] == "mill");
  CHECK(parsed("p01-007-00 ok then|go\n", {}, images).labels[0] == "ok then|go");
}

TEST_CASE("a name listed twice is reported, and disputed if the labels differ") {
  const LabelFile file = parsed("a.png,one\né.png,two\n./a.png,uno\né,two\n");
  CHECK(file.labels == Labels{"", "", "two"});
  REQUIRE(file.disputes.size() == 1);
  CHECK_CONTAINS(file.disputes[0].reason, "as \"one\" in line 1, and as \"uno\" in line 3");
  CHECK(file.warnings ==
        Labels{"line 4: \"é.png\" has the same label in line 2, and makes one record"});
}

TEST_CASE("a file that is no label file is refused with the cause") {
  CHECK_CONTAINS(refusal("a.png,one\né.png,K\xe4se\n"), "not UTF-8 text in line 2");
  CHECK_CONTAINS(refusal("\xff\xfe"
                         "a\0"s),
                 "--encoding");
  CHECK_CONTAINS(refusal("a\0,\0x\0"s), "zero byte in line 1");
  CHECK_CONTAINS(refusal("PK\3\4"), "Save the sheet as CSV");
  CHECK_CONTAINS(refusal(" \r\n"), "it is empty");
  CHECK_CONTAINS(refusal("a.png\né.png\n"), "no line has both the name of an image and a label");
  CHECK_CONTAINS(refusal("file,text\nz.png,one\n"), "Line 2 is \"z.png,one\", and the images are");
  CHECK_CONTAINS(refusal("a.png,x\né.png," + std::string(1'000'000, 'x')), "line 2: it has 1.0 MB");
}

}  // namespace headrace::testing
