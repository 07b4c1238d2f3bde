#pragma once

#include "gpuprim.h"
#include "runtime/gpu_queue.hpp"
#include "runtime/tensor.hpp"

namespace gpuprim::tile_copy {

void run(Queue& queue, const gpuprim_tile_copy_args& args);

// For other operations. The tensors have one dtype and rank, at most 5, and any strides and alignment. It checks
// nothing, uses no scratch, and leaves the queue's plan report alone. Where the destination is larger it gets zeros:
// short rows copy much faster if their padding is included, since a partly written sector has to be read from memory.
void copy_on_gpu(GpuQueue& queue, const Tensor& source, const Tensor& destination);

// Two such copies, neither of which reads what the other writes. They share a launch if both have contiguous rows.
void copy_both_on_gpu(GpuQueue& queue, const Tensor& source_a, const Tensor& destination_a, const Tensor& source_b,
                      const Tensor& destination_b);

}  // namespace gpuprim::tile_copy
