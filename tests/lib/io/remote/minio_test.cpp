#include <fmt/format.h>

#include <sstream>

#include "lib/io/paths.hpp"
#include "tests/lib/io/remote/server.hpp"

namespace headrace::testing {
namespace {

void check_pipelines(const Server& server) {
  check_same_as_local(server, "shards", [](auto& path) {
    return tfrecord(path, {.num_parallel_reads = 2}).shuffle(10).batch(4);
  });
  check_same_as_local(server, "shards/a@3", [](auto& path) {
    return tfrecord(path).global_shuffle().shard_by_rank({1, 2}, Remainder::pad).batch(4);
  });
}

void check_odd_keys(const std::vector<std::string>& keys) {
  for (const std::string& key : keys) {
    const std::string folder = "s3://data/" + key.substr(0, key.rfind('/'));
    CHECK(strings_of(read_rows(tfrecord("s3://data/" + key))) == Payloads{key});
    CHECK(strings_of(read_rows(tfrecord(folder))) == Payloads{key});
  }
}

void check_credentials(const Server& server) {
  const auto refusal = [](const std::string& url) {
    std::string error = error_of([&] { tfrecord(url); });
    check_has_no_secret(error);
    return error;
  };
  CHECK_CONTAINS(refusal("s3://data/absent"), "there is no such object (404)");
  CHECK_CONTAINS(refusal("s3://absent/a"), "there is no such bucket (404 NoSuchBucket)");
  set_variable("AWS_REGION", "ap-far-1");
  CHECK(tfrecord("s3://data/shards").count() == 60);
  set_variable("AWS_REGION", "eu-west-9");
  set_variable("AWS_SECRET_ACCESS_KEY", "wrong-s3cret");
  CHECK_CONTAINS(refusal("s3://data/shards"), "access is denied (403 SignatureDoesNotMatch)");

  std::istringstream session(server.tell("session"));
  for (const char* name : {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}) {
    CHECK_CONTAINS(refusal("s3://data/shards"), "access is denied");
    std::string value;
    session >> value;
    set_variable(name, value);
  }
  CHECK(tfrecord("s3://data/shards").count() == 60);
}

/// The command first gives a session that MinIO does not know, and then a true one.
void check_renewal(const Server& server) {
  std::string key_id;
  std::string secret_key;
  std::string token;
  std::istringstream(server.tell("session")) >> key_id >> secret_key >> token;
  for (const char* name : {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}) {
    set_variable(name);
  }
  server.install("aws", fmt::format(R"([ $n = 1 ] && id=unknown || id={}
      echo '{{"AccessKeyId": "'$id'", "SecretAccessKey": "{}", "SessionToken": "{}"}}')",
                                    key_id, secret_key, token));
  CHECK(tfrecord("s3://data/shards/").count() == 60);
  CHECK(std::ranges::count(server.calls_of_commands(), '\n') == 2);
}

// One case, because the server takes seconds to start and to fill.
TEST_CASE("MinIO serves the local rows, also through faults" * doctest::test_suite("minio")) {
  const Server server;
  server.write_shards("shards/a", 3, 20, 50'000);
  const std::vector<std::string> odd_keys{"a b/c d",     "a+b/c+d",    "100%25/50%",
                                          "day=1/x=y&z", "größe/数据", "~(!)',;:@$/#?"};
  for (const std::string& key : odd_keys) {
    write_file(server / key, "");
    write_records(server / key, {key});
  }
  write_file(server / "empty", "");
  for (int i = 0; i < 1010; ++i) write_file(server / fmt::format("many/{:04} +", i), "");
  const std::string minio_port = server.tell("upload");

  server.tell("fail 2 503 drop 429 hang-up 500");
  check_pipelines(server);

  set_variable("AWS_ENDPOINT_URL_S3", "http://127.0.0.1:" + minio_port);
  check_pipelines(server);
  check_odd_keys(odd_keys);
  CHECK(read_rows(tfrecord("s3://data/empty")).empty());
  const std::vector<SourceFile> many = find_files(std::array{std::string("s3://data/many")});
  REQUIRE(many.size() == 1010);
  CHECK(many.back().path() == "s3://data/many/1009 +");
  CHECK(find_files(std::array{std::string("s3://data/m*/*9 +")}).size() == 101);
  CHECK(folders_in("s3://data/").size() == odd_keys.size() + 2);
  CHECK(folders_in("s3://data").front() == "100%25");
  check_credentials(server);
  check_renewal(server);

  set_variable("AWS_ENDPOINT_URL_S3", "http://localhost:" + minio_port);
  set_variable("AWS_S3_ADDRESSING_STYLE", "virtual");
  check_odd_keys(odd_keys);
}

}  // namespace
}  // namespace headrace::testing
