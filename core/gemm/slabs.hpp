// Cuts a huge problem into slabs, so that scratch memory is bounded and kernels can count in 32 bits.
#pragma once

#include <functional>

#include "gemm/plan.hpp"

namespace gpuprim::gemm {

// The whole problem, if it fits.
Extent slab_size(const Problem& problem, const DeviceProperties& device, const Choices& forced, int64_t scratch_limit);

// How many f32 sums one slab hands to the next along K.
int64_t carried_sums(const Extent& whole, const Extent& slab);

// In the order in which they must run.
void for_each_slab(const Problem& problem, const Extent& slab, float* carried,
                   const std::function<void(const Problem&)>& visit);

}  // namespace gpuprim::gemm
