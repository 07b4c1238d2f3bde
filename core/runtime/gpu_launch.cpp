// The launching half of GpuQueue.
#include "runtime/error.hpp"
#include "runtime/gpu_queue.hpp"

namespace gpuprim {
namespace {

const Option kPortable{"portable", "Run on Hopper the kernels that other cards get", {"false", "true"}};
const Option kDependentLaunch{
    "pdl", "Overlap a kernel's set-up with the previous kernel, on Hopper", {"false", "true"}};

// The driver loads a kernel at its first use, into blocks of 2 MiB. If that runs out of memory, it may take the kernel
// for loaded ever after and fail each launch of it.
constexpr uint64_t kBytesToLoadKernel = 8 << 20;

unsigned volume(dim3 extent) { return extent.x * extent.y * extent.z; }

class LaunchConfig {
 public:
  LaunchConfig(const LaunchShape& shape, cudaStream_t stream)
      : config_{shape.grid.x,
                shape.grid.y,
                shape.grid.z,
                shape.block.x,
                shape.block.y,
                shape.block.z,
                static_cast<unsigned>(shape.shared_bytes),
                stream,
                attributes_.data(),
                0} {
    if (volume(shape.cluster) > 1) {
      add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {shape.cluster.x, shape.cluster.y, shape.cluster.z};
    }
    if (shape.dependent) {
      add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION).programmaticStreamSerializationAllowed = 1;
    }
  }
  LaunchConfig(const LaunchConfig&) = delete;
  LaunchConfig& operator=(const LaunchConfig&) = delete;

  const CUlaunchConfig* get() const { return &config_; }

 private:
  CUlaunchAttributeValue& add(CUlaunchAttributeID id) {
    CUlaunchAttribute& attribute = attributes_.at(config_.numAttrs++);
    attribute.id = id;
    return attribute.value;
  }

  std::array<CUlaunchAttribute, 2> attributes_{};
  CUlaunchConfig config_;
};

}  // namespace

DeviceProperties GpuQueue::properties() {
  DeviceProperties visible = properties_;
  visible.hopper = visible.hopper && options().get(kPortable) != 1;
  return visible;
}

// The owner of a capture may destroy its graph while it runs, which ~GpuGraph has to avoid under dependent launch.
bool GpuQueue::dependent(bool planned) {
  if (!properties().hopper) return false;
  if (const auto forced = options().get(kDependentLaunch)) return *forced == 1;
  return planned && (began_capture() || !capturing());
}

// Raises the kernel's limits to the most there is, so that queues never lower them for each other.
CUfunction GpuQueue::prepare(const void* kernel) {
  if (const auto found = prepared_.find(kernel); found != prepared_.end()) return found->second;
  if (const uint64_t free_bytes = memory_info().free_bytes; free_bytes < kBytesToLoadKernel) {
    fail(GPUPRIM_ERROR_OUT_OF_MEMORY, "cannot load a kernel: out of memory, with ", free_bytes, " bytes free of the ",
         kBytesToLoadKernel, " that it needs");
  }
  cudaFuncAttributes attributes{};
  const cudaError_t loaded = cudaFuncGetAttributes(&attributes, kernel);
  ignore(loaded);
  require_supported(loaded != cudaErrorNoKernelImageForDevice, "this build of gpuprim has no code for device ", device_,
                    "; build it on this machine, or for every architecture");
  check(loaded, "load a kernel");
  const int dynamic_limit = properties_.shared_bytes_per_block - static_cast<int>(attributes.sharedSizeBytes);
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, dynamic_limit),
        "raise a kernel's shared memory limit");
  if (properties_.hopper) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
          "raise a kernel's cluster limit");
  }
  CUfunction function = nullptr;
  check(cudaGetFuncBySymbol(&function, kernel), "load a kernel");
  return prepared_[kernel] = function;
}

// Going straight to the driver saves a tenth of the host's time in a call.
void GpuQueue::launch_erased(const void* kernel, const LaunchShape& shape, void** arguments) {
  check(GPUPRIM_DRIVER(cuLaunchKernelEx)(LaunchConfig(shape, stream_).get(), prepare(kernel), arguments, nullptr),
        "launch a kernel");
}

int GpuQueue::resident_blocks_erased(const void* kernel, const LaunchShape& shape) {
  const unsigned cluster_size = volume(shape.cluster);
  int& blocks = resident_blocks_[{kernel, volume(shape.block), shape.shared_bytes, cluster_size}];
  if (blocks != 0) return blocks;
  CUfunction function = prepare(kernel);
  int count = 0;
  if (cluster_size > 1) {
    // A cluster stays within one group of multiprocessors, so large ones leave some idle.
    const LaunchShape one{shape.cluster, shape.block, shape.shared_bytes, shape.cluster};
    check(GPUPRIM_DRIVER(cuOccupancyMaxActiveClusters)(&count, function, LaunchConfig(one, stream_).get()),
          "measure occupancy");
    return blocks = count * static_cast<int>(cluster_size);
  }
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&count, kernel, static_cast<int>(volume(shape.block)),
                                                      shape.shared_bytes),
        "measure occupancy");
  return blocks = count * properties_.multiprocessors;
}

}  // namespace gpuprim
