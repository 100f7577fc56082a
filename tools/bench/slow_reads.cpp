// Preloaded, this adds 2 ms to every read at an offset, as a cold disk or NFS would.

#include <sys/syscall.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's are
// reserved.
extern "C" [[gnu::visibility("default")]] ssize_t pread64(int descriptor, void* into, size_t size,
                                                          off_t offset) {
  usleep(2000);
  return syscall(SYS_pread64, descriptor, into, size, offset);
}
