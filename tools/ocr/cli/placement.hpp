#pragma once

// Which of its machine's cores and GPUs a rank takes. Both functions are collective.

#include <memory>
#include <string>

#include "ocr/cli/hardware.hpp"
#include "ocr/training/ranks.hpp"

namespace headrace::ocrtool {

/// By default, mpirun gives each of two ranks just one core, however many there are. The chief
/// warns if that leaves most of its machine idle.
void warn_of_idle_cores(ocr::Ranks& ranks);

struct Devices {
  std::unique_ptr<ocr::Backend> own;
  std::string description;  ///< Of each kind that any rank has.
};

/// Ranks that see the same GPUs take one each. The chief warns of GPUs that any rank passes over.
Devices open_devices(const Hardware& hardware, const ocr::Architecture& architecture,
                     ocr::Ranks& ranks);

}  // namespace headrace::ocrtool
