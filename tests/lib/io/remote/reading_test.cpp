#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "lib/io/paths.hpp"
#include "tests/lib/io/remote/server.hpp"
#include "tests/support/child.hpp"

namespace headrace::testing {
namespace {

using namespace std::string_literals;

Dataset in_order(const std::string& path) { return tfrecord(path); }

std::int64_t bytes_in(const Payloads& payloads) {
  std::int64_t bytes = 0;
  for (const std::string& payload : payloads) bytes += std::ssize(payload) + 16;
  return bytes;
}

TEST_CASE("pipelines over a bucket give the local rows, and swap positions with them") {
  const Server server;
  server.write_shards("mixed/a", 3, 25, 60'000);  // Some of these are large rows.
  std::filesystem::create_directory(server / "packed");
  write_records(server / "packed/0.gz", numbered_examples(900), {.compression = Compression::gzip});
  write_records(server / "packed/1.z", numbered_examples(900), {.compression = Compression::zlib});
  write_records(server / "packed/2.empty", {});
  write_file(server / "text/a.txt", "\xef\xbb\xbfone\r\ntwo\nthree");
  write_file(server / "text/b.txt", "");

  check_same_as_local(server, "mixed", in_order);
  check_same_as_local(server, "packed/", [](auto& path) { return tfrecord(path).batch(50); });
  check_same_as_local(server, "text", [](auto& path) { return text_lines(path); });
  check_same_as_local(server, "mixed/a@3", [](auto& path) {
    return tfrecord(path, {.num_parallel_reads = 2}).shuffle(10).repeat(2).batch(4).prefetch();
  });
  check_same_as_local(server, "mixed/a-*", [](auto& path) {
    return list_files(path).interleave(
        [](const Element& file) { return tfrecord(file["path"].item<std::string>()); }, 2);
  });
  check_same_as_local(server, "m?xed/*",
                      [](auto& path) { return tfrecord(path).global_shuffle(); });
  check_same_as_local(server, "mixed", [](auto& path) {
    return tfrecord(path).shard_by_rank({1, 4}, Remainder::pad);
  });
  check_same_as_local(server, "packed", [](auto& path) {
    return tfrecord(path).shard_by_rank({1, 3}, Remainder::drop).batch(20);
  });
  check_same_as_local(server, "mixed", [](auto& path) {
    return tfrecord(path).global_shuffle().repeat(2).shard_by_rank({3, 4}, Remainder::pad,
                                                                   {.global_batch_size = 16});
  });
}

TEST_CASE("damage in an object is reported and passed as in a file") {
  const Server server;
  const std::string file = write_records(server / "a", Payloads(12, std::string(40'000, 'x')));
  std::string bytes = read_file(file);
  bytes[3 * 40'016 + 100] = 'y';  // A payload.
  bytes[7 * 40'016 + 9] ^= 1;     // A header.
  write_file(file, bytes);
  CHECK_CONTAINS(error_of(tfrecord("s3://data/a")),
                 "s3://data/a: record 3 at byte 120,048: the payload fails its checksum");
  check_same_as_local(server, "a", [](auto& path) { return ignoring_errors(tfrecord(path)); });

  write_records(server / "cut", Payloads(3, "four"), {.index = true});
  std::filesystem::resize_file(server / "cut", 40);
  CHECK_CONTAINS(error_of(tfrecord("s3://data/cut")), "its index lists 1 more");
  CHECK_CONTAINS(error_of(tfrecord(server.http("cut"))), "its index lists 1 more");
}

TEST_CASE("patterns name in a bucket what they name on a disk") {
  const Server server;
  for (const char* name :
       {"d/a-00000-of-00002.r", "d/a-00001-of-00002.r", "d/a-00000-of-00002.r.idx",
        "d/a-00001-of-00002.r.idx", "d/.hidden", "d/notes.md", "d/_SUCCESS", "d/sub/b", "d2/c",
        "gap/x-00001-of-00003", "odd/[1] a+b%20=é#", "top"}) {
    write_file(server / name, "bytes");
  }
  const auto found = [](const std::string& root, const std::string& pattern) {
    std::vector<std::string> files;
    for (const SourceFile& file : find_files(std::array{root + pattern})) {
      files.push_back(file.path().substr(root.size()));
    }
    return files;
  };
  for (const char* pattern : {"", "d", "d/", "d/*", "d*/*", "*/*/b", "d/*.idx", "d/a@2", "d/a@2.r",
                              "d/a-0000[1-5]*", "d2/?", "odd", "odd/[1] a+b%20=é#", "gap/*1-of*"}) {
    CAPTURE(pattern);
    CHECK(found("s3://data/", pattern) == found(server.path() + "/", pattern));
    CHECK(found("gs://data/", pattern) == found(server.path() + "/", pattern));
  }
  CHECK(found("S3://data", "") == std::vector<std::string>{"/top"});
  CHECK(found(server.http(""), "d/a@2.r") == found("s3://data/", "d"));
  CHECK(found(server.http(""), "odd/[1] a+b%2520=é%23").size() == 1);

  CHECK_CONTAINS(error_of([] { tfrecord("s3://data/gap"); }),
                 "s3://data/gap/x-00000-of-00003: this shard is missing");
  CHECK_CONTAINS(error_of([] { tfrecord("s3://data/gap/x*"); }), "this shard is missing");
  CHECK_CONTAINS(error_of([] { tfrecord("s3://data/e*"); }), "no object matches this");
  CHECK_CONTAINS(error_of([] { tfrecord("s3:/data/d"); }), "one slash");
  CHECK_CONTAINS(error_of([] { tfrecord("ftp://data/d"); }),
                 "only s3://, gs://, http:// and https://");
  CHECK_CONTAINS(error_of([&] { tfrecord(server.http("d/*")); }), "cannot list");
  CHECK_CONTAINS(error_of([&] { tfrecord(server.http("d/")); }), "cannot list");
  CHECK_CONTAINS(error_of([] { RecordWriter("s3://data/new"); }), "can be read, but not written");
}

TEST_CASE("a small file is read whole or found missing, and folders are listed") {
  const Server server;
  write_file(server / "set/1.0.0/info.json", std::string(1000, 'x'));
  write_file(server / "set/1.0.0/empty", "");
  write_file(server / "set/notes", "");
  std::vector<std::string> versions{"1.0.0"};
  for (int i = 0; i < 60; ++i) {  // More than a page.
    versions.push_back(fmt::format("2.{:02} +é", i));
    write_file(server / ("set/" + versions.back() + "/deeper/a"), "");
  }
  for (const std::string& root : {server / "", "s3://data/"s, "gs://data/"s, server.http("")}) {
    CAPTURE(root);
    const SourceFile info = find_file(root + "set/1.0.0/info.json").value();
    CHECK(read_whole(info, 1000) == std::string(1000, 'x'));
    CHECK_CONTAINS(error_of([&] { read_whole(info, 999); }), "may have at most 999 B");
    CHECK(read_whole(find_file(root + "set/1.0.0/empty").value(), 0).empty());
    CHECK_FALSE(find_file(root + "set/info.json").has_value());
    if (root.starts_with("http")) continue;
    CHECK(folders_in(root) == std::vector<std::string>{"set"});
    CHECK(folders_in(root + "set") == versions);
    CHECK(folders_in(root + "set/1.0.0/").empty());
  }
  CHECK(folders_in("gs://data/absent").empty());
  CHECK_CONTAINS(error_of([&] { folders_in(server / "absent"); }), "cannot list it");
  CHECK_CONTAINS(error_of([&] { folders_in(server.http("set")); }), "only a disk, s3:// and gs://");
  CHECK_CONTAINS(error_of([] { find_file("gs:/data/set/notes"); }), "one slash");
  server.tell("fail 99 403");
  CHECK_CONTAINS(error_of([] { find_file("s3://data/set/notes"); }), "access is denied");
}

TEST_CASE("an index gives the count and any record for a few bytes") {
  const Server server;
  const Payloads payloads = server.write_shards("a", 2, 100, 10'000);
  // An upload may well finish the index first.
  const std::string first = server / "a-00000-of-00002.tfrecord";
  std::filesystem::last_write_time(first + ".idx",
                                   std::filesystem::last_write_time(first) - std::chrono::hours(1));
  for (const std::string& url : {std::string("s3://data/a@2"), server.http("a@2.tfrecord")}) {
    const Dataset records = tfrecord(url);
    CHECK(records.count() == 200);
    CHECK(server.take("bytes") < 4000);
    CHECK(records.at(150)[0].item<std::string>() == payloads[150]);
    CHECK(server.take("bytes") == std::ssize(payloads[150]) + 16);
  }
  std::filesystem::remove(first + ".idx");
  CHECK(tfrecord("s3://data/a@2").at(99)[0].item<std::string>() == payloads[99]);
}

TEST_CASE("a global shuffle fetches only its records, far more at once than it has threads") {
  const Server server;
  const Payloads payloads = server.write_shards("a", 1, 400, 1000);
  const Dataset records = tfrecord("s3://data/a@1");
  records.count();
  server.take("bytes");
  Pipeline run = records.global_shuffle().iterate({.threads = 1, .read_ahead_bytes = 200'000});
  REQUIRE(read_rows(run, 60).size() == 60);  // It starts with few, in case this is only a look.
  server.tell("gather 32");
  CHECK(read_rows(run).size() == 340);
  CHECK(server.take("at-once") >= 32);
  CHECK(server.take("bytes") <= bytes_in(payloads) + 256);
}

TEST_CASE("reading runs ahead within its memory, and a rank fetches little but its run") {
  const Server server;
  const Payloads payloads = server.write_shards("a", 2, 200, 40'000);
  const Dataset records = tfrecord("s3://data/a@2");
  Pipeline run = records.iterate({.threads = 1, .read_ahead_bytes = 2 << 20});
  const std::int64_t read = bytes_in(strings_of(read_rows(run, 100)));
  server.wait_for("bytes", [&](std::int64_t bytes) { return bytes > read + (800 << 10); });
  CHECK(server.take("bytes") < read + 4'500'000);
  read_rows(run);

  server.take("bytes");
  server.take("connections");
  server.take("requests");
  Pipeline rank = records.shard_by_rank({2, 5}, Remainder::drop).iterate();
  const std::int64_t share = bytes_in(strings_of(read_rows(rank)));
  CHECK(server.take("bytes") < share + 600'000);
  CHECK(server.take("connections") < server.take("requests"));
}

TEST_CASE("the round trips for many small objects overlap") {
  const Server server;
  const Payloads payloads = server.write_shards("a", 70, 2, 100);
  const Dataset records = tfrecord("s3://data/");
  CHECK(server.take("requests") == 3);  // The pages of the listing, and no more.
  server.tell("gather 32");
  Pipeline run = records.iterate({.threads = 1});
  CHECK(strings_of(read_rows(run)) == payloads);
  CHECK(server.take("at-once") >= 32);
  CHECK(server.take("requests") == 140);  // Each file, and the end of its index.
  server.tell("gather 32");
  run.save();
  CHECK(server.take("at-once") >= 32);
  server.tell("gather 32");
  CHECK(records.count() == 140);
  CHECK(server.take("at-once") >= 32);

  check_same_as_local(server, "",
                      [](auto& path) { return tfrecord(path, {.num_parallel_reads = 64}); });
}

TEST_CASE("an object's sample checksum is the file's, from a few requests at once") {
  const Server server;
  server.write_shards("a", 1, 100, 10'000);
  const std::string name = "a-00000-of-00001.tfrecord";
  const SourceFile object("s3://data/" + name);
  server.take("requests");
  server.tell("gather 3");
  CHECK(sample_checksum(object, 10'000) == sample_checksum(SourceFile(server / name), 10'000));
  CHECK(server.take("requests") == 3);
  CHECK(server.take("at-once") == 3);
}

TEST_CASE("a child that is forked while other threads read can read old and new datasets" *
          needs_threads_after_fork()) {
  const Server server;
  const Payloads payloads = server.write_shards("a", 4, 2, 100);
  const std::array<std::string, 2> paths{"s3://data/a@4", server.path()};
  const std::array inherited{tfrecord(paths[0]), tfrecord(paths[1])};
  const auto reads_well = [&](std::size_t i) {
    return strings_of(read_rows(tfrecord(paths[i]))) == payloads &&
           strings_of(read_rows(inherited[i])) == payloads;
  };
  const auto keep_reading = [&](const std::stop_token& stop, std::size_t i) {
    while (!stop.stop_requested()) reads_well(i);
  };
  const std::array readers{std::jthread(keep_reading, 0), std::jthread(keep_reading, 1)};
  for (int forks = 0; forks < 20; ++forks) {
    CHECK(succeeds_in_child([&] { return reads_well(0) && reads_well(1); }));
  }
}

TEST_CASE("a forked child reads over connections of its own, and the parent goes on") {
  const Server server;
  const Payloads payloads = server.write_shards("a", 2, 100, 10'000);
  const Dataset records = tfrecord("s3://data/a@2");
  const Dataset shuffled = records.global_shuffle();
  const Rows expected = read_rows(shuffled);
  const pid_t child = fork();
  if (child == 0) {
    _exit(strings_of(read_rows(records)) == payloads && read_rows(shuffled) == expected ? 0 : 1);
  }
  CHECK(bool{strings_of(read_rows(records)) == payloads});
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

}  // namespace
}  // namespace headrace::testing
