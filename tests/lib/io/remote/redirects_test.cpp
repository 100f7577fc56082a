#include <fmt/format.h>

#include "lib/io/paths.hpp"
#include "lib/io/remote/rate_limits.hpp"
#include "lib/io/remote/settings.hpp"
#include "tests/lib/io/remote/server.hpp"

namespace headrace::testing {
namespace {

using namespace std::chrono_literals;

std::string on_hub(const Server& server, const std::string& name) {
  return fmt::format("http://127.0.0.1:{}/hub/{}", server.port(), name);
}

/// It makes a request for each record.
Rows shuffled_rows(const std::string& path) {
  Pipeline run = tfrecord(path).global_shuffle().iterate({.seed = 7});
  return read_rows(run);
}

TEST_CASE("a redirect's target is kept, so hundreds of ranges cost a few redirects") {
  const Server server;
  server.write_shards("a", 1, 200, 1000);
  server.tell("hub 9999 9999");
  CHECK(bool{shuffled_rows(on_hub(server, "a@1.tfrecord")) == shuffled_rows(server.path())});
  CHECK(server.take("requests") > 200);
  // Two for the file and two for its index, as the first target serves only the look-up's range.
  // There may be more if the server takes seconds to answer.
  CHECK(server.take("redirects") < 10);
}

TEST_CASE("a target that is refused is replaced, and one that serves once is not kept") {
  const Server server;
  server.write_shards("a", 1, 200, 1000);
  const Rows expected = shuffled_rows(server.path());
  const std::string url = on_hub(server, "a@1.tfrecord");
  server.tell("hub 150 9999");
  CHECK(bool{shuffled_rows(url) == expected});
  CHECK(server.take("redirects") < 10);

  server.tell("hub 20 9999");
  server.tell("fail 1 503 drop hang-up");
  CHECK(bool{shuffled_rows(url) == expected});

  server.tell("fail 0");
  server.tell("hub 1 9999");
  const auto file = SourceFile(on_hub(server, "a-00000-of-00001.tfrecord")).open();
  server.take("refused-targets");
  for (int i = 0; i < 20; ++i) CHECK(read_part(*file, 12, 4) == "0 of");
  CHECK(server.take("refused-targets") == 3);
}

TEST_CASE("only the URL itself can say that an object has changed or moved back") {
  const Server server;
  write_file(server / "a", std::string(100'000, 'x'));
  server.tell("fail 99 redirect");
  const auto file = SourceFile(server.http("a")).open();
  // The kept target sends bytes that are not the object's. Then the URL redirects no more.
  server.tell("fail 1 compress-in-chunks");
  CHECK(read_part(*file, 0, 2000) == std::string(2000, 'x'));

  server.tell("fail 99 redirect");
  CHECK(read_part(*file, 0, 1) == "x");
  write_file(server / "a", "shorter");
  CHECK_CONTAINS(error_of([&] { read_part(*file, 0, 1); }), "the object changed");
}

TEST_CASE("a token goes to its own server, and to no target on another") {
  const Server server;
  server.write_shards("a", 1, 20, 1000);
  server.tell("private 9999 /hub/");
  server.tell("hub 9 9999");
  const std::string url = on_hub(server, "a@1.tfrecord");
  CHECK_CONTAINS(error_of([&] { tfrecord(url); }), "set_credentials() can give a token");
  const std::string scope = "http://127.0.0.1:" + server.port();
  set_credentials(scope, [] { return Credentials{.token = "s3cret-good"}; });
  CHECK(bool{shuffled_rows(url) == shuffled_rows(server.path())});
  CHECK(server.take("with-s3cret-good") == server.take("redirects"));
  CHECK(server.take("credentials-at-localhost") == 0);

  set_credentials("gs://", [] { return Credentials{.token = "s3cret-good"}; });
  server.tell("fail 99 redirect");
  CHECK_CONTAINS(error_of([] { tfrecord("gs://data/a@1"); }), "credentials go to no other host");
  CHECK(server.take("credentials-at-localhost") == 0);
  for (const std::string& undone : {scope, std::string("gs://")}) set_credentials(undone, {});
}

TEST_CASE("a password follows redirects on its own server alone") {
  const std::string home = "https://me:s3cret@host/a/b?x=1";  // Nothing here makes a request.
  const auto target = [&](const char* location) {
    return remote::redirected_url(home, location, home);
  };
  CHECK(target("c d") == "https://me:s3cret@host/a/c%20d");
  CHECK(target("https://host/c?y=%2B") == "https://me:s3cret@host/c?y=%2B");
  CHECK(target("//other/c") == "https://other/c");
  CHECK(target("https://host:8/c") == "https://host:8/c");
  CHECK(target("http://host/c") == "http://host/c");
  CHECK(target("https://host@other/c") == "https://host@other/c");
  CHECK(target("https://[").empty());
  CHECK(remote::origin_of("HTTPS://me@Host/a") == remote::origin_of("https://host:443"));
}

TEST_CASE("a server whose quota is spent is asked nothing until it has a new one") {
  const Server server;
  write_file(server / "a", "bytes");
  server.tell("hub 9999 3");
  for (int i = 0; i < 4; ++i)
    CHECK(read_whole(find_file(on_hub(server, "a")).value(), 5) == "bytes");
  CHECK(server.take("redirects") == 8);
  CHECK(server.take("over-quota") == 0);

  // Those that start together cannot know. They wait too, where tries alone would soon run out.
  server.write_shards("b", 3, 1, 10);
  server.tell("hub 9999 4");
  CHECK(find_files(std::array{on_hub(server, "b@3.tfrecord")}).size() == 3);
  CHECK(server.take("over-quota") <= 2);
}

TEST_CASE("RateLimit asks for a pause only where none remain") {
  const auto pause = remote::pause_in_rate_limit;
  CHECK(pause(R"("resolvers";r=0;t=152)") == 152s);
  CHECK(pause(R"("resolvers";r=2999;t=152)") == 0s);
  CHECK(pause(R"("minute"; t=9; r=0, "hour";r=5;t=900,"day";r=0;t=70;pk=:YQ==:)") == 70s);
  CHECK(pause(R"("a\";r=0;t=5,";r=1;t=6)") == 0s);
  for (const char* header : {"", "a;r=0", "a;t=5", "a;r=0;t=-5", "a;r=0;t=99999999999", "\"\\"}) {
    CHECK_MESSAGE(pause(header) == 0s, header);
  }
}

}  // namespace
}  // namespace headrace::testing
