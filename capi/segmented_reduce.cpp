#include "reduce/reduce.hpp"

#include "boundary.hpp"

gpuprim_status gpuprim_segmented_reduce(gpuprim_queue* queue, const gpuprim_segmented_reduce_args* args,
                                        gpuprim_error* error) {
  return gpuprim::capi::run_operation(gpuprim::reduce::run_segmented_reduce, queue, args, error);
}
