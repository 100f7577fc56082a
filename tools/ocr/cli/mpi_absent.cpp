// Takes the place of mpi_world.cpp in a build without MPI.

#include "ocr/cli/world.hpp"

namespace headrace::ocrtool {

bool has_mpi() { return false; }

std::unique_ptr<World> join_world() { return nullptr; }

}  // namespace headrace::ocrtool
