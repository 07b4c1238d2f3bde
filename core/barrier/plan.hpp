// How a barrier's blocks meet, chosen by their number.
#pragma once

#include <cstddef>
#include <gpuprim/grid_barrier/state.cuh>
#include <optional>

namespace gpuprim::barrier {

// What the queue's options force.
struct Choices {
  std::optional<unsigned> groups;
  std::optional<unsigned> replicas;
  std::optional<unsigned> delay;
  std::optional<bool> teams;
};

struct Plan {
  barrier_detail::CounterPlan counters;
  barrier_detail::BoardPlan board;
  size_t state_bytes;
};

Plan make_plan(unsigned blocks, const Choices& forced = {}, bool pinned = false);

}  // namespace gpuprim::barrier
