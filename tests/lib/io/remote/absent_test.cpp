#include "tests/support/harness.hpp"

namespace headrace::testing {

TEST_CASE("a build without libcurl says so at a URL") {
  for (const char* url : {"s3://data/a", "gs://data/*", "http://127.0.0.1:1/a"}) {
    CHECK_CONTAINS(error_of([&] { tfrecord(url); }), "cannot read URLs. Build it with libcurl");
  }
  CHECK_CONTAINS(error_of([] { set_credentials("gs://", {}); }), "cannot read URLs");
}

}  // namespace headrace::testing
