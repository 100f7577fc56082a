// Against TensorFlow's and protobuf's answers, and files that other projects ship.

#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>

#include "record/example/example.pb.h"
#include "record/framing/reader.hpp"
#include "tests/record/example/oracle.hpp"
#include "tests/record/example/reference/encode.hpp"
#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

template <class Message>
Message message_from(const std::string& type, const std::string& json) {
  Message message;
  REQUIRE(message.ParseFromString(encode_json(type, json)));
  return message;
}

void check_payload(const std::string& payload, const std::string& kind,
                   const std::string& expected) {
  if (kind == "bytes") {
    CHECK(payload ==
          message_from<proto::BytesList>("BytesList", "{\"value\": [" + expected + "]}").value(0));
  } else if (kind == "SequenceExample") {
    check_parses_as(payload, message_from<proto::SequenceExample>("SequenceExample", expected));
  } else if (expected != "null") {
    check_parses_as(payload, message_from<proto::Example>("Example", expected));
  } else {
    for (const Feature& feature :
         {varlen<std::int64_t>(), varlen<float>(), varlen<std::string>()}) {
      CHECK_THROWS_AS(
          read_rows(from_tensors({{"record", payload}}).parse_example({{"a", feature}})),
          DataError);
    }
  }
}

TEST_CASE("every valid file reads and parses as protobuf says" * needs_outside_data()) {
  const nlohmann::json index = read_json(outside("conformance/records/index.json"));
  REQUIRE(index["files"].size() > 40);
  for (const nlohmann::json& file : index["files"]) {
    const std::string path = outside("conformance/records/" + file["file"].get<std::string>());
    INFO(path);
    const Payloads payloads = strings_of(check_dataset(tfrecord(path)));
    REQUIRE(payloads.size() == file["records"]);
    if (file["note"].is_string() && file["note"].get<std::string>().starts_with("Disputed"))
      continue;
    std::ifstream answers(outside("conformance/records/" + file["expected"].get<std::string>()));
    for (const std::string& payload : payloads) {
      std::string expected;
      std::getline(answers, expected);
      check_payload(payload, file["message"], expected);
    }
  }
}

TEST_CASE("our frames are TensorFlow's, byte for byte" * needs_outside_data()) {
  const ScratchFolder folder;
  for (const std::string name : {"example_plain.tfrecord", "raw_sizes.tfrecord"}) {
    const std::string theirs = outside("conformance/records") / name;
    write_records(folder / name, strings_of(read_rows(tfrecord(theirs))));
    CHECK_MESSAGE(read_file(folder / name) == read_file(theirs), name);
  }
}

std::string sha256_of(const std::string& bytes) {
  const ScratchFolder folder;
  write_file(folder / "bytes", bytes);
  const std::string command = "sha256sum < '" + folder / "bytes" + "'";
  const std::unique_ptr<FILE, int (*)(FILE*)> output(popen(command.c_str(), "r"), pclose);
  std::string digest(64, ' ');
  digest.resize(std::fread(digest.data(), 1, digest.size(), output.get()));
  return digest;
}

TEST_CASE("other projects' files read as TensorFlow reads them" * needs_outside_data()) {
  const nlohmann::json expected = read_json(outside("data/tfrecords/expected.json"));
  REQUIRE(expected.size() > 10);
  for (const auto& [name, answer] : expected.items()) {
    const std::string path = outside("data/tfrecords/" + name);
    INFO(path);
    const Dataset records = tfrecord(path);
    const Payloads payloads = strings_of(read_rows(records));
    CHECK(payloads.size() == answer["records"]);
    std::string joined;
    for (const std::string& payload : payloads) joined += payload;
    CHECK(sha256_of(joined) == answer["sha256_of_payloads"].get<std::string>());
    if (answer["compression"] == "none")
      CHECK(records.at(records.count() - 1)[0].item<std::string>() == payloads.back());
  }
}

TEST_CASE("damaged files give the first fault, and exactly the intact records" *
          needs_outside_data()) {
  const nlohmann::json expected = read_json(outside("conformance/damaged/expected.json"));
  REQUIRE(expected["files"].size() > 30);
  for (const nlohmann::json& file : expected["files"]) {
    const std::string path = outside("conformance/damaged/" + file["file"].get<std::string>());
    INFO(path);
    if (file["fault"] == "wrong_compression") {
      CHECK(read_rows(tfrecord(path)).size() == 12);  // We go by content.
      continue;
    }
    std::optional<RecordFault> first;
    try {
      read_rows(tfrecord(path));
    } catch (const RecordFault& fault) {
      first = fault;
    }
    REQUIRE(first);
    CHECK(name_of(first->kind()) == file["fault"].get<std::string>());
    CHECK(first->origin().record == file["records_before_fault"]);
    CHECK(first->origin().offset == file["first_bad_offset"]);
    CHECK(integers(check_dataset(parse_ids(ignoring_errors(tfrecord(path)))), "id") ==
          file["recoverable_ids"].get<Integers>());
  }
}

}  // namespace
}  // namespace headrace::testing
