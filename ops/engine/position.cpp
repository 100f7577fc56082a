#include "ops/engine/position.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "lib/base/checksum.hpp"
#include "lib/base/text.hpp"
#include "ops/engine/cursors.hpp"
#include "ops/engine/position.pb.h"
#include "record/example/wire.hpp"

namespace headrace {
namespace {

constexpr std::uint32_t position_version = 1;
constexpr std::size_t trailer_size = 5;

[[noreturn]] void refuse_position(std::string_view reason) { throw Error("resume", reason); }

std::string trailer_for(std::string_view bytes) {
  const auto checksum = std::bit_cast<std::array<char, 4>>(crc32c(bytes));
  const auto tag =
      static_cast<char>(wire::tag(proto::Position::kChecksumFieldNumber, wire::Type::fixed32));
  return tag + std::string(checksum.begin(), checksum.end());
}

/// A position stays small with any number of files, and still narrows down which one changed.
std::vector<Content> in_few_groups(const std::vector<Content>& contents) {
  constexpr std::size_t most_groups = 8;
  const std::size_t group_size = (contents.size() + most_groups - 1) / most_groups;
  std::vector<Content> groups;
  for (std::size_t first = 0; first < contents.size(); first += group_size) {
    const std::size_t last = std::min(first + group_size, contents.size()) - 1;
    Content group{printable(contents[first].name), 0};
    if (last > first)
      group.name = fmt::format("one of {} to {}", group.name, printable(contents[last].name));
    for (std::size_t i = first; i <= last; ++i) {
      group.checksum = crc32c({std::bit_cast<std::array<char, 4>>(contents[i].checksum).data(), 4},
                              group.checksum);
    }
    groups.push_back(std::move(group));
  }
  return groups;
}

std::string advice_on_change(const Fingerprint::Entry& changed, const Division& division) {
  if (!changed.names_a_rank) return "Undo that change, or start from the beginning.";
  return fmt::format(
      "{}, each rank has a position of its own. Give it that one, at the same world size.",
      division.parted_by.empty() ? "Within a global batch" : "After " + division.parted_by);
}

void compare_op(const proto::Position::Op& saved, const Fingerprint::Entry& now,
                const Division& division) {
  if (saved.checksum() != now.checksum) {
    const std::string then =
        saved.description() == now.description ? "other arguments" : printable(saved.description());
    refuse_position(fmt::format("the dataset has {} where the position was saved with {}. {}",
                                now.description, then, advice_on_change(now, division)));
  }
  for (int i = 0; i < std::ssize(now.contents); ++i) {
    if (i < saved.contents_size() && saved.contents(i) == now.contents[i].checksum) continue;
    refuse_position(
        fmt::format("in {}, {} has changed since the position was saved. Restore it, or start "
                    "from the beginning.",
                    now.description, now.contents[i].name));
  }
}

void compare_ops(const proto::Position& saved, const Fingerprint& fingerprint) {
  const std::vector<Fingerprint::Entry>& now = fingerprint.entries();
  const int both = std::min(saved.ops_size(), static_cast<int>(now.size()));
  for (int i = 0; i < both; ++i) compare_op(saved.ops(i), now[i], fingerprint.division());
  if (both < saved.ops_size()) {
    refuse_position(fmt::format("the position was saved with {}, which this dataset lacks.",
                                printable(saved.ops(both).description())));
  }
  if (both < std::ssize(now)) {
    refuse_position(fmt::format("the position was saved without {}.", now[both].description));
  }
}

}  // namespace

Fingerprint::Fingerprint(const Dataset& dataset) : division_(Node::of(dataset).division) {
  add(Node::of(dataset), division_.shares_positions());
}

void Fingerprint::add(const Node& node, bool is_for_all_ranks) {
  const Abilities& abilities = node.abilities;
  for (const Dataset& input : node.op.inputs) {
    add(Node::of(input), is_for_all_ranks && !abilities.divides_among_ranks);
  }
  std::string_view arguments = node.op.arguments;
  if (!abilities.arguments_matter) arguments = "";
  if (is_for_all_ranks && !abilities.arguments_for_all_ranks.empty()) {
    arguments = abilities.arguments_for_all_ranks;
  }
  Entry entry{
      .description = describe_op(node.op.name, arguments),
      .checksum = crc32c(fmt::format("{}({}){}", node.op.name, arguments, node.op.inputs.size())),
      .names_a_rank = abilities.divides_among_ranks && !is_for_all_ranks};
  if (abilities.contents) entry.contents = in_few_groups(abilities.contents());
  entries_.push_back(std::move(entry));
}

std::string encode_position(const Position& position, const Fingerprint& fingerprint) {
  proto::Position message;
  message.set_version(position_version);
  message.set_seed(position.seed);
  for (const Fingerprint::Entry& entry : fingerprint.entries()) {
    proto::Position::Op& op = *message.add_ops();
    op.set_description(entry.description);
    op.set_checksum(entry.checksum);
    for (const Content& content : entry.contents) op.add_contents(content.checksum);
  }
  const std::vector<std::int64_t>& values = Cursors::values(position.cursor);
  message.mutable_cursor()->Add(values.begin(), values.end());
  const std::string bytes = message.SerializeAsString();
  return bytes + trailer_for(bytes);
}

Position decode_position(std::string_view bytes, const Fingerprint& fingerprint) {
  if (bytes.empty())
    refuse_position("the position is empty. To start from the beginning, give none.");
  const std::string_view body =
      bytes.substr(0, bytes.size() - std::min(bytes.size(), trailer_size));
  proto::Position message;
  if (!bytes.ends_with(trailer_for(body)) || !message.ParseFromString(std::string(body)) ||
      message.version() == 0) {
    refuse_position(
        "the position is damaged, or is not from Pipeline::save(). Store it as binary, whole.");
  }
  if (message.version() > position_version) {
    refuse_position(fmt::format("the position has format version {}, which needs a newer Headrace.",
                                message.version()));
  }
  compare_ops(message, fingerprint);
  Position position{.seed = message.seed()};
  Cursors::values(position.cursor).assign(message.cursor().begin(), message.cursor().end());
  return position;
}

}  // namespace headrace
