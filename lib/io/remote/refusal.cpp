#include "lib/io/remote/refusal.hpp"

#include <fmt/format.h>

#include <pugixml.hpp>

#include "lib/base/url.hpp"

namespace headrace::remote {
namespace {

std::string word_in_page(const Refusal& refusal, const char* name) {
  pugi::xml_document page;
  page.load_buffer(refusal.page.data(), refusal.page.size());
  const std::string word = page.child("Error").child_value(name);
  return is_plain_name(word) ? word : "";
}

std::string advice_on_access(const Access& access) {
  if (access.service == Service::web) return "If the URL is signed, it may have expired.";
  if (access.service == Service::gcs) return "The request was anonymous.";
  if (access.key_id.empty()) {
    return "The request was anonymous. To sign it, set AWS_ACCESS_KEY_ID and "
           "AWS_SECRET_ACCESS_KEY.";
  }
  return "Check the credentials, and that they allow s3:GetObject and s3:ListBucket.";
}

}  // namespace

std::string name_of(const Refusal& refusal) {
  const std::string code = word_in_page(refusal, "Code");
  return fmt::format("{}{}{}", refusal.status, code.empty() ? "" : " ", code);
}

bool may_pass(const Refusal& refusal) {
  // Amazon gives 400 for a connection that was idle for too long.
  return refusal.status == 408 || refusal.status == 429 || refusal.status >= 500 ||
         (refusal.status == 400 && word_in_page(refusal, "Code") == "RequestTimeout");
}

std::string explain(const Refusal& refusal, const Request& request) {
  const Access& access = *request.address.access;
  const std::string name = name_of(refusal);
  const std::string region = is_plain_name(refusal.bucket_region) ? refusal.bucket_region
                                                                  : word_in_page(refusal, "Region");
  if (access.service == Service::s3 && refusal.status <= 400 && !region.empty() &&
      region != access.region) {
    return fmt::format("the bucket is in the region {} ({}). Set AWS_REGION to that.", region,
                       name);
  }
  if (refusal.status == 401 || refusal.status == 403 || name.ends_with("Token")) {
    return fmt::format("access is denied ({}). {}", name, advice_on_access(access));
  }
  if (refusal.status == 404 || refusal.status == 410) {
    if (access.service == Service::gcs && request.version) {
      return fmt::format(
          "the object changed or was deleted while it was being read ({}). Start again to read it "
          "as it is now.",
          name);
    }
    const bool is_bucket = name.ends_with("Bucket") || !request.range;
    return fmt::format("there is no such {} ({}).", is_bucket ? "bucket" : "object", name);
  }
  if (access.service != Service::web && refusal.status < 400) {
    return fmt::format(
        "the server redirects ({}), and credentials go to no other host. Check AWS_REGION and "
        "the endpoint.",
        name);
  }
  return fmt::format("the server refuses the request ({}).", name);
}

}  // namespace headrace::remote
