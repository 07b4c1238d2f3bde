#include "reduce/reduce.hpp"

#include "boundary.hpp"

gpuprim_status gpuprim_rescaled_reduce(gpuprim_queue* queue, const gpuprim_rescaled_reduce_args* args,
                                       gpuprim_error* error) {
  return gpuprim::capi::run_operation(gpuprim::reduce::run_rescaled_reduce, queue, args, error);
}
