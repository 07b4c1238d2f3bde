#include "scan/scan.hpp"

#include "boundary.hpp"

gpuprim_status gpuprim_scan(gpuprim_queue* queue, const gpuprim_scan_args* args, gpuprim_error* error) {
  return gpuprim::capi::run_operation(gpuprim::scan::run, queue, args, error);
}
