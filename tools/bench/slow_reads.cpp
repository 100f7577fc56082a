// Preloaded, this adds 2 ms to every read at an offset, as a cold disk or NFS would.

#include <sys/syscall.h>
#include <unistd.h>

[[gnu::visibility("default")]] ssize_t slow_read(int descriptor, void* into, size_t size,
                                                 off_t offset) asm("pread64");

ssize_t slow_read(int descriptor, void* into, size_t size, off_t offset) {
  usleep(2000);
  return syscall(SYS_pread64, descriptor, into, size, offset);
}
