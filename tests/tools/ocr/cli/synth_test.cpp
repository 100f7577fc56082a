#include <set>

#include "tests/tools/ocr/cli/workshop.hpp"

namespace headrace::ocrtool {
namespace {

using testing::read_file;
using testing::write_file;

std::vector<std::string> contents(const std::string& pattern) {
  std::vector<std::string> files;
  for (const Element& row : list_files(pattern)) {
    files.push_back(read_file(row["path"].item<std::string>()));
  }
  return files;
}

TEST_CASE("synth renders different lines, which the seed decides") {
  const Workshop shop;
  REQUIRE(shop.run("synth -o a --lines 12 --seed 5").status == 0);
  REQUIRE(shop.run("synth -o b --lines 12 --seed 5").status == 0);
  REQUIRE(shop.run("synth -o c --lines 12 --seed 6").status == 0);
  CHECK(contents(shop / "a/*") == contents(shop / "b/*"));
  const std::vector<std::string> texts = contents(shop / "[ac]/*.gt.txt");
  CHECK(std::set(texts.begin(), texts.end()).size() == 24);

  const Dataset images = from_tensor_slices(Tensor(contents(shop / "a/*.png"))).decode_image("0");
  for (const Element& image : images) {
    const auto [darkest, lightest] = std::ranges::minmax(image["0"].values<std::uint8_t>());
    CHECK(lightest - darkest > 100);
    CHECK(image["0"].shape()[1] > 4 * image["0"].shape()[0]);
  }
  shop.refuses("synth -o a --lines 1", 1, "a is not empty");
}

TEST_CASE("synth reads a text as editors save it") {
  const Workshop shop;
  write_file(shop / "clean.txt", "Gr\u00fc\u00dfe aus\n007, \"NA\"\n");
  write_file(shop / "saved.txt", "\ufeff Gru\u0308\u00dfe\t\u00a0aus \r\n\r\n007, \"NA\"");
  REQUIRE(shop.run("synth -o clean --text clean.txt").status == 0);
  REQUIRE(shop.run("synth -o saved --text saved.txt").status == 0);
  CHECK(contents(shop / "clean/*.txt") ==
        std::vector<std::string>{"Gr\u00fc\u00dfe aus\n", "007, \"NA\"\n"});
  CHECK(contents(shop / "saved/*") == contents(shop / "clean/*"));
}

TEST_CASE("synth breaks paragraphs, and goes round again for more lines") {
  const Workshop shop;
  const std::string word(50, 'x');
  write_file(shop / "text", word + " y " + word + word);
  REQUIRE(shop.run("synth -o out --text text --lines 4").status == 0);
  CHECK(contents(shop / "out/*.txt") ==
        std::vector<std::string>{word + " y\n", std::string(80, 'x') + "\n",
                                 std::string(20, 'x') + "\n", word + " y\n"});
}

TEST_CASE("synth says why it cannot render, and writes nothing") {
  const Workshop shop;
  write_file(shop / "latin1", "fine\r\ngr\xfcn\r\n");
  write_file(shop / "blank", " \n\n");
  write_file(shop / "unassigned", "fine\n\U000e0fff\n");
  write_file(shop / "hebrew", "\u05d0\n");
  shop.refuses("synth -o out --text latin1", 1, "latin1: line 2 is not UTF-8");
  shop.refuses("synth -o out --text blank", 1, "holds no text");
  shop.refuses("synth -o out --text missing", 1, "missing: cannot read it");
  shop.refuses("synth -o out --text unassigned", 1, "U+E0FFF");
  shop.refuses("synth -o out --text hebrew", 1, "left to right only");
  shop.refuses("synth -o out --font blank", 1, "blank: FreeType cannot draw");
  shop.refuses("synth -o out --font Arial", 1, "no such font file");
  shop.refuses("synth -o out --lines 0", 2, "--lines");
  CHECK(!std::filesystem::exists(shop / "out"));
}

}  // namespace
}  // namespace headrace::ocrtool
