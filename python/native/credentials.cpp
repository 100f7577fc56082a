#include "python/native/credentials.hpp"

#include "lib/io/remote/credentials.hpp"
#include "python/native/arguments.hpp"

namespace headrace::python {
namespace {

/// From the tuple that Credentials._parts() gives.
Credentials to_credentials(const py::tuple& parts) {
  Credentials credentials{.key_id = parts[0].cast<std::string>(),
                          .secret_key = parts[1].cast<std::string>(),
                          .token = parts[2].cast<std::string>()};
  if (!parts[3].is_none()) {
    credentials.expiry = std::chrono::system_clock::time_point(
        std::chrono::milliseconds(parts[3].cast<std::int64_t>()));
  }
  return credentials;
}

void set_users_callback(const py::object& scope, const py::object& callback) {
  CredentialsCallback ask;
  if (!callback.is_none()) {
    ask = [function = Function("set_credentials", callback)] {
      return function.use([](py::handle it) { return to_credentials(call(it)); });
    };
  }
  set_credentials(Argument("set_credentials", "scope", scope).text(), std::move(ask));
}

remote::VendorLibrary to_vendor_library(const py::object& search) {
  return [function = Function("storage", search)] {
    return function.use([](py::handle it) -> std::optional<Credentials> {
      const py::object found = call(it);
      if (py::isinstance<py::str>(found)) throw Error(found.cast<std::string>());
      if (found.is_none()) return {};
      return to_credentials(found);
    });
  };
}

}  // namespace

void bind_credentials(py::module_& module) {
  module.def("set_credentials", set_users_callback);
  module.def("set_vendor_libraries", [](const py::object& amazon, const py::object& google) {
    remote::set_vendor_library(remote::Service::s3, to_vendor_library(amazon));
    remote::set_vendor_library(remote::Service::gcs, to_vendor_library(google));
  });
}

}  // namespace headrace::python
