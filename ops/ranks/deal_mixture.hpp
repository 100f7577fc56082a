#pragma once

#include <functional>
#include <headrace/dataset.hpp>
#include <optional>

namespace headrace {

/// If the dataset is a mixture of shuffled steps: its rows after `shard`, without reading any other
/// rank's.
std::optional<Dataset> deal_mixture(const Dataset& dataset,
                                    const std::function<Dataset(const Dataset&)>& shard);

}  // namespace headrace
