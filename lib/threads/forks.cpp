#include "lib/threads/forks.hpp"

#include <pthread.h>

namespace headrace {
namespace {

// It changes only while the process has one thread.
int forks_so_far = 0;

[[maybe_unused]] const int counts_forks = pthread_atfork(nullptr, nullptr, [] { ++forks_so_far; });

}  // namespace

int fork_depth() { return forks_so_far; }

}  // namespace headrace
