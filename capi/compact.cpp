#include "compact/compact.hpp"

#include "boundary.hpp"

gpuprim_status gpuprim_compact(gpuprim_queue* queue, const gpuprim_compact_args* args, gpuprim_error* error) {
  return gpuprim::capi::run_operation(gpuprim::compact::run, queue, args, error);
}
