#include "lib/io/remote/remote.hpp"

namespace headrace::remote {
namespace {

[[noreturn]] void refuse_url(const std::string& url) {
  throw StorageError(url,
                     "this build of Headrace cannot read URLs. Build it with libcurl and pugixml "
                     "(-Dcurl=enabled), or copy the files to a disk.");
}

}  // namespace

bool look_up(const std::string& url, bool /*with_index*/) { refuse_url(url); }

std::vector<std::string> list(const std::string& prefix, Depth /*depth*/) { refuse_url(prefix); }

bool exists(const std::string& url) { refuse_url(url); }

std::unique_ptr<File> open(const std::string& url) { refuse_url(url); }

std::unique_ptr<File> open_to_read_forwards(const std::string& url, std::int64_t /*offset*/) {
  refuse_url(url);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one keeps them.
std::shared_ptr<FileSequence> make_sequence(std::vector<FileExtent> extents,
                                            const FileSequenceOptions& /*options*/) {
  refuse_url(extents.front().path);
}

}  // namespace headrace::remote
