#include "barrier/plan.hpp"

#include <algorithm>
#include <bit>

#include "runtime/arithmetic.hpp"
#include "runtime/error.hpp"

namespace gpuprim::barrier {
namespace {

using namespace barrier_detail;

// A group or replica without a block of its own would have nobody to pace it.
unsigned split(std::optional<unsigned> forced, unsigned blocks, unsigned blocks_each, unsigned most) {
  const unsigned planned = std::min(std::bit_ceil(ceil_div(blocks, blocks_each)), most);
  return std::min(forced.value_or(planned), std::bit_floor(blocks));
}

CounterPlan plan_counters(unsigned blocks, const Choices& forced) {
  const unsigned groups = split(forced.groups, blocks, 264, kMaxGroups);
  const unsigned replicas = split(forced.replicas, blocks, 264, kMaxReplicas);
  return CounterPlan::of(std::countr_zero(groups), std::countr_zero(replicas),
                         forced.delay.value_or(blocks <= 64 ? 0 : blocks / groups));
}

BoardPlan plan_board(unsigned blocks, const Choices& forced) {
  const bool in_teams = forced.teams.value_or(blocks > kMaxBoardBlocks);
  require_supported(in_teams || blocks <= kMaxBoardBlocks, "barrier.teams=false serves at most ", kMaxBoardBlocks,
                    " blocks, not ", blocks, "; set it to auto");
  return {.teams = in_teams ? ceil_div(blocks, kTeamBlocks) : 0,
          .replicas = split(forced.replicas, blocks, 66, kMaxReplicas),
          .delay = forced.delay.value_or(400)};
}

}  // namespace

Plan make_plan(unsigned blocks, const Choices& forced) {
  const BoardPlan board = plan_board(blocks, forced);
  const size_t boards = kMaxReplicas + (board.teams != 0 ? ceil_div(blocks, kMaxBoardBlocks) : 0);
  return {plan_counters(blocks, forced), board, offsetof(State, boards) + boards * sizeof(State::boards[0])};
}

}  // namespace gpuprim::barrier
