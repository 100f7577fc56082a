#pragma once

// A command that a launcher may have started as several ranks.

#include <functional>
#include <string>
#include <string_view>

#include "ocr/training/ranks.hpp"

namespace headrace::ocrtool {

/// As terminal::run_tool(), but if a launcher has started several ranks, it first joins them, or
/// says why it cannot. An error on any rank is then printed once, and ends them all. A process that
/// is alone never starts MPI.
int run_job(std::string_view name, const std::function<int()>& body);

/// For `body`: the ranks that were joined, or else ocr::lone_rank().
ocr::Ranks& job_ranks();

std::string host_name();

}  // namespace headrace::ocrtool
