#include "barrier/plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "runtime/arithmetic.hpp"
#include "runtime/error.hpp"

namespace gpuprim::barrier {
namespace {

using namespace barrier_detail;

// A power of two that leaves about `blocks_each` blocks to each part, and no part without a block.
unsigned split(std::optional<unsigned> forced, unsigned blocks, unsigned blocks_each, unsigned most) {
  const unsigned planned = std::min(std::bit_ceil(ceil_div(blocks, blocks_each)), most);
  return std::min(forced.value_or(planned), std::bit_floor(blocks));
}

// Delays are fitted to an H100. Each is about the time that the arrivals of blocks in lockstep take to land. Those of
// a handful have landed by the time the first poll does.
constexpr unsigned kHandful = 8;

unsigned counter_delay(unsigned blocks) {
  return blocks <= kHandful ? 0 : static_cast<unsigned>(16 * std::sqrt(blocks)) + blocks / 10 - 35;
}

unsigned board_delay(unsigned blocks, bool in_teams) {
  if (in_teams) return 1000 + blocks * 7 / 8;
  return blocks <= kHandful ? 0 : 50 + blocks * 3 / 2;
}

// Across PCIe an atomic takes about a microsecond, and only those on different counters overlap.
CounterPlan plan_counters(unsigned blocks, const Choices& forced, bool pinned) {
  const unsigned groups = split(forced.groups, blocks, pinned ? 1 : 160, kMaxGroups);
  const unsigned replicas = split(forced.replicas, blocks, 100, pinned ? 1 : kMaxReplicas);
  const unsigned delay = pinned ? std::min(200 * blocks, CounterPlan::kMaxDelay) : counter_delay(blocks);
  return CounterPlan::of(std::countr_zero(groups), std::countr_zero(replicas), forced.delay.value_or(delay));
}

BoardPlan plan_board(unsigned blocks, const Choices& forced) {
  const bool in_teams = forced.teams.value_or(blocks > kMaxBoardBlocks);
  require_supported(in_teams || blocks <= kMaxBoardBlocks, "barrier.teams=false serves at most ", kMaxBoardBlocks,
                    " blocks, not ", blocks, "; set it to auto");
  const unsigned delay = forced.delay.value_or(board_delay(blocks, in_teams));
  if (!in_teams) return {.teams = 0, .replicas = 1, .delay = delay};
  return {ceil_div(blocks, kTeamBlocks), split(forced.replicas, blocks, 400, kMaxReplicas), delay};
}

}  // namespace

Plan make_plan(unsigned blocks, const Choices& forced, bool pinned) {
  const BoardPlan board = plan_board(blocks, forced);
  const size_t boards = kMaxReplicas + (board.teams != 0 ? ceil_div(blocks, kMaxBoardBlocks) : 0);
  return {plan_counters(blocks, forced, pinned), board, offsetof(State, boards) + boards * sizeof(State::boards[0])};
}

}  // namespace gpuprim::barrier
