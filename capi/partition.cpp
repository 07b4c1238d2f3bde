#include "partition/partition.hpp"

#include "boundary.hpp"

gpuprim_status gpuprim_partition(gpuprim_queue* queue, const gpuprim_partition_args* args, gpuprim_error* error) {
  return gpuprim::capi::run_operation(gpuprim::partition::run, queue, args, error);
}
