// Programmatic dependent launch: a kernel's set-up overlaps the end of the kernel before it in the stream.
#pragma once

namespace gpuprim {

// Every thread calls this before it touches global memory, and before any early exit: a grid that finished without
// waiting would let its successor overtake its predecessor. Does nothing in an ordinary launch.
__device__ inline void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Lets the next kernel start its set-up once every block has called this or exited. Orders no memory.
// Call it after wait_for_previous_kernel(). The other order makes a hang far likelier if a graph is destroyed while it
// runs.
__device__ inline void allow_next_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace gpuprim
