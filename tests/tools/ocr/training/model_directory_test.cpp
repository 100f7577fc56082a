#include "ocr/training/model_directory.hpp"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <cstddef>
#include <future>

#include "tests/support/files.hpp"

namespace headrace::ocr {
namespace {

/// From now on, the kernel fails this thread's requests for a lock with that error.
void withhold_locks(int error) {
  std::array<sock_filter, 6> filter{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fcntl, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[1])),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, F_SETLK, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program{filter.size(), filter.data()};
  REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

TEST_CASE("With no locks, the latest trainer to open a directory is the one that saves") {
  const Checkpoint checkpoint =
      parse_checkpoint(testing::read_file(HEADRACE_FIXTURES "/checkpoint-v1.ckpt"));
  for (const int error : {ENOLCK, ENOSYS, EOPNOTSUPP}) {
    const testing::ScratchFolder folder;
    const auto open_directory = [&] {
      withhold_locks(error);
      return ModelDirectory(folder.path());
    };
    ModelDirectory first = std::async(std::launch::async, open_directory).get();
    first.save(checkpoint, 1);

    ModelDirectory second = std::async(std::launch::async, open_directory).get();
    CHECK(second.load({}).value().model == checkpoint.model);
    CHECK_THROWS_WITH(first.save(checkpoint, 1), doctest::Contains("Another trainer has taken"));
    CHECK_NOTHROW(second.save(checkpoint, 1));
  }
}

}  // namespace
}  // namespace headrace::ocr
