#include "lib/io/remote/address.hpp"

#include "lib/base/storage_error.hpp"
#include "lib/base/url.hpp"
#include "lib/io/remote/credentials.hpp"
#include "lib/io/remote/gcs.hpp"
#include "lib/io/remote/route.hpp"
#include "lib/io/remote/s3.hpp"
#include "lib/io/remote/settings.hpp"

namespace headrace::remote {

std::unique_ptr<Bucket> bucket_of(const std::string& path) {
  return scheme_of(path) == "s3" ? s3_bucket(path) : gcs_bucket(path);
}

Address address_of(const std::string& path) {
  if (is_bucket_url(path)) return bucket_of(path)->address_of(path);
  const std::string scheme = scheme_of(path);
  if (scheme != "http" && scheme != "https") {
    throw StorageError(path,
                       "only s3://, gs://, http:// and https:// URLs and local paths can be read.");
  }
  std::string url = web_url(path);
  if (url.empty()) throw StorageError(path, "this is not a valid URL.");
  const Access access{.ca_bundle = setting("SSL_CERT_FILE"), .keyring = users_keyring(path)};
  return {path, std::move(url), std::make_shared<Access>(access), std::make_shared<Shortcut>()};
}

}  // namespace headrace::remote
