#include "gemm/gemm.hpp"

#include "boundary.hpp"

gpuprim_status gpuprim_gemm(gpuprim_queue* queue, const gpuprim_gemm_args* args, gpuprim_error* error) {
  return gpuprim::capi::run_operation(gpuprim::gemm::run, queue, args, error);
}
