#include "ops/pipeline/changes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ops/engine/cursors.hpp"

namespace headrace {
namespace {

template <class SomeArguments>
auto* changeable_among(SomeArguments& arguments) {
  const auto found = std::ranges::find_if(arguments, [](const Argument& argument) {
    return argument.role == Role::extent || argument.role == Role::adjustable;
  });
  return found == arguments.end() ? nullptr : &*found;
}

/// Whether a saved value is one that the op could have had.
bool is_like(const Setting& saved, const Argument& now) {
  if (const auto* count = std::get_if<std::int64_t>(&saved.variant())) {
    return std::holds_alternative<std::int64_t>(now.value.variant()) &&
           *count >= (now.role == Role::extent ? -1 : 1);
  }
  const auto* weights = std::get_if<Setting::List>(&now.value.variant());
  return weights != nullptr && weights->size() == saved.as<Setting::List>().size();
}

bool has_grown(std::int64_t before, std::int64_t now) {
  return before != -1 && (now == -1 || now > before);
}

}  // namespace

Changes::Changes(const std::vector<OpPrint>& saved, const Fingerprint& now, bool are_allowed)
    : saved_(saved), now_(now), are_allowed_(are_allowed) {
  std::map<const Node*, Setting> first_seen;  // One op can be in several branches.
  for (std::size_t op = 0; op < now.size(); ++op) {
    if (now[op].print.changeable == Setting()) continue;
    const Setting& then = saved[op].changeable;
    if (!is_like(then, *changeable_among(now[op].node->arguments))) throw_position_misfit();
    if (first_seen.try_emplace(now[op].node, then).first->second != then) {
      refuse(op, "Undo that change, or start from the beginning.");
    }
    if (then == now[op].print.changeable) continue;
    check(op);
    changed_.push_back(op);
  }
}

void Changes::check(std::size_t op) const {
  const Argument& argument = *changeable_among(now_[op].node->arguments);
  const auto* count = std::get_if<std::int64_t>(&argument.value.variant());
  const bool is_extent = argument.role == Role::extent;
  if (is_extent && !has_grown(saved_[op].changeable.as<std::int64_t>(), *count)) {
    refuse(op, "That count can only grow. Undo the change, or start from the beginning.");
  }
  if (const PlanOp* in_the_way = find_obstacle(op, is_extent, count != nullptr)) {
    refuse(op, fmt::format("That cannot change before {}. Undo it, or start from the beginning.",
                           in_the_way->print.description));
  }
  if (!is_extent && !are_allowed_) {
    refuse(op, "Undo that change, or set allow_changes to go on with it from the next row.");
  }
}

const PlanOp* Changes::find_obstacle(std::size_t op, bool is_extent, bool is_count) const {
  std::vector<bool Traits::*> obstacles{&Traits::needs_whole_input};
  if (is_extent) {
    // Ranks that deal out indices cannot tell whether an outer repeat has begun another pass.
    if (find_consumer(op, &Traits::divides_among_ranks))
      obstacles.push_back(&Traits::is_read_by_index);
  } else {
    // Processes that divide the rows must all change at the same row.
    obstacles.push_back(&Traits::shards);
    if (!now_.back().node->properties.division.shares_positions()) {
      obstacles.push_back(&Traits::divides_among_ranks);
    }
    // An op that holds rows makes them again: a mixture remembers its weights for that.
    if (is_count) obstacles.insert(obstacles.end(), {&Traits::holds_rows, &Traits::splits});
  }
  for (const auto trait : obstacles) {
    if (const PlanOp* found = find_consumer(op, trait)) return found;
  }
  return nullptr;
}

void Changes::prepare(Rehearsal& rehearsal) const {
  for (const std::size_t op : changed_) {
    Arguments& arguments = rehearsal.saved_arguments[now_[op].node] = now_[op].node->arguments;
    Argument& changed = *changeable_among(arguments);
    changed.value = saved_[op].changeable;
    if (changed.role != Role::extent) continue;
    for (std::optional<std::size_t> later = op; later; later = now_[*later].consumer) {
      rehearsal.longer.insert(now_[*later].node);
    }
  }
}

void Changes::check_after(const Rehearsal& rehearsal) const {
  for (const std::size_t op : changed_) {
    if (changeable_among(now_[op].node->arguments)->role != Role::extent) continue;
    bool has_ended = false;
    for (std::optional<std::size_t> later = op; later; later = now_[*later].consumer) {
      has_ended |= rehearsal.ended.contains(now_[*later].node);
    }
    if (!has_ended) continue;
    if (const PlanOp* in_the_way = find_consumer(op, &Traits::can_go_on, false)) {
      refuse(op, fmt::format("{} has met its end already, so what was delivered would have been "
                             "different. Resume from an earlier position.",
                             in_the_way->print.description));
    }
    if (!are_allowed_) {
      refuse(op,
             "The last batch was short, which it would not have been. Set allow_changes to go on "
             "after it.");
    }
  }
}

const PlanOp* Changes::find_consumer(std::size_t op, bool Traits::* trait, bool is_set) const {
  for (auto later = now_[op].consumer; later; later = now_[*later].consumer) {
    if (now_[*later].node->traits.*trait == is_set) return &now_[*later];
  }
  return nullptr;
}

void Changes::refuse(std::size_t op, std::string_view advice) const {
  refuse_change(saved_[op], now_[op], advice);
}

}  // namespace headrace
