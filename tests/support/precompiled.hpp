// Other projects' headers that many of our files read. The sanitizers' builds and the linter parse
// them once. They then cannot notice a missing #include, but the g++ build does.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <google/protobuf/generated_message_util.h>
#include <google/protobuf/map_field_lite.h>
#include <google/protobuf/message_lite.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <boost/container/small_vector.hpp>
#include <charconv>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <filesystem>
#include <fstream>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <numeric>
#include <optional>
#include <random>
#include <ranges>
#include <set>
#include <span>
#include <sstream>
#include <stop_token>
#include <string>
#include <thread>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

// Never called. The templates that it uses are instantiated here, and not again in each file.
inline std::string instantiate_common_templates(const std::string& text, std::istream& file) {
  std::vector<std::string> texts{text, nlohmann::json::parse(file).dump()};
  const nlohmann::json parsed = nlohmann::json::parse(text);
  texts.push_back(nlohmann::json{{"first", parsed.at("name")}, {"all", texts}}.dump());
  texts.push_back(parsed[0].get<std::string>());
  texts.push_back(nlohmann::ordered_json{{"first", text}, {"second", 1.0}}.dump());
  return fmt::format("{} {} {} {}", fmt::join(texts, ""), texts.size(), std::ssize(texts), 1.0);
}
