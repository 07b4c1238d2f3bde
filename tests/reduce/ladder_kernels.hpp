// Kernels that use <gpuprim/reduce.cuh> as anyone's would.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace gpuprim::test::reduction {

// The items [begin, end). Only neighbours in the right order merge into a whole one, and 12 bytes are an odd size.
struct Interval {
  int32_t begin;
  int32_t end;
  int32_t merges;  // Negative if any merge was not of neighbours.

  bool operator==(const Interval&) const = default;
};

enum class Rung : uint8_t { kLanes, kBlock, kCluster, kGrid };

struct LadderCall {
  Rung rung = Rung::kBlock;
  dim3 block;
  int axis = 0;
  int blocks = 1;
  int lanes = 32;
  bool broadcast = false;
  bool whole_warps = false;  // Whether the merge offers of_warp.
  unsigned long long* slots = nullptr;
  Interval* results = nullptr;  // One for each thread, by part, team and rank.
};

// Rank r of part p of team t starts with the one item 100000 t + p * (team size) + r.
void climb_ladder(const LadderCall& call, void* stream);

}  // namespace gpuprim::test::reduction
