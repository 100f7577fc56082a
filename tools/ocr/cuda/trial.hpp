#pragma once

#include "ocr/model/backend.hpp"

namespace headrace::ocr {

/// Runs one small training step on `candidate` and on the CPU, and throws an Error that says what
/// differs if they disagree by more than rounding. It leaves the candidate's state all zero.
void compare_with_cpu(Backend& candidate, const Architecture& architecture);

}  // namespace headrace::ocr
