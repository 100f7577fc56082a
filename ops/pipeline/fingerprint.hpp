#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ops/plan/node.hpp"

namespace headrace {

/// What a position keeps of one op.
struct OpPrint {
  std::string description{};
  std::uint32_t checksum = 0;
  std::vector<std::uint32_t> contents{};
  std::string argument_marks{};
  Setting changeable{};  ///< Its one argument that is an extent or adjustable, if it has any.
};

/// An op of the plan in hand.
struct PlanOp {
  const Node* node = nullptr;
  std::optional<std::size_t> consumer{};
  bool is_shared_by_ranks = false;  ///< Any rank's position will do for it.
  OpPrint print{};
  std::vector<std::string> content_names{};
};

/// All that decides a dataset's output, but for the seed and users' functions. Each op comes after
/// its inputs.
using Fingerprint = std::vector<PlanOp>;

/// Reads a sample of each file.
Fingerprint take_fingerprint(const Dataset& dataset);

// Its parts, from which an older format's can be put together.
Fingerprint list_ops(const Dataset& dataset, const std::function<bool(const Node&)>& counts);
void add_contents(PlanOp& op, const std::function<std::uint32_t(const SourceFile&)>& checksum);

/// Throws Error, naming the first difference, unless only changeable arguments differ.
void check_same_plan(const std::vector<OpPrint>& saved, const Fingerprint& now);

[[noreturn]] void refuse_position(std::string_view reason);
[[noreturn]] void refuse_change(const OpPrint& saved, const PlanOp& now, std::string_view advice);

}  // namespace headrace
