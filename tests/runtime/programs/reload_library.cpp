// Loads the library, sums on a new queue, destroys that and unloads, 100 times. Prints nothing unless something fails.
// usage: reload_library LIBRARY DEVICE
#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "gpuprim.h"
#include "support/memory_use.hpp"

namespace {

using gpuprim::test::free_device_bytes;
using gpuprim::test::pool_bytes_in_use;

constexpr int kRounds = 100;
constexpr int kWindow = 10;
constexpr int64_t kCount = 1 << 18;

void require(bool condition, const char* complaint) {
  if (condition) return;
  std::puts(complaint);
  std::exit(1);
}

#define CALL(function, ...) \
  require(reinterpret_cast<decltype(&function)>(dlsym(library, #function))(__VA_ARGS__, &error) == 0, error.message)

void run_once(const char* path, int device) {
  void* library = dlopen(path, RTLD_NOW);
  require(library != nullptr, "cannot load the library");
  gpuprim_error error{};
  const gpuprim_queue_args queue_args{.struct_size = sizeof(queue_args), .device = device};
  gpuprim_queue* queue = nullptr;
  CALL(gpuprim_queue_create, &queue_args, &queue);

  gpuprim_reduce_args args{.struct_size = sizeof(args), .op = GPUPRIM_OP_SUM};
  args.input = {.dtype = GPUPRIM_DTYPE_I32, .rank = 1, .shape = {kCount}};
  CALL(gpuprim_allocate, queue, GPUPRIM_MEMORY_DEVICE, kCount * 4 + 8, &args.input.address);
  args.output = {.address = args.input.address + kCount * 4, .dtype = GPUPRIM_DTYPE_I64};
  CALL(gpuprim_fill, queue, args.input.address, 1, kCount * 4 + 8);
  CALL(gpuprim_reduce, queue, &args);
  int64_t sum = 0;
  CALL(gpuprim_download, queue, &sum, args.output.address, sizeof(sum));
  require(sum == kCount * 0x01010101, "wrong sum");

  CALL(gpuprim_free, queue, args.input.address);
  CALL(gpuprim_queue_destroy, queue);
  require(dlclose(library) == 0, "cannot unload the library");
}

}  // namespace

int main(int argc, char** argv) {
  require(argc == 3, "usage: reload_library LIBRARY DEVICE");
  const int device = static_cast<int>(std::strtol(argv[2], nullptr, 10));
  const bool on_gpu = device != GPUPRIM_DEVICE_HOST;

  // Other processes change the free memory too, but only a leak lowers it in every window.
  int64_t least_growth = INT64_MAX;
  for (int round = 0; round < kRounds; round += kWindow) {
    const int64_t before = on_gpu && round > 0 ? free_device_bytes() : 0;
    for (int i = 0; i < kWindow; ++i) run_once(argv[1], device);
    if (on_gpu && round > 0) least_growth = std::min(least_growth, before - free_device_bytes());
  }
  require(!on_gpu || (least_growth <= 0 && pool_bytes_in_use() == 0), "device memory grew");
}
