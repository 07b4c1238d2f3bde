#include "barrier/launch.hpp"

#include <algorithm>
#include <vector>

#include "runtime/arithmetic.hpp"
#include "runtime/error.hpp"

namespace gpuprim::barrier {
namespace {

// In the last two dimensions 0 means 1.
struct Extent {
  Extent(const uint32_t (&given)[3], std::string_view name)
      : x(given[0]), y(std::max(given[1], 1U)), z(std::max(given[2], 1U)) {
    require(x != 0, name, "[0] is 0; it must be at least 1");
  }

  // Three 32-bit factors could overflow an integer.
  double volume() const { return static_cast<double>(x) * y * z; }

  unsigned x;
  unsigned y;
  unsigned z;
};

std::string to_text(const Extent& extent) { return concat(extent.x, "x", extent.y, "x", extent.z); }

CUfunction function_of(const gpuprim_barrier_launch_args& args) {
  require_known_flags("args", args.flags, GPUPRIM_BARRIER_CUKERNEL);
  require(args.function != 0, "args.function is 0; set it to the kernel's CUfunction");
  if ((args.flags & GPUPRIM_BARRIER_CUKERNEL) == 0) return reinterpret_cast<CUfunction>(args.function);
  CUfunction function = nullptr;
  check(GPUPRIM_DRIVER(cuKernelGetFunction)(&function, reinterpret_cast<CUkernel>(args.function)),
        "load args.function as a CUkernel");
  return function;
}

// A kernel and its block, checked and ready to launch. Nothing is cached, since a handle may be reused once its module
// is unloaded.
class Kernel {
 public:
  Kernel(GpuQueue& queue, const gpuprim_barrier_launch_args& args)
      : queue_(queue), function_(function_of(args)), block_(args.block, "args.block") {
    const int most_threads = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    require(block_.volume() <= most_threads, "args.block is ", block_, ", but this kernel takes at most ", most_threads,
            " threads a block");
    allow_shared_memory(args.shared_bytes);
  }

  int max_blocks() const {
    int count = 0;
    if (const int width = attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH); width != 0) {
      const int height = attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT);
      const int depth = attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH);
      const CUlaunchConfig one_cluster = config(width, height, depth);
      check(GPUPRIM_DRIVER(cuOccupancyMaxActiveClusters)(&count, function_, &one_cluster), "measure occupancy");
      return count * width * height * depth;
    }
    check(GPUPRIM_DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor)(&count, function_,
                                                                      static_cast<int>(block_.volume()), shared_bytes_),
          "measure occupancy");
    return count * queue_.properties().multiprocessors;
  }

  void launch(const Extent& grid, std::span<const std::byte> parameters) const {
    const int limit = max_blocks();
    require(grid.volume() <= limit, "args.grid is ", grid, ", but at most ", limit,
            " blocks of this kernel can be resident; launch no more, and let each do several blocks' work");
    std::vector<void*> pointers = locate(parameters);
    CUlaunchAttribute cooperative{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
    cooperative.value.cooperative = 1;
    CUlaunchConfig whole = config(grid.x, grid.y, grid.z);
    whole.attrs = &cooperative;
    whole.numAttrs = 1;
    check(GPUPRIM_DRIVER(cuLaunchKernelEx)(&whole, function_, pointers.data(), nullptr), "launch args.function");
  }

 private:
  int attribute(CUfunction_attribute which) const {
    int value = 0;
    check(GPUPRIM_DRIVER(cuFuncGetAttribute)(&value, which, function_), "inspect args.function");
    return value;
  }

  // Raises the limit to the most there is, so that threads never lower it for each other.
  void allow_shared_memory(uint64_t bytes) {
    if (bytes == 0) return;
    const int most = queue_.properties().shared_bytes_per_block - attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    require(bytes <= static_cast<uint64_t>(most), "args.shared_bytes is ", bytes, ", but this kernel can have at most ",
            most);
    shared_bytes_ = static_cast<unsigned>(bytes);
    if (static_cast<int>(bytes) <= attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)) return;
    check(GPUPRIM_DRIVER(cuFuncSetAttribute)(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, most),
          "raise the shared memory limit of args.function");
  }

  CUlaunchConfig config(unsigned x, unsigned y, unsigned z) const {
    return {x, y, z, block_.x, block_.y, block_.z, shared_bytes_, queue_.stream()};
  }

  std::vector<void*> locate(std::span<const std::byte> parameters) const {
    std::vector<size_t> offsets;
    size_t offset = 0;
    size_t size = 0;
    size_t end = 0;
    size_t alignment = 1;
    while (GPUPRIM_DRIVER(cuFuncGetParamInfo)(function_, offsets.size(), &offset, &size) == CUDA_SUCCESS) {
      offsets.push_back(offset);
      end = offset + size;
      alignment = std::max(alignment, size & -size);
    }
    require(parameters.size() >= end && parameters.size() <= round_up(end, alignment), "parameter_bytes is ",
            parameters.size(), ", but this kernel's ", offsets.size(), " parameters take ", end,
            "; lay them out as a C struct");
    std::vector<void*> pointers;
    for (const size_t start : offsets) pointers.push_back(const_cast<std::byte*>(&parameters[start]));
    return pointers;
  }

  GpuQueue& queue_;
  CUfunction function_;
  Extent block_;
  unsigned shared_bytes_ = 0;
};

}  // namespace

int max_blocks(GpuQueue& queue, const gpuprim_barrier_launch_args& args) { return Kernel(queue, args).max_blocks(); }

void launch(GpuQueue& queue, const gpuprim_barrier_launch_args& args, std::span<const std::byte> parameters) {
  const Extent grid(args.grid, "args.grid");
  Kernel(queue, args).launch(grid, parameters);
}

}  // namespace gpuprim::barrier
