#pragma once

#include <driver_types.h>
#include <gpuprim.h>

#include <cstdint>

namespace gpuprim::cli {

// The pass that follows cuBLASLt, which has no SiLU epilogue. In place, on floats that start at a multiple of 16 bytes.
void queue_silu(void* data, gpuprim_dtype dtype, int64_t count, cudaStream_t stream);

}  // namespace gpuprim::cli
