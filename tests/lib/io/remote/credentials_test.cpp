#include <fmt/format.h>

#include <atomic>
#include <future>
#include <thread>

#include "lib/io/paths.hpp"
#include "lib/io/remote/command.hpp"
#include "lib/io/remote/download.hpp"
#include "lib/io/remote/vendor_commands.hpp"
#include "tests/lib/io/remote/server.hpp"
#include "tests/support/child.hpp"

namespace headrace::testing {
namespace {

using namespace std::chrono_literals;
using Time = std::chrono::system_clock;

/// Sets a callback while it lasts, which is told the number of each call, from 1.
class Callback {
 public:
  Callback(std::string scope, const std::function<Credentials(int)>& give)
      : scope_(std::move(scope)) {
    set_credentials(scope_, [calls = calls_, give] { return give(++*calls); });
  }
  Callback(const Callback&) = delete;
  Callback& operator=(const Callback&) = delete;
  ~Callback() { CHECK_NOTHROW(set_credentials(scope_, {})); }

  int calls() const { return *calls_; }

 private:
  std::string scope_;
  std::shared_ptr<std::atomic<int>> calls_ = std::make_shared<std::atomic<int>>(0);
};

Credentials good_token(int number) { return {.token = fmt::format("s3cret-good-{}", number)}; }

Credentials good_key(int number) {
  return {.key_id = fmt::format("s3cret-good-{}", number), .secret_key = "s3cret"};
}

void drop_keys_from_environment() {
  set_variable("AWS_ACCESS_KEY_ID");
  set_variable("AWS_SECRET_ACCESS_KEY");
}

std::string denial_of(const std::string& url) {
  std::string error = error_of([&] { read_rows(ignoring_errors(tfrecord(url))); });
  check_has_no_secret(error);
  return error;
}

// $n is the number of the call.
constexpr const char* fake_aws = R"(
  echo "{\"Version\": 1, \"AccessKeyId\": \"s3cret-good-$n\", \"SecretAccessKey\": \"s3cret\",
         \"SessionToken\": \"s3cret\", \"Expiration\": \"2199-01-01T00:00:00+00:00\"}")";
constexpr const char* fake_gcloud = "echo s3cret-good-$n";

TEST_CASE("a public bucket is read with no search for credentials") {
  const Server server;
  drop_keys_from_environment();
  server.install("aws", fake_aws);
  server.install("gcloud", fake_gcloud);
  write_file(server / "d/a", "");
  write_records(server / "d/a", {"one"});
  server.tell("deny .idx");  // As a bucket does that lets nobody list it.
  for (const char* url : {"s3://data/d", "s3://data/d/a", "gs://data/d", "gs://data/d/a"}) {
    CHECK(strings_of(read_rows(tfrecord(url))) == Payloads{"one"});
  }
  CHECK_CONTAINS(denial_of("gs://data/absent"), "there is no such object");
  CHECK(server.calls_of_commands().empty());
  CHECK(server.take("credentials-at-127.0.0.1") == 0);
}

TEST_CASE("a private bucket's many requests share one call of the vendor's command") {
  const Server server;
  drop_keys_from_environment();
  server.install("aws", fake_aws);
  server.install("gcloud", fake_gcloud);
  const Payloads payloads = server.write_shards("a", 20, 2, 100);
  server.tell("private");
  for (const std::string bucket : {"s3://data/", "gs://data/"}) {
    std::vector<std::string> urls(20);
    for (int i = 0; i < 20; ++i) urls[i] = fmt::format("{}a-{:05}-of-00020.tfrecord", bucket, i);
    // Their indexes too were denied at first.
    for (const SourceFile& file : find_files(urls)) CHECK(file.index().has_value());
    CHECK(strings_of(read_rows(tfrecord(urls))) == payloads);
    check_same_as_local(server, "", [](auto& path) { return tfrecord(path); }, bucket);
  }
  CHECK(server.calls_of_commands() ==
        "aws configure export-credentials --format process\n"
        "gcloud auth application-default print-access-token\n");
}

TEST_CASE("a job outlives many tokens, and gives the rows that it would without them") {
  const Server server;
  drop_keys_from_environment();
  server.install("aws", fake_aws);
  server.install("gcloud", fake_gcloud);
  server.write_shards("a", 2, 100, 1000);
  const auto shuffled = [](const std::string& path) { return tfrecord(path).global_shuffle(); };
  for (const std::string bucket : {"s3://data/", "gs://data/"}) {
    server.tell("private 60");
    check_same_as_local(server, "a@2", shuffled, bucket);
    CHECK(server.take("denied") >= 3);
  }

  // However many requests are refused at once, each token is replaced once.
  const Callback callback("gs://", good_token);
  server.tell("private 60");
  server.take("requests");
  server.take("denied");
  CHECK(read_rows(shuffled("gs://data/a@2")).size() == 200);
  const std::int64_t served = server.take("requests") - server.take("denied");
  CHECK(callback.calls() <= served / 60 + 1);
}

TEST_CASE("an index is not missed because a token expires just as it is looked up") {
  const Server server;
  write_records(server / "a", {"one"}, {.index = true});
  const Callback callback("gs://", good_token);
  server.tell("private 3");  // A look-up makes two requests.
  for (int i = 0; i < 6; ++i) CHECK(SourceFile("gs://data/a").index().has_value());
}

TEST_CASE("credentials are renewed before they expire, while requests go on") {
  const Server server;
  write_file(server / "a", std::string(1000, 'x'));
  server.tell("private");
  std::promise<void> may_answer;
  const Callback callback("gs://data", [go = may_answer.get_future().share()](int number) {
    if (number == 2) go.wait();
    Credentials credentials = good_token(number);
    credentials.expiry = Time::now() + (number == 1 ? 3s : 1h);
    return credentials;
  });
  const Time::time_point start = Time::now();
  const auto file = SourceFile("gs://data/a").open();
  const auto read_until = [&](const std::function<bool()>& condition) {
    for (; !condition(); std::this_thread::sleep_for(5ms)) REQUIRE(read_part(*file, 0, 1) == "x");
  };
  // On a very busy machine the first may have expired by then, and a read would wait.
  std::jthread backstop([&, start](const std::stop_token& stop) {
    while (!stop.stop_requested() && Time::now() < start + 2900ms) std::this_thread::sleep_for(5ms);
    may_answer.set_value();
  });
  read_until([&] { return callback.calls() == 2; });
  CHECK(Time::now() >= start + 1500ms);
  CHECK(read_part(*file, 0, 1) == "x");
  backstop.request_stop();
  read_until([&] { return server.tell("count with-s3cret-good-2") != "0"; });
  CHECK(callback.calls() == 2);
  CHECK(server.take("denied") == 0);
}

TEST_CASE("credentials that our clock calls expired are still tried, and not asked for again") {
  const Server server;
  const Payloads payloads = server.write_shards("a", 3, 2, 100);
  server.tell("private");
  const Callback callback("gs://", [](int /*number*/) {
    return Credentials{.token = " s3cret-good\n", .expiry = Time::now() - 1h};
  });
  CHECK(strings_of(read_rows(tfrecord("gs://data"))) == payloads);
  CHECK(callback.calls() == 1);
}

TEST_CASE("a running job waits for a renewal that fails for a while, and says why if it lasts") {
  const Server server;
  write_file(server / "a", std::string(1000, 'x'));
  const Callback callback("s3://", [](int number) {
    if (number != 1 && number != 6) throw std::runtime_error("the vault is \x1b down.");
    return good_key(number);
  });
  const auto file = SourceFile("s3://data/a").open();
  server.tell("private 1");
  CHECK(read_part(*file, 0, 1) == "x");
  CHECK(read_part(*file, 0, 1) == "x");
  CHECK(callback.calls() == 6);
  const std::string error = error_of([&] { read_part(*file, 0, 1); });
  CHECK_CONTAINS(error,
                 "access is denied (400 ExpiredToken). The credentials could not be renewed, since "
                 "the callback for credentials failed: the vault is \\x1b down.");
  check_has_no_secret(error);
}

TEST_CASE("a bucket's callback outranks its scheme's, and that the environment") {
  const Server server;
  write_records(server / "a", {"one"});
  server.tell("private");
  CHECK_CONTAINS(denial_of("s3://data/a"), "Those are never renewed");
  const Callback other("s3://dat", [](int /*number*/) { return good_key(0); });
  const Callback for_all("S3://", [](int /*number*/) { return good_key(1); });
  const Dataset earlier = tfrecord("s3://data/a");
  {
    const Callback for_one("s3://data/", [](int /*number*/) { return good_key(2); });
    CHECK(read_rows(earlier).size() == 1);
    CHECK(for_one.calls() == 0);
    CHECK(read_rows(tfrecord("s3://data/a")).size() == 1);
    CHECK(server.take("with-s3cret-good-2") > 0);
  }
  CHECK(read_rows(tfrecord("s3://data/a")).size() == 1);
  CHECK(server.take("with-s3cret-good-2") == 0);
  CHECK(for_all.calls() == 1);
  CHECK(other.calls() == 0);
  CHECK_CONTAINS(denial_of("gs://data/a"), "The request was anonymous");

  for (const char* scope : {"", "s3", "gs://a/b", "gs://*", "https://", "https://host/path",
                            "https://*.host", "https://me:s3cret@host", "ftp://host"}) {
    const std::string error = error_of([&] { set_credentials(scope, {}); });
    CHECK_CONTAINS(error, "is no scope");
    check_has_no_secret(error);
  }
}

TEST_CASE("credentials that cannot work are refused, and the callback is asked again later") {
  const Server server;
  write_records(server / "a", {"one"});
  const auto check = [&](const std::string& scheme, const Credentials& given, const char* message) {
    const Callback callback(scheme, [given](int /*number*/) { return given; });
    CHECK_CONTAINS(denial_of(scheme + "data/a"), message);
  };
  check("gs://", {.token = "s3cret\r\nHost: b"}, "have a control character");
  check("gs://", good_key(1), "only s3:// takes one");
  check("s3://", good_token(1), "s3:// needs both");
  CHECK(server.take("requests") == 0);
  server.tell("private");
  check("gs://", {}, "since the callback gave no credentials");
  check("gs://", {.token = "s3cret-weak"}, "that they allow storage.objects.get");
  check("gs://", {.token = "s3cret-bad"}, "access is denied (401)");

  const Callback callback("gs://", [](int number) {
    return number > 1 ? good_token(number) : throw std::runtime_error("not yet");
  });
  CHECK_CONTAINS(denial_of("gs://data/"), "the callback for credentials failed: not yet.");
  std::this_thread::sleep_for(2 * hasty().first_pause);
  CHECK(read_rows(tfrecord("gs://data/a")).size() == 1);
}

TEST_CASE("a command's failure is named, with nothing that it printed") {
  const Server server;
  drop_keys_from_environment();
  write_records(server / "a", {"one"});
  server.tell("private");
  remote::Patience patience = hasty();
  patience.freshness = 0s;
  remote::set_patience(patience);
  CHECK_CONTAINS(denial_of("s3://data/a"), "anonymous, since there is no `aws` command. Set AWS_");
  CHECK_CONTAINS(denial_of("gs://data/a"), "since there is no `gcloud` command. Run `gcloud auth");
  for (const auto& [script, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"echo s3cret; echo s3cret >&2; exit 253", "failed (run it to see why)"},
           {"echo 's3cret s3cret'", "printed no "},
           {"read answer", "failed"}}) {
    server.install("aws", script);
    server.install("gcloud", script);
    CHECK_CONTAINS(denial_of("s3://data/a"), message);
    CHECK_CONTAINS(denial_of("gs://data/a"), message);
  }

  server.install("gcloud", R"([ "$2" = print-access-token ] && echo s3cret-good)");
  set_variable("GOOGLE_APPLICATION_CREDENTIALS", server / "absent");
  CHECK_CONTAINS(denial_of("gs://data/a"), "application-default print-access-token` failed");
  set_variable("GOOGLE_APPLICATION_CREDENTIALS");
  CHECK(read_rows(tfrecord("gs://data/a")).size() == 1);
}

TEST_CASE("a vendor's credentials that are no good do not bar the way to public objects") {
  const Server server;
  server.install("gcloud", "echo s3cret-bad");
  write_records(server / "a", {"one"});
  server.tell("private");
  CHECK_CONTAINS(denial_of("gs://data/a"), "access is denied (401)");
  server.tell("public");
  server.take("credentials-at-127.0.0.1");
  CHECK(read_rows(tfrecord("gs://data/a")).size() == 1);
  CHECK(server.take("credentials-at-127.0.0.1") == 0);
}

TEST_CASE("a command gets its arguments as they are, and limits on its time and output") {
  const Server server;
  server.install("repeat", R"(printf '%s|' "$@")");
  CHECK(remote::output_of({"repeat", "a b", "$PATH;*"}, 1h) == "a b|$PATH;*|");
  server.install("spin", "while :; do :; done");
  CHECK_CONTAINS(error_of([] { remote::output_of({"spin"}, 20ms); }), "no answer in time");
  server.install("flood", "while :; do printf %9999s x; done");
  CHECK_CONTAINS(error_of([] { remote::output_of({"flood"}, 1h); }), "printed far too much");
}

TEST_CASE("a callback that hangs can be cancelled, times out, and does not hold up a fork") {
  const Server server;
  write_records(server / "a", {"one"});
  const auto parent = getpid();
  std::promise<void> may_answer;
  const Callback callback("gs://", [parent, go = may_answer.get_future().share()](int number) {
    if (getpid() == parent) go.wait();
    return good_token(number);
  });
  const auto open = [](const Element& /*row*/) { return tfrecord("gs://data/a"); };
  Pipeline run = range(1).flat_map(open).iterate();
  {
    const std::jthread canceller([&] {
      while (callback.calls() == 0) std::this_thread::sleep_for(1ms);
      run.cancel();
    });
    CHECK_THROWS_AS(read_rows(run), Cancelled);
  }
  CHECK(read_rows(tfrecord("s3://data/a")).size() == 1);
  if (!needs_threads_after_fork().data) {
    CHECK(succeeds_in_child([] { return read_rows(tfrecord("gs://data/a")).size() == 1; }));
  }
  remote::Patience patience = hasty();
  patience.longest_renewal = 10ms;
  remote::set_patience(patience);
  CHECK_CONTAINS(denial_of("gs://data/a"), "asking for credentials took over 0.01 s.");
  may_answer.set_value();
}

TEST_CASE("times are read as Amazon's tools write them") {
  const Time::time_point noon = std::chrono::sys_days(std::chrono::year(2026) / 5 / 24) + 12h;
  CHECK(remote::parse_time("2026-05-24T12:00:00Z") == noon);
  CHECK(remote::parse_time("2026-05-24T14:30:00.123456+02:30") == noon);
  CHECK(remote::parse_time("2026-05-23T23:00:00-13:00") == noon);
  for (const char* text : {"", "2026-05-24T12:00:00", "9999-05-24T12:00:00Z", "2026-05-24T12Z"}) {
    CHECK_MESSAGE(!remote::parse_time(text), text);
  }
}

}  // namespace
}  // namespace headrace::testing
