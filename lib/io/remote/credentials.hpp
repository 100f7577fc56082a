#pragma once

// Which keyring a bucket or a server has. Those that have a callback last as long as the process,
// because to destroy a Python function takes a lock that the thread of transfers may not wait for.

#include <functional>
#include <headrace/credentials.hpp>
#include <memory>
#include <optional>
#include <string>

#include "lib/io/remote/request.hpp"

namespace headrace::remote {

/// The one that set_credentials() has given to this URL, or null.
std::shared_ptr<Keyring> users_keyring(const std::string& path);

/// The one that asks the store's vendor. All requests to the bucket at this URL share it, for as
/// long as the variables that choose an account stay as they are.
std::shared_ptr<Keyring> vendors_keyring(Service service, const std::string& bucket_url);

/// Gives nothing to leave the search to the vendor's command. Reports a failure by an Error whose
/// reason is a clause with no full stop, and with no secret.
using VendorLibrary = std::function<std::optional<Credentials>()>;

/// For a language that has the vendor's own library. To be called once, before any request.
void set_vendor_library(Service service, VendorLibrary library);

}  // namespace headrace::remote
