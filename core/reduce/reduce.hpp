#pragma once

#include "runtime/queue.hpp"

namespace gpuprim::reduce {

void run_reduce(Queue& queue, const gpuprim_reduce_args& args);
void run_segmented_reduce(Queue& queue, const gpuprim_segmented_reduce_args& args);
void run_rescaled_reduce(Queue& queue, const gpuprim_rescaled_reduce_args& args);
void run_softmax(Queue& queue, const gpuprim_softmax_args& args);

}  // namespace gpuprim::reduce
