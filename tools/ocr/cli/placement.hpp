#pragma once

// Which of its machine's cores and GPUs a rank takes. Both functions are collective.

#include <memory>
#include <string>

#include "ocr/cli/hardware.hpp"
#include "ocr/training/ranks.hpp"

namespace headrace::ocrtool {

/// The value of `--threads` for this rank. Unless it was `given`, ranks that may run on the same
/// cores divide them. The chief warns if the launcher has bound the ranks to a few of its cores.
int share_cores(int given, ocr::Ranks& ranks);

struct Devices {
  std::unique_ptr<ocr::Backend> own;
  std::string description;  ///< Of each kind that any rank has.
};

/// Ranks that see the same GPUs take one each. The chief warns of GPUs that any rank passes over.
Devices open_devices(const Hardware& hardware, const ocr::Architecture& architecture,
                     ocr::Ranks& ranks);

}  // namespace headrace::ocrtool
