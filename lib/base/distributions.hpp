#pragma once

// Like Random::normal(), these work in double and round to float, which hides the last-bit
// differences between maths libraries.

#include <array>
#include <cstddef>
#include <headrace/random.hpp>

namespace headrace {

/// From Beta(alpha, alpha), for an alpha above 0.
float draw_beta(double alpha, Random& random);

constexpr std::size_t normal_table_size = 4096;

/// The middles of equally likely slices of the normal distribution. Picking one is many times
/// quicker than Random::normal(), and good enough for noise.
const std::array<float, normal_table_size>& normal_table();

}  // namespace headrace
