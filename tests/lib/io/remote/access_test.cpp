#include <fmt/format.h>

#include <cstdlib>
#include <sstream>

#include "lib/base/url.hpp"
#include "lib/io/remote/address.hpp"
#include "lib/io/remote/signature.hpp"
#include "tests/lib/io/remote/server.hpp"

namespace headrace::testing {
namespace {

TEST_CASE("the environment gives the endpoint and the region") {
  const Server server;  // Nothing here makes a request.
  const auto url_of = [](const std::string& path) { return remote::address_of(path).url; };
  set_variable("AWS_ENDPOINT_URL");
  CHECK(url_of("s3://b/a b+c/é=*") ==
        "https://b.s3.eu-west-9.amazonaws.com/a%20b%2Bc/%C3%A9%3D%2A");
  CHECK(url_of("s3://b.c/k") == "https://s3.eu-west-9.amazonaws.com/b.c/k");
  set_variable("AWS_REGION");
  CHECK(url_of("s3://b/k") == "https://b.s3.us-east-1.amazonaws.com/k");
  set_variable("AWS_DEFAULT_REGION", "cn-north-1\r");
  CHECK(url_of("s3://b/k") == "https://b.s3.cn-north-1.amazonaws.com.cn/k");
  set_variable("AWS_ENDPOINT_URL", "http://127.0.0.1:1/");
  CHECK(url_of("s3://b/k") == "http://127.0.0.1:1/b/k");
  set_variable("AWS_ENDPOINT_URL_S3", " https://127.0.0.1:2/under");
  CHECK(url_of("s3://b/k") == "https://127.0.0.1:2/under/b/k");

  set_variable("AWS_S3_ADDRESSING_STYLE", "virtual");
  CHECK_CONTAINS(error_of([&] { url_of("s3://b/k"); }), "this one has an IP address");
  set_variable("AWS_ENDPOINT_URL_S3", "https://localhost:2/under/");
  CHECK(url_of("s3://b.c/k") == "https://b.c.localhost:2/under/k");
  set_variable("AWS_S3_ADDRESSING_STYLE", "Path");
  set_variable("AWS_ENDPOINT_URL_S3");
  set_variable("AWS_ENDPOINT_URL");
  CHECK(url_of("s3://b/k") == "https://s3.cn-north-1.amazonaws.com.cn/b/k");

  const auto check_refused = [&](const char* name, const std::string& value, const char* message) {
    set_variable(name, value);
    const std::string error = error_of([&] { url_of("s3://b/k"); });
    CHECK_CONTAINS(error, message);
    check_has_no_secret(error);
  };
  check_refused("AWS_S3_ADDRESSING_STYLE", "true", "must be virtual, path or auto");
  check_refused("AWS_ENDPOINT_URL_S3", "127.0.0.1:9", "must have the form");
  check_refused("AWS_SESSION_TOKEN", "s3cret\nHeader: 1", "has a line break");
  check_refused("AWS_SECRET_ACCESS_KEY", "", "only one of");
  check_refused("AWS_REGION", "eu-west-9/", "not the name of a region");
  check_has_no_secret(error_of([&] { url_of("s3://loopback:s3cret/s3cret@b/k"); }));
}

TEST_CASE("a signature is that of the example in Amazon's manual") {
  const Credentials key{.key_id = "AKIAIOSFODNN7EXAMPLE",
                        .secret_key = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"};
  const std::chrono::sys_days day = std::chrono::year(2013) / 5 / 24;
  CHECK(remote::signing_headers("https://examplebucket.s3.amazonaws.com/?max-keys=2&prefix=J",
                                "us-east-1", key, day)
            .back() ==
        "authorization: AWS4-HMAC-SHA256 "
        "Credential=AKIAIOSFODNN7EXAMPLE/20130524/us-east-1/s3/aws4_request, "
        "SignedHeaders=host;x-amz-content-sha256;x-amz-date, "
        "Signature=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7");
}

TEST_CASE("without credentials, requests are anonymous and go to the endpoint alone") {
  const Server server;
  write_records(server / "a", {"one"});
  set_variable("AWS_ACCESS_KEY_ID");
  set_variable("AWS_SECRET_ACCESS_KEY");
  CHECK(strings_of(read_rows(tfrecord("s3://data/a"))) == Payloads{"one"});
  CHECK(server.take("credentials-at-127.0.0.1") == 0);
  server.tell("fail 99 403");
  CHECK_CONTAINS(error_of([] { tfrecord("s3://data/a"); }), "The request was anonymous");
}

TEST_CASE("a store that wants virtual hosts says so, and gets them") {
  const Server server;
  server.write_shards("d/a", 2, 5, 100);
  server.tell("fail 99 no-path-style");
  // libcurl takes every name under localhost for the loopback address.
  set_variable("AWS_ENDPOINT_URL", "http://localhost:" + server.port());
  CHECK_CONTAINS(error_of([] { tfrecord("s3://data/d"); }), "Set AWS_S3_ADDRESSING_STYLE=virtual");
  set_variable("AWS_S3_ADDRESSING_STYLE", "virtual");
  check_same_as_local(server, "d", [](auto& path) { return tfrecord(path); });
}

TEST_CASE("a bucket in another region is asked there from then on") {
  const Server server;
  server.write_shards("a", 2, 5, 100);
  server.tell("fail 99 moved");
  CHECK(read_rows(tfrecord("s3://data/a-00001-of-00002.tfrecord")).size() == 5);
  set_variable("AWS_REGION");
  CHECK(read_rows(tfrecord("s3://data/")).size() == 10);
  server.take("requests");
  tfrecord("s3://data/");
  CHECK(server.take("requests") == 1);
}

TEST_CASE("a server that has gone is given up sooner, and is not named") {
  std::optional<Server> server(std::in_place);
  server.reset();
  const std::string error = error_of([] { tfrecord("s3://data/a"); });
  CHECK_CONTAINS(error, "gave up after 6 tries");
  check_has_no_secret(error);
}

TEST_CASE("names lose a URL's user, password and query") {
  CHECK(without_secrets("https://me:p@ss@host:8/a@2?x=1#y") == "https://host:8/a@2");
  CHECK(without_secrets("https://me:pa/s?s@host/a") == "https://host/a");
  CHECK(without_secrets("http://[::1]:8/a@2") == "http://[::1]:8/a@2");
  CHECK(without_secrets("s3://b/a@2?#") == "s3://b/a@2?#");
  CHECK(without_secrets("dir/http://me@a?") == "dir/http://me@a?");
  CHECK(index_path("https://host/a?x=1") == "https://host/a.idx?x=1");
}

TEST_CASE("a signed URL is read as given, and its secrets go nowhere else") {
  const Server server;
  const std::string file = write_records(server / "a", numbered_examples(3), {.index = true});
  const std::string url =
      fmt::format("http://me:s3cret@127.0.0.1:{}/data/a?Signature=s3cret%2f+*", server.port());
  server.tell("fail 99 redirect");
  Pipeline run = tfrecord(url).iterate();
  const Rows rows = read_rows(run);
  CHECK(strings_of(rows) == numbered_examples(3));
  CHECK(server.take("credentials-at-127.0.0.1") > 0);
  CHECK(server.take("credentials-at-localhost") == 0);
  CHECK(rows[0].origin().file == server.http("a"));
  CHECK(tfrecord(url).at(1).origin().file == server.http("a"));

  const std::string position = run.save();
  check_has_no_secret(position);
  write_file(file, read_file(file) + "damage");
  for (const std::string& error :
       {error_of(tfrecord(url)), error_of([&] { tfrecord(url + "x"); }),
        error_of([&] { tfrecord(url).iterate({.resume = position}); })}) {
    CHECK_CONTAINS(error, server.http("a"));
    CHECK_MESSAGE(error.find("s3cret") == std::string::npos, error);
  }
}

TEST_CASE("certificates are verified") {
  const Server server;
  write_records(server / "a", {"one"});
  std::string port;
  std::string certificate;
  std::istringstream(server.tell("tls")) >> port >> certificate;
  const auto read = [](const std::string& url) { return strings_of(read_rows(tfrecord(url))); };
  const std::string url = fmt::format("https://127.0.0.1:{}/data/a", port);
  set_variable("AWS_ENDPOINT_URL", "https://127.0.0.1:" + port);
  CHECK_CONTAINS(error_of([&] { read(url); }), "set SSL_CERT_FILE");
  const std::string error = error_of([&] { read("s3://data/a"); });
  CHECK_CONTAINS(error, "certificate is not trusted");
  check_has_no_secret(error);
  set_variable("AWS_CA_BUNDLE", server / "absent");
  CHECK_CONTAINS(error_of([&] { read("s3://data/a"); }), "Check AWS_CA_BUNDLE");

  set_variable("AWS_CA_BUNDLE", certificate);
  CHECK(read("s3://data/a") == Payloads{"one"});
  set_variable("SSL_CERT_FILE", certificate);
  CHECK(read(url) == Payloads{"one"});
  CHECK_CONTAINS(error_of([&] { read(fmt::format("https://localhost:{}/data/a", port)); }),
                 "is for another host");
  server.tell("fail 99 redirect");
  CHECK_CONTAINS(error_of([&] { read(url); }), "less safe protocol");
}

#ifdef RECORDTOOL
TEST_CASE("recordtool reads URLs, and refuses to write them") {
  const Server server;
  const ScratchFolder scratch;
  const auto run = [&](const std::string& arguments) {
    const std::string line =
        fmt::format("cd '{}' && '{}' {} >out 2>&1", scratch.path(), RECORDTOOL, arguments);
    const int status = std::system(line.c_str());  // NOLINT(concurrency-mt-unsafe): one caller.
    return fmt::format("{}{}", read_file(scratch / "out"), status == 0 ? "done" : "failed");
  };
  write_records(server / "a", numbered_examples(5), {.index = true});
  write_records(server / "b", numbered_examples(5, 5), {.index = true});
  for (const std::string command : {"count", "verify", "stats", "cat", "inspect --start 7"}) {
    std::string local = run(fmt::format("{} '{}'", command, server.path()));
    for (std::size_t at = 0; (at = local.find(server.path())) != std::string::npos;) {
      local.replace(at, server.path().size(), "s3://data");
    }
    CHECK(local.ends_with("done"));
    CHECK(run(command + " s3://data") == local);
  }
  for (const char* writing :
       {"index s3://data", "repair s3://data/a -o s3://data/c", "convert . -o s3://data/c"}) {
    CHECK_CONTAINS(run(writing), "a URL can be read, but not written");
  }

  write_file(server / "a", read_file(server / "a") + "damage");
  const std::string url = fmt::format("'{}?Signature=s3cret%2f+*'", server.http("a"));
  CHECK_CONTAINS(run("verify " + url), server.http("a") + ": record 5");
  CHECK_CONTAINS(run("repair -o mended " + url), "Saved 5 records");
}
#endif

}  // namespace
}  // namespace headrace::testing
