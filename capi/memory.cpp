// Allocation and copies.
#include "boundary.hpp"

using namespace gpuprim;
using namespace gpuprim::capi;

gpuprim_status gpuprim_allocate(gpuprim_queue* queue, int32_t kind, uint64_t bytes, uint64_t* address,
                                gpuprim_error* error) {
  return with_queue(queue, error, [&](Queue& open) {
    uint64_t& result = required(address, "address");
    result = open.allocate(static_cast<MemoryKind>(kind), bytes);
  });
}

gpuprim_status gpuprim_free(gpuprim_queue* queue, uint64_t address, gpuprim_error* error) {
  return with_queue(queue, error, [&](Queue& open) { open.free(address); });
}

gpuprim_status gpuprim_memory_info(gpuprim_queue* queue, uint64_t* free_bytes, uint64_t* total_bytes,
                                   gpuprim_error* error) {
  return with_queue(queue, error, [&](Queue& open) {
    require(free_bytes != nullptr && total_bytes != nullptr, "free_bytes or total_bytes is NULL");
    const MemoryInfo info = open.memory_info();
    *free_bytes = info.free_bytes;
    *total_bytes = info.total_bytes;
  });
}

gpuprim_status gpuprim_copy(gpuprim_queue* queue, uint64_t destination, uint64_t source, uint64_t bytes,
                            gpuprim_error* error) {
  return use_queue(queue, error, [&](Queue& open) {
    if (bytes == 0) return;
    open.check_memory("destination", destination, bytes);
    open.check_memory("source", source, bytes);
    require(destination + bytes <= source || source + bytes <= destination, "destination ", Hex{destination},
            " and source ", Hex{source}, " overlap within ", bytes, " bytes; copy through a third buffer");
    open.copy(destination, source, bytes);
  });
}

gpuprim_status gpuprim_fill(gpuprim_queue* queue, uint64_t destination, uint8_t value, uint64_t bytes,
                            gpuprim_error* error) {
  return use_queue(queue, error, [&](Queue& open) {
    if (bytes == 0) return;
    open.check_memory("destination", destination, bytes);
    open.fill(destination, value, bytes);
  });
}

gpuprim_status gpuprim_upload(gpuprim_queue* queue, uint64_t destination, const void* source, uint64_t bytes,
                              gpuprim_error* error) {
  return use_queue(queue, error, [&](Queue& open) {
    open.require_not_capturing("upload");
    if (bytes == 0) return;
    require(source != nullptr, "source is NULL");
    open.check_memory("destination", destination, bytes);
    open.copy(destination, reinterpret_cast<uint64_t>(source), bytes);
    open.synchronize();
  });
}

gpuprim_status gpuprim_download(gpuprim_queue* queue, void* destination, uint64_t source, uint64_t bytes,
                                gpuprim_error* error) {
  return with_queue(queue, error, [&](Queue& open) {
    open.require_not_capturing("download");
    require(bytes == 0 || destination != nullptr, "destination is NULL");
    open.check_memory("source", source, bytes);
    // Waiting first keeps the results of faulted work from passing as good.
    open.finish();
    if (bytes == 0) return;
    open.copy(reinterpret_cast<uint64_t>(destination), source, bytes);
    open.synchronize();
  });
}
