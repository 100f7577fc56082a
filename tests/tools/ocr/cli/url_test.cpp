#include "tests/tools/ocr/cli/training_shop.hpp"

namespace headrace::ocrtool {
namespace {

// Serves the folder on the loopback address until the script ends, as s3://data/ and under $web.
constexpr const char* serve_folder = R"(
  mkfifo commands answers
  python3 -S ')" HEADRACE_SERVER R"(' <commands >answers &
  exec 3>commands 4<answers
  pwd >&3
  read port <&4
  rm commands answers
  unset $(env | grep -o '^AWS_[A-Z_]*')
  export no_proxy=127.0.0.1 AWS_ENDPOINT_URL=http://127.0.0.1:$port
  export AWS_ACCESS_KEY_ID=a AWS_SECRET_ACCESS_KEY=b # With these, no `aws` command is ever run.
  web=http://someone:s3cret@127.0.0.1:$port/data
  signed='?Signature=s3cret%2f+*'
)";

TEST_CASE("Records may be URLs, whose secrets are neither printed nor saved" *
          doctest::skip(!HEADRACE_HAS_CURL)) {
  const TrainingShop shop;
  shop.train("--max-steps 4", "", "local");
  shop.shell("mkdir book; cp valid book/lines; touch empty a.png");
  testing::write_file(shop / "cut", shop.read("valid").substr(0, shop.read("valid").size() - 9));
  const auto served = [&](const std::string& script) {
    const Outcome outcome = shop.shell(serve_folder + script);
    CHECK((outcome.output + outcome.errors).find("s3cret") == std::string::npos);
    return outcome;
  };

  const Outcome trained =
      served(R"(ocrtool train --train "$web/train$signed" --valid s3://data/book)" + tiny_model +
             "--model-dir m --max-steps 4");
  REQUIRE_MESSAGE(trained.status == 0, trained.errors);
  CHECK((shop.read("m/last.safetensors") == shop.read("local/last.safetensors")));
  CHECK(shop.shell("grep -r s3cret m").status == 1);

  const Outcome predicted = served(
      R"(ocrtool predict --model m "$web/absent$signed" "$web/cut$signed" "$web/a.png$signed" s3://data/book)");
  CAPTURE(predicted.errors);
  CHECK(predicted.output.ends_with(shop.run("predict --model m valid").output));
  for (const char* words : {"/data/absent: ", "/data/cut: record", "/data/a.png: only records",
                            "3 of 10 images could not"}) {
    CHECK(predicted.errors.c_str() == doctest::Contains(words));
  }
  CHECK(served(R"(ocrtool eval --model m "$web/empty$signed")").errors.c_str() ==
        doctest::Contains("There are no records in \"http://127.0.0.1:"));
}

TEST_CASE("A URL in place of a model or of a folder to write is refused") {
  const Workshop shop;
  for (const std::string flag :
       {"train --train t --model-dir", "train --train t --model-dir m --init-from",
        "predict a.png --model", "synth -o"}) {
    shop.refuses(flag + " s3://data/m", 2, "only records can be URLs");
  }
}

}  // namespace
}  // namespace headrace::ocrtool
