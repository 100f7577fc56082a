#include "ocr/cli/hardware.hpp"

#include <string>

#include "terminal/console.hpp"

namespace headrace::ocrtool {

std::unique_ptr<ocr::Backend> Hardware::open_and_tell(const ocr::Architecture& architecture) const {
  const auto warn = [](std::string_view why) {
    terminal::print_note("warning: " + std::string(why));
  };
  auto backend = ocr::open_backend(device, architecture, threads, precision, warn);
  if (device == ocr::Device::automatic) terminal::print_note("Device: " + backend->description());
  return backend;
}

}  // namespace headrace::ocrtool
