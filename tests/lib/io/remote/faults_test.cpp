#include <chrono>
#include <filesystem>
#include <thread>

#include "lib/io/file_sequence.hpp"
#include "lib/io/remote/download.hpp"
#include "lib/io/remote/transfer.hpp"
#include "tests/lib/io/remote/server.hpp"

namespace headrace::testing {
namespace {

using namespace std::chrono_literals;

std::string failure_of(const std::string& url) {
  return error_of([&] { read_rows(ignoring_errors(tfrecord(url))); });
}

TEST_CASE("passing faults change no row") {
  const Server server;
  server.write_shards("a", 2, 20, 40'000);
  server.tell("fail 2 500 drop 503 hang-up 429 half 408 502 idle drop");
  check_same_as_local(server, "", [](auto& path) { return tfrecord(path).shuffle(5).batch(3); });
  check_same_as_local(server, "a@2", [](auto& path) { return tfrecord(path).global_shuffle(); });
}

TEST_CASE("a transfer goes on from the byte that it reached") {
  const Server server;
  server.write_shards("a", 1, 20, 20'000);
  const std::string bytes = read_file(server / "a-00000-of-00001.tfrecord");
  const auto file = SourceFile(server.http("a-00000-of-00001.tfrecord")).open();
  remote::Patience patience = hasty();
  patience.longest_silence = 100ms;
  for (const std::string fault : {"drop", "half", "stall"}) {
    CAPTURE(fault);
    if (fault == "stall") remote::set_patience(patience);
    server.take("bytes");
    server.take("requests");
    server.tell("fail 2 " + fault);
    CHECK(bool{read_part(*file, 0, file->size()) == bytes});
    CHECK(server.take("requests") >= 3);
    // On a busy machine an answer may also come after it was given up.
    if (fault != "stall") CHECK(server.take("bytes") == file->size());
  }
}

TEST_CASE("tries are few, pauses grow, and Retry-After is heeded") {
  const Server server;
  write_file(server / "a", std::string(1000, 'x'));
  const auto file = SourceFile(server.http("a")).open();
  const auto time_of_read = [&](const std::string& faults) {
    server.tell(faults);
    const auto start = std::chrono::steady_clock::now();
    CHECK(read_part(*file, 0, 3) == "xxx");
    return std::chrono::steady_clock::now() - start;
  };
  remote::set_patience({.first_pause = 20ms, .longest_pause_asked = 200ms});
  CHECK(time_of_read("fail 4 503") >= 10ms + 20ms + 40ms + 80ms);
  CHECK(time_of_read("fail 1 come-back-later") >= 200ms);

  remote::set_patience(hasty());
  server.take("requests");
  server.tell("fail 99 503");
  CHECK_CONTAINS(error_of([&] { read_part(*file, 0, 3); }),
                 "gave up after 10 tries: the server answered 503");
  CHECK(server.take("requests") == 10);
  server.tell("fail 99 drop");
  CHECK_CONTAINS(error_of([&] { read_part(*file, 0, 3); }), "gave up after 10 tries");
}

TEST_CASE("a lasting fault gets its own message, which ignore_errors does not skip") {
  const Server server;
  write_records(server / "a", numbered_examples(100));
  CHECK_CONTAINS(failure_of("s3://data/b"), "s3://data/b: there is no such object (404)");
  CHECK_CONTAINS(failure_of(server.http("b")), "/b: there is no such object (404 NoSuchKey)");
  for (const auto& [fault, message] : std::initializer_list<std::pair<std::string, const char*>>{
           {"403", "access is denied (403 Injected). Check the credentials"},
           {"400", "the server refuses the request (400 Injected)"},
           {"500", "gave up after 10 tries: the server answered 500"},
           {"hang-up", "gave up after 10 tries"},
           {"no-ranges", "the server ignores requests for a range"},
           {"compress", "If it compresses what it sends"},
           {"wrong-region", "the bucket is in the region ap-far-1"},
           {"redirect", "credentials go to no other host"}}) {
    server.tell("fail 99 " + fault);
    const std::string error = failure_of("s3://data/a");
    CHECK_CONTAINS(error, message);
    check_has_no_secret(error);
  }
  CHECK(server.take("credentials-at-localhost") == 0);
  server.tell("fail 99 circle");
  CHECK_CONTAINS(failure_of(server.http("a")), "redirects in a circle");
  server.tell("fail 99 web-page");
  CHECK_CONTAINS(failure_of("s3://data/"), "no whole listing");

  // Errors in a user's function are otherwise the row's.
  server.tell("fail 99 503");
  const auto open = [](const Element& /*row*/) { return tfrecord("s3://data/a"); };
  CHECK_CONTAINS(error_of(ignoring_errors(range(1).flat_map(open))), "gave up");
}

TEST_CASE("an argument that libcurl refuses is not tried again") {
  const remote::Address address{"a", "http://127.0.0.1:1/a", std::make_shared<remote::Access>()};
  remote::Transfer transfer({.address = address}, {});  // Nothing runs it.
  remote::RateLimits limits;
  transfer.begin_attempt();
  CHECK(transfer.end_attempt(CURLE_RECV_ERROR, limits).has_value());
  transfer.begin_attempt();
  CHECK_FALSE(transfer.end_attempt(CURLE_BAD_FUNCTION_ARGUMENT, limits).has_value());
  CHECK_CONTAINS(transfer.reply().failure, "libcurl cannot make the request");
}

TEST_CASE("each dataset keeps to the version that it found") {
  const Server server;
  write_records(server / "a", {"old"});
  for (const std::string& url : {std::string("s3://data/"), server.http("a")}) {
    const Dataset earlier = tfrecord(url);
    write_records(server / "a", {url});
    CHECK(strings_of(read_rows(tfrecord(url))) == Payloads{url});
    CHECK_CONTAINS(error_of(ignoring_errors(earlier)), "the object changed");
    CHECK_CONTAINS(error_of([&] { earlier.at(0); }), "the object changed");
  }
}

TEST_CASE("an object that is stored with a gzip encoding is a gzip file") {
  const Server server;
  write_records(server / "a", numbered_examples(100), {.compression = Compression::gzip});
  server.tell("fail 99 stored-gzip");
  CHECK(strings_of(read_rows(tfrecord(server.http("a")))) == numbered_examples(100));
}

TEST_CASE("an object that changes or goes while it is read is an error") {
  const Server server;
  const std::string file = write_records(server / "a", Payloads(200, std::string(10'000, 'x')));
  const auto error_after = [](const std::function<void()>& change) {
    Pipeline run = ignoring_errors(tfrecord("s3://data/a")).iterate({.read_ahead_bytes = 0});
    read_rows(run, 1);
    change();
    return error_of([&] { read_rows(run); });
  };
  const Payloads same_size(200, std::string(10'000, 'y'));
  CHECK_CONTAINS(error_after([&] { write_records(file, same_size); }), "the object changed");
  CHECK_CONTAINS(error_after([&] { write_records(file, {"short"}); }), "the object changed");
  write_records(file, same_size);
  CHECK_CONTAINS(error_after([&] { server.tell("fail 99 404"); }), "there is no such object");
}

TEST_CASE("the position after an outage resumes with no record lost or repeated") {
  const Server server;
  const Payloads payloads = server.write_shards("a", 1, 400, 6000);
  const Dataset records = tfrecord("s3://data/a@1");
  Payloads seen;
  std::optional<std::string> position;
  int outages = 0;
  for (bool has_ended = false; !has_ended;) {
    Pipeline run = records.iterate({.threads = 1, .resume = position, .read_ahead_bytes = 0});
    try {
      int rows = 0;
      for (const Element& row : run) {
        seen.push_back(row[0].item<std::string>());
        run.save();
        if (++rows == 20) server.tell("fail 99 403");
      }
      has_ended = true;
    } catch (const StorageError&) {
      ++outages;
    }
    server.tell("fail 0");
    position = run.save();
  }
  CHECK(outages >= 2);
  CHECK(bool{seen == payloads});
}

TEST_CASE("what failed while it was being read ahead is asked for again when it is needed") {
  const Server server;
  write_file(server / "a", "bytes");
  const SourceFile source(server.http("a"));
  const auto plain = source.open();
  server.take("requests");
  server.tell("fail 99 403");
  const auto forwards = open_to_read_forwards(source);
  const Fetch fetch = plain->fetch(1, 3);
  server.wait_for("requests", [](std::int64_t count) { return count == 2; });
  server.wait_for("answering", [](std::int64_t count) { return count == 0; });
  // This goes through the same thread, after those two.
  CHECK_CONTAINS(failure_of(server.http("a")), "403");
  server.tell("fail 0");
  CHECK(read_part(*forwards, 0, 5) == "bytes");
  CHECK(fetch() == "yte");
}

TEST_CASE("cancelling interrupts a transfer, a pause and the reading of indexes") {
  const Server server;
  server.write_shards("a", 2, 50, 1000);
  const auto check_cancels = [&](const Dataset& dataset, const std::string& fault) {
    CAPTURE(fault);
    remote::set_patience({.first_pause = 1h, .longest_pause = 1h, .longest_silence = 1h});
    server.tell("fail 99 " + fault);
    server.take("requests");
    Pipeline run = dataset.iterate();
    const std::jthread canceller([&] {
      server.wait_for("requests", [](std::int64_t count) { return count > 0; });
      run.cancel();
    });
    CHECK_THROWS_AS(read_rows(run), Cancelled);
  };
  const Dataset records = tfrecord("s3://data/a@2");
  const Dataset indexed = tfrecord("s3://data/a@2");
  indexed.count();
  const auto later = [](const std::function<Dataset()>& make) {
    return range(1).flat_map([make](const Element& /*row*/) { return make(); });
  };
  check_cancels(records, "stall");
  check_cancels(indexed.global_shuffle(), "stall");
  check_cancels(later([&] { return records.global_shuffle(); }), "stall");
  check_cancels(later([] { return tfrecord("s3://data/*"); }), "stall");
  check_cancels(records, "503");
}

TEST_CASE("a fetch that is given up closes its connection") {
  const Server server;
  write_file(server / "a", std::string(1000, 'x'));
  const auto file = SourceFile(server.http("a")).open();
  remote::set_patience({.longest_silence = 1h});
  server.tell("fail 99 stall");
  Fetch fetch = file->fetch(0, 100);
  server.wait_for("stalled", [](std::int64_t count) { return count == 1; });
  fetch = nullptr;
  server.wait_for("stalled", [](std::int64_t count) { return count == 0; });
  CHECK(server.take("requests") == 3);  // Two were the look-ups of the object and its index.
}

}  // namespace
}  // namespace headrace::testing
