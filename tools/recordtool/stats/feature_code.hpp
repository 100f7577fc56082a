#pragma once

#include "record/example/survey.hpp"
#include "terminal/json.hpp"

namespace headrace::recordtool {

/// The proposal as code to paste: the lines of each language, and its `conflicts`.
Json feature_code(const FeatureSurvey::Proposal& proposal);

}  // namespace headrace::recordtool
