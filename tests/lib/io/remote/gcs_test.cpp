#include "lib/io/remote/gcs.hpp"

#include <filesystem>

#include "lib/io/remote/address.hpp"
#include "tests/lib/io/remote/server.hpp"

namespace headrace::testing {
namespace {

TEST_CASE("STORAGE_EMULATOR_HOST replaces Google's address, in each of its usual forms") {
  const Server server;  // Nothing here makes a request.
  const auto url_with = [](const std::string& host) {
    set_variable("STORAGE_EMULATOR_HOST", host);
    return remote::address_of("gs://b.c/a b/é?#").url;
  };
  const std::string path = "/download/storage/v1/b/b.c/o/a%20b%2F%C3%A9%3F%23?alt=media";
  CHECK(url_with("") == "https://storage.googleapis.com" + path);
  CHECK(url_with("127.0.0.1:1") == "http://127.0.0.1:1" + path);
  CHECK(url_with("https://127.0.0.1:1/") == "https://127.0.0.1:1" + path);
  CHECK(url_with("http://127.0.0.1:1/storage/v1/") == "http://127.0.0.1:1" + path);
  const std::string error = error_of([&] { url_with("http://me:s3cret@127.0.0.1:1"); });
  CHECK_CONTAINS(error, "STORAGE_EMULATOR_HOST must have the form");
  check_has_no_secret(error);
  CHECK_CONTAINS(error_of([] { remote::address_of("gs://b*/k"); }), "the form is gs://BUCKET/KEY");
}

TEST_CASE("pipelines over gs:// give the local rows through faults, and swap positions") {
  const Server server;
  server.write_shards("a/b", 3, 20, 40'000);
  server.write_shards("many/c", 30, 1, 10);  // With their indexes, more than a page.
  server.tell("fail 2 503 drop 429 hang-up half");
  const std::string bucket = "gs://data/";
  const auto shuffled = [](const std::string& path) { return tfrecord(path).shuffle(5).batch(3); };
  const auto dealt = [](const std::string& path) {
    return tfrecord(path).global_shuffle().shard_by_rank({1, 2}, Remainder::pad);
  };
  check_same_as_local(server, "a", shuffled, bucket);
  check_same_as_local(server, "many/c-*", shuffled, bucket);
  check_same_as_local(server, "a/b@3", dealt, bucket);
}

TEST_CASE("a dataset keeps to the generation that it found") {
  const Server server;
  write_records(server / "a", {"old"});
  for (const std::string url : {"gs://data/", "gs://data/a"}) {
    write_records(server / "a", {"old"});
    const Dataset earlier = tfrecord(url);
    write_records(server / "a", {"new"});
    CHECK(strings_of(read_rows(tfrecord(url))) == Payloads{"new"});
    CHECK_CONTAINS(error_of(ignoring_errors(earlier)), "the object changed or was deleted");
  }
}

TEST_CASE("Cloud Storage is asked for a gzip-encoded object as it is stored") {
  const Server server;
  write_records(server / "a", numbered_examples(100), {.compression = Compression::gzip});
  server.tell("fail 99 stored-gzip");
  CHECK(strings_of(read_rows(tfrecord("gs://data/a"))) == numbered_examples(100));
}

TEST_CASE("what Cloud Storage lacks is named") {
  const Server server;
  CHECK_CONTAINS(error_of([] { tfrecord("gs://data/a"); }), "there is no such object (404)");
  CHECK_CONTAINS(error_of([] { tfrecord("gs://absent/a"); }), "there is no such bucket (404)");
  server.tell("fail 99 web-page");
  CHECK_CONTAINS(error_of([] { tfrecord("gs://data/"); }), "speaks Cloud Storage's JSON API");
}

TEST_CASE("a page of Cloud Storage's listing is taken whole or not at all") {
  const remote::Listing page =
      remote::parse_gcs_page(R"({"items": [{"name": "a", "size": "5000000000", "generation": 7}],
                                 "prefixes": ["b/"], "nextPageToken": "more"})")
          .value();
  CHECK(page.objects.at(0).key == "a");
  CHECK(page.objects.at(0).version == remote::Version{5'000'000'000, "7"});
  CHECK(page.folders == std::vector<std::string>{"b/"});
  CHECK(page.continuation == "more");
  CHECK_FALSE(remote::parse_gcs_page(R"({"nextPageToken": ""})").value().continuation);
  for (const char* text :
       {"", "[]", R"({"items": [1]})", R"({"prefixes": [1]})", R"({"nextPageToken": 1})",
        R"({"items": [{"name": "a", "size": "-1", "generation": "7"}]})",
        R"({"items": [{"name": "a", "size": "1", "generation": "7&x"}]})",
        R"({"items": [{"name": "a", "generation": "7"}]})"}) {
    CHECK_MESSAGE(!remote::parse_gcs_page(text), text);
  }
}

}  // namespace
}  // namespace headrace::testing
