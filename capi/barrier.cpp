#include "barrier/barrier.hpp"

#include "barrier/launch.hpp"
#include "boundary.hpp"

using namespace gpuprim;
using namespace gpuprim::capi;
using barrier::Barrier;
using barrier::require_gpu;

gpuprim_status gpuprim_barrier_create(gpuprim_queue* queue, const gpuprim_barrier_args* args, gpuprim_barrier** barrier,
                                      gpuprim_error* error) {
  return use_queue(queue, error, [&](Queue& open) {
    GpuQueue& gpu = require_gpu(open);
    gpuprim_barrier*& result = required(barrier, "barrier");
    result = reinterpret_cast<gpuprim_barrier*>(new Barrier(gpu, decode(args)));
  });
}

gpuprim_status gpuprim_barrier_destroy(gpuprim_queue* queue, gpuprim_barrier* barrier, gpuprim_error* error) {
  if (barrier == nullptr) return GPUPRIM_OK;
  return with_queue(queue, error, [&](Queue& open) {
    const auto* doomed = reinterpret_cast<Barrier*>(barrier);
    doomed->free(require_gpu(open));
    delete doomed;
  });
}

gpuprim_status gpuprim_barrier_get_handle(gpuprim_barrier* barrier, uint64_t* handle, gpuprim_error* error) {
  return guarded(error, [&] { required(handle, "handle") = unwrap<Barrier>(barrier, "barrier").handle(); });
}

gpuprim_status gpuprim_barrier_reset(gpuprim_queue* queue, gpuprim_barrier* barrier, gpuprim_error* error) {
  return use_queue(queue, error, [&](Queue& open) {
    GpuQueue& gpu = require_gpu(open);
    unwrap<Barrier>(barrier, "barrier").reset(gpu);
  });
}

gpuprim_status gpuprim_barrier_max_blocks(gpuprim_queue* queue, const gpuprim_barrier_launch_args* args,
                                          int32_t* blocks, gpuprim_error* error) {
  return with_queue(queue, error, [&](Queue& open) {
    GpuQueue& gpu = require_gpu(open);
    int32_t& result = required(blocks, "blocks");
    result = barrier::max_blocks(gpu, decode(args));
  });
}

gpuprim_status gpuprim_barrier_launch(gpuprim_queue* queue, const gpuprim_barrier_launch_args* args,
                                      const void* parameters, size_t parameter_bytes, gpuprim_error* error) {
  return use_queue(queue, error, [&](Queue& open) {
    GpuQueue& gpu = require_gpu(open);
    require(parameters != nullptr || parameter_bytes == 0, "parameters is NULL but parameter_bytes is ",
            parameter_bytes);
    barrier::launch(gpu, decode(args), {static_cast<const std::byte*>(parameters), parameter_bytes});
  });
}
