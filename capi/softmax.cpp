#include "reduce/reduce.hpp"

#include "boundary.hpp"

gpuprim_status gpuprim_softmax(gpuprim_queue* queue, const gpuprim_softmax_args* args, gpuprim_error* error) {
  return gpuprim::capi::run_operation(gpuprim::reduce::run_softmax, queue, args, error);
}
