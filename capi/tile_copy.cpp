#include "tile_copy/tile_copy.hpp"

#include "boundary.hpp"

gpuprim_status gpuprim_tile_copy(gpuprim_queue* queue, const gpuprim_tile_copy_args* args, gpuprim_error* error) {
  return gpuprim::capi::run_operation(gpuprim::tile_copy::run, queue, args, error);
}
