#include "ocr/model/safetensors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace headrace::ocr {
namespace {

static_assert(std::endian::native == std::endian::little, "Values are copied as they lie.");

constexpr const char* metadata_key = "__metadata__";
constexpr std::size_t size_bytes = sizeof(std::uint64_t);
constexpr std::uint64_t max_header_bytes = 16U << 20U;

/// `unclaimed` stops a small file from listing the same bytes many times over.
StoredTensor parse_tensor(const std::string& name, const nlohmann::json& entry,
                          std::string_view data, std::size_t& unclaimed) {
  const auto dtype = entry.at("dtype").get<std::string>();
  if (dtype != "F32") {
    throw std::runtime_error(fmt::format("the tensor \"{}\" is {}, not F32.", name, dtype));
  }
  StoredTensor tensor{.shape = entry.at("shape")};
  const auto [first, end] = entry.at("data_offsets").get<std::array<std::uint64_t, 2>>();
  if (end > data.size()) {
    throw std::runtime_error(fmt::format("it is truncated, inside the tensor \"{}\".", name));
  }
  double size = sizeof(float);  // A product of integers could wrap around.
  for (const std::uint64_t dimension : tensor.shape) size *= static_cast<double>(dimension);
  if (first > end || size != static_cast<double>(end - first) || end - first > unclaimed) {
    throw std::runtime_error(fmt::format("the tensor \"{}\" does not fit its offsets.", name));
  }
  unclaimed -= end - first;
  tensor.values.resize((end - first) / sizeof(float));
  std::ranges::copy(data.substr(first, end - first), reinterpret_cast<char*>(tensor.values.data()));
  return tensor;
}

}  // namespace

std::string Safetensors::serialize() const {
  nlohmann::json header{{metadata_key, metadata}};
  std::string data;
  for (const auto& [name, tensor] : tensors) {
    const std::size_t first = data.size();
    data.append(reinterpret_cast<const char*>(tensor.values.data()),
                tensor.values.size() * sizeof(float));
    header[name] = {
        {"dtype", "F32"}, {"shape", tensor.shape}, {"data_offsets", {first, data.size()}}};
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');  // Aligns the values for readers that map the file.
  const auto size = std::bit_cast<std::array<char, size_bytes>>(std::uint64_t{text.size()});
  return std::string(size.begin(), size.end()) + text + data;
}

Safetensors Safetensors::parse(std::string_view bytes) {
  std::uint64_t header_size = 0;
  if (bytes.size() > size_bytes) std::memcpy(&header_size, bytes.data(), size_bytes);
  if (header_size == 0 || header_size > max_header_bytes || bytes[size_bytes] != '{') {
    throw std::runtime_error("it is not a safetensors file.");
  }
  bytes.remove_prefix(size_bytes);
  if (header_size > bytes.size()) throw std::runtime_error("it is truncated, inside its header.");

  Safetensors file;
  const std::string_view data = bytes.substr(header_size);
  std::size_t unclaimed = data.size();
  try {
    const auto header = nlohmann::json::parse(bytes.substr(0, header_size));
    for (const auto& [name, entry] : header.items()) {
      if (name == metadata_key) {
        entry.get_to(file.metadata);
      } else {
        file.tensors[name] = parse_tensor(name, entry, data, unclaimed);
      }
    }
  } catch (const nlohmann::json::exception& error) {
    throw std::runtime_error(fmt::format("its header is damaged: {}", error.what()));
  }
  if (unclaimed > 0) throw std::runtime_error("it holds bytes that belong to no tensor.");
  return file;
}

}  // namespace headrace::ocr
