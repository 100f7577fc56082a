#include "lib/base/storage_error.hpp"
#include "lib/io/remote/credentials.hpp"
#include "lib/io/remote/download.hpp"
#include "lib/io/remote/look_up.hpp"

namespace headrace::remote {
namespace {

[[noreturn]] void refuse_url(const std::string& url) {
  throw StorageError(url,
                     "this build of Headrace cannot read URLs. Build it with libcurl, OpenSSL and "
                     "pugixml (-Dcurl=enabled), or copy the files to a disk.");
}

}  // namespace

Found look_up(const std::string& url, const LookUpOptions& /*options*/) { refuse_url(url); }

std::vector<Found> list(const std::string& prefix, Depth /*depth*/) { refuse_url(prefix); }

std::vector<std::string> list_folders(const std::string& prefix) { refuse_url(prefix); }

// NOLINTBEGIN(performance-unnecessary-value-param,readability-convert-member-functions-to-static)
void set_vendor_library(Service /*service*/, VendorLibrary /*library*/) {}

Download::Download(Request request) { refuse_url(request.address.path); }

Download::~Download() = default;

const std::string& Download::body() const { refuse_url({}); }

bool Download::is_lost() const { refuse_url({}); }
// NOLINTEND(performance-unnecessary-value-param,readability-convert-member-functions-to-static)

}  // namespace headrace::remote

// NOLINTNEXTLINE(performance-unnecessary-value-param)
void headrace::set_credentials(std::string_view scope, CredentialsCallback /*callback*/) {
  remote::refuse_url(std::string(scope));
}
