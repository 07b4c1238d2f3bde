#include "rows/rows.hpp"

#include "boundary.hpp"

gpuprim_status gpuprim_gather(gpuprim_queue* queue, const gpuprim_gather_args* args, gpuprim_error* error) {
  return gpuprim::capi::run_operation(gpuprim::rows::gather, queue, args, error);
}

gpuprim_status gpuprim_scatter(gpuprim_queue* queue, const gpuprim_scatter_args* args, gpuprim_error* error) {
  return gpuprim::capi::run_operation(gpuprim::rows::scatter, queue, args, error);
}
