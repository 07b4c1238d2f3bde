#include "runtime/host_memory.hpp"

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>

namespace gpuprim {

bool unreadable_by_host(uint64_t address) {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{reinterpret_cast<void*>(address), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) < 0 && errno == EFAULT;
}

bool reserved_for_device(uint64_t address) {
  const uint64_t page = address - address % sysconf(_SC_PAGESIZE);
  const bool mapped = msync(reinterpret_cast<void*>(page), 1, MS_ASYNC) == 0;  // Does nothing but fail on a hole.
  return mapped && unreadable_by_host(address);
}

}  // namespace gpuprim
