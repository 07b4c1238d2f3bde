// The pointer checks of GpuQueue.
#include <algorithm>

#include "runtime/error.hpp"
#include "runtime/gpu_queue.hpp"
#include "runtime/host_memory.hpp"

namespace gpuprim {
namespace {

// What the driver knows about an address.
struct Place {
  uint64_t address;
  unsigned type = 0;
  unsigned managed = 0;
  int device = 0;
  CUdeviceptr device_address = 0;
  CUcontext context = nullptr;
  CUmemoryPool pool = nullptr;
  // The allocation; for cuMemMap, the reserved range, which need not all be mapped.
  CUdeviceptr range_start = 0;
  size_t range_size = 0;
  // The piece of physical memory, which may hold several allocations or a part of one.
  CUdeviceptr piece_start = 0;
  size_t piece_size = 0;

  bool addressable() const {
    return type == CU_MEMORYTYPE_DEVICE || (type == CU_MEMORYTYPE_HOST && device_address == address);
  }
  bool mapped_by_caller() const { return context == nullptr && pool == nullptr; }
};

Place look_up(uint64_t address) {
  Place place{address};
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE,       CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,    CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                        CU_POINTER_ATTRIBUTE_CONTEXT,           CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
                        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,  CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                        CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, CU_POINTER_ATTRIBUTE_MAPPING_SIZE};
  std::array<void*, attributes.size()> values{
      &place.type, &place.managed,     &place.device,     &place.device_address, &place.context,
      &place.pool, &place.range_start, &place.range_size, &place.piece_start,    &place.piece_size};
  check(GPUPRIM_DRIVER(cuPointerGetAttributes)(attributes.size(), attributes.data(), values.data(), address),
        "look up a pointer");
  return place;
}

}  // namespace

void GpuQueue::check_reachable(std::string_view name, uint64_t address, uint64_t bytes) {
  const Place first = look_up(address);
  // The driver knows nothing of memory that a graph allocates until that graph is launched.
  if (first.type == 0 && capturing() && reserved_for_device(address)) return;
  require(first.addressable(), name, " at ", Hex{address},
          " is not memory that the GPU can address; use device or pinned memory, from gpuprim_allocate for example");
  require(first.type == CU_MEMORYTYPE_HOST || first.managed != 0 || first.device == device_, name, " is on device ",
          first.device, " but the queue is on device ", device_, "; copy it there");

  const uint64_t end = address + bytes;
  const uint64_t range_end = first.range_start + first.range_size;
  if (end <= std::min<uint64_t>(range_end, first.piece_start + first.piece_size)) return;

  // A growing array may carry on into a second range, reserved right behind the first.
  const Place last = look_up(end - 1);
  require(end <= range_end || (first.mapped_by_caller() && last.addressable() && last.mapped_by_caller()), name, " at ",
          Hex{address}, " needs ", bytes, " bytes but its allocation ends after ", range_end - address,
          "; check its shape and strides");
  require(last.addressable(), name, " at ", Hex{address}, " needs ", bytes,
          " bytes but the last of them is not mapped; check its shape and strides");
}

}  // namespace gpuprim
