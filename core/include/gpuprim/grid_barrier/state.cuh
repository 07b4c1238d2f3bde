// What a barrier's handle points to. The library fills in `settings`; all the rest starts as zeros.
// Users' kernels are compiled against this layout and then meet newer libraries, so it is as fixed as the C ABI.
#pragma once

#include "../fault.cuh"

namespace gpuprim::barrier_detail {

using Word = unsigned long long;

inline constexpr unsigned kWarp = 32;
inline constexpr unsigned kMaxBlocks = 8192;
inline constexpr unsigned kMaxGroups = 16;
inline constexpr unsigned kMaxReplicas = 4;
inline constexpr unsigned kMaxBoardBlocks = 320;  // What a warp reads in one round trip.
inline constexpr unsigned kTeamBlocks = 32;

// Timeouts count in ticks of 2^16 ns. The longest is three days.
inline constexpr unsigned kTickBits = 16;
inline constexpr unsigned kLongestTimeout = 3'955'078'125;

// Syncs and 32-bit integer sums use counters. L2 serves a line one request at a time, so blocks are split into groups
// to spread the arrivals, and every group's counter has replicas to spread the polls. Both are powers of two.
struct CounterPlan {
  static constexpr unsigned kMaxDelay = 4095;
  static constexpr unsigned kUsedBits = 18;

  unsigned bits;  // Packed, to take one register.

  static GPUPRIM_HOST_DEVICE constexpr CounterPlan of(unsigned group_bits, unsigned replica_bits, unsigned delay) {
    return {group_bits << 15 | replica_bits << 12 | delay};
  }
  GPUPRIM_HOST_DEVICE constexpr unsigned group_bits() const { return bits >> 15 & 7; }
  GPUPRIM_HOST_DEVICE constexpr unsigned groups() const { return 1U << group_bits(); }
  GPUPRIM_HOST_DEVICE constexpr unsigned replicas() const { return 1U << (bits >> 12 & 7); }
  // Cycles before the first poll. An earlier one would fail, and hold up the arrivals behind it.
  GPUPRIM_HOST_DEVICE constexpr unsigned delay() const { return bits & kMaxDelay; }
};

// Other reductions post each block's value on a board that every block reads. A board holds kMaxBoardBlocks values, so
// in larger grids the first block of each team collects its team's and posts their total.
struct BoardPlan {
  unsigned teams;     // 0 if every block posts.
  unsigned replicas;  // 1 without teams, where more would cost more in posts than they save in polls.
  unsigned delay;
};

struct Settings {
  FaultWord fault;
  unsigned timeout_ticks;
  unsigned blocks;
  CounterPlan counters;
  BoardPlan board;
};

// What one block carries from launch to launch. No block is ever two rounds ahead of another, so rounds may wrap.
struct alignas(16) Progress {
  unsigned addends[2];  // Its share of the sum in the counters of even and of odd rounds.
  unsigned short counter_round;
  unsigned char board_rounds[2];  // For values of one word and of two.
  unsigned broken;                // Set by any block that times out.
};

// The top bits count arrivals and wrap around. Those below hold the sum of the group's values, which cannot reach them.
struct alignas(128) Counter {
  static constexpr unsigned kCountShift = 50;
  static_assert(kMaxBlocks < Word{1} << (64 - kCountShift) && Word{kMaxBlocks} << 32 <= Word{1} << kCountShift);

  Word sectors[2][4];  // The first word of one for even rounds, and of the other for odd ones.
  char spacing[1024];  // Nine cache lines apart, counters spread evenly over L2's slices.
};

// A word holds its round above 32 bits of a value. Values of 64 bits take two words, and have slots of their own so
// that every word is rewritten in every second round of its kind.
struct alignas(128) Slots {
  Word narrow[kMaxBoardBlocks];
  Word wide[2 * kMaxBoardBlocks];
};

// Even and odd rounds have their own counters and boards, so that an early block of the next round never disturbs what
// a late block of this round has yet to read.
struct State {
  Settings settings;
  Progress progress[kMaxBlocks];  // At a fixed place, so that it is loaded along with the settings and not after them.
  Counter counters[kMaxReplicas][kMaxGroups];
  // The board's replicas, then the slots that teams collect from. Only those in use are allocated.
  Slots boards[kMaxReplicas + kMaxBlocks / kMaxBoardBlocks + 1][2];
};

}  // namespace gpuprim::barrier_detail
