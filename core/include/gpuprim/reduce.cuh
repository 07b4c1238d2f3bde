// The reduction ladder: lanes of a warp, a block, a cluster, a grid. See docs/reductions.md.
//
// Each thread first folds its own items into a State, which is any trivially copyable type. `merge(a, b)` returns the
// state of a's items followed by b's. It must be associative, but need not commute and needs no identity: every level
// merges neighbours, in rank order, in a tree whose shape depends only on the number of ranks. So the same launch
// always gives the same bits. With ResultIn::kLeader each merge is evaluated exactly once, so it may have effects.
// A merge whose type has `static constexpr bool kPure = true` may also be run on states that are then discarded, which
// spares lanes a branch. A merge that has a quicker way through a whole warp may offer it as `of_warp(state)`, which
// all 32 lanes call and which gives each the result. It then needs an `identity()` as well.
#pragma once

namespace gpuprim {

enum class ResultIn : unsigned char {
  kLeader,  // Rank 0 gets the result; the others get partial states.
  kAll,
};

enum class BlockAxis : unsigned char { kX, kY, kZ };

// The threads of a block that differ only along one axis. They reduce together, independently of the other teams.
struct BlockTeam {
  bool in_warps;  // Whether teams are whole warps or equal shares of one, so that they can shuffle.
  int rank;       // Of this thread in its team.
  int size;       // Threads in a team.
  int index;      // Of this team in the block.
  int teams;      // In the block.
  int thread;     // Linear index in the block.
  int stride;     // From one rank to the next, in linear indices.

  __device__ static BlockTeam along(BlockAxis axis) {
    const int x = static_cast<int>(threadIdx.x);
    const int y = static_cast<int>(threadIdx.y);
    const int z = static_cast<int>(threadIdx.z);
    const int width = static_cast<int>(blockDim.x);
    const int height = static_cast<int>(blockDim.y);
    const int depth = static_cast<int>(blockDim.z);
    const int thread = (z * height + y) * width + x;
    if (axis == BlockAxis::kY) return {false, y, height, z * width + x, width * depth, thread, width};
    if (axis == BlockAxis::kZ) return {false, z, depth, y * width + x, width * height, thread, width * height};
    const bool in_warps = (width % 32 == 0 || (width & (width - 1)) == 0) && width * height * depth % 32 == 0;
    return {in_warps, x, width, z * height + y, height * depth, thread, 1};
  }

  // Along x, which is a multiple of 32 or a power of two, in a block of whole warps. Saying so saves code.
  __device__ static BlockTeam of_warps() {
    BlockTeam team = along(BlockAxis::kX);
    team.in_warps = true;
    return team;
  }
};

// The 8-byte words of global memory that grid_reduce needs for one set of blocks.
__host__ __device__ constexpr long long grid_reduce_slots(int state_bytes, int teams, int parts) {
  return static_cast<long long>((state_bytes + 3) / 4) * teams * parts;
}

namespace detail {

template <class State>
struct StateWords {
  static constexpr int kCount = (sizeof(State) + 3) / 4;
  unsigned word[kCount];
};

// Passes every 32-bit word of a state through `move(word, position)`.
template <class State, class Move>
__device__ State move_words(State state, Move move) {
  StateWords<State> words{};
  memcpy(&words, &state, sizeof(State));
#pragma unroll
  for (int i = 0; i < StateWords<State>::kCount; ++i) words.word[i] = move(words.word[i], i);
  memcpy(&state, &words, sizeof(State));
  return state;
}

__device__ inline int lane_index() {
  int lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

// Groups of `lanes` merge those of their ranks that are below `count`. Only `lanes` must be the same across the warp.
template <ResultIn kResult, class State, class Merge>
__device__ State merge_lanes(State state, Merge merge, int rank, int count, int lanes, unsigned members) {
  const auto step = [&](int distance) {
    const State next = move_words(state, [=](unsigned word, int) { return __shfl_down_sync(members, word, distance); });
    if constexpr (requires { requires Merge::kPure; }) {
      const State merged = merge(state, next);
      state = count >= 32 || rank + distance < count ? merged : state;
    } else if ((rank & (2 * distance - 1)) == 0 && rank + distance < count) {
      state = merge(state, next);
    }
  };
  // A branch takes as long as a small state's step, so there are few. A large state's steps are not worth repeating.
  if (sizeof(State) <= 16 && lanes >= 8) {
    step(1);
    step(2);
    step(4);
    if (lanes > 8) {
      step(8);
      step(16);
    }
  } else {
#pragma unroll 1
    for (int distance = 1; distance < lanes; distance *= 2) step(distance);
  }
  if constexpr (kResult == ResultIn::kAll) {
    const int leader = lane_index() - rank;
    state = move_words(state, [=](unsigned word, int) { return __shfl_sync(members, word, leader); });
  }
  return state;
}

// As merge_lanes, for a warp that is a single group.
template <ResultIn kResult, class State, class Merge>
__device__ State merge_warp(State state, Merge merge, int lane, int count, int lanes) {
  if constexpr (requires { merge.of_warp(state); }) {
    return merge.of_warp(lane < count ? state : merge.identity());
  } else {
    return merge_lanes<kResult>(state, merge, lane, count, lanes, ~0U);
  }
}

// For teams that are whole warps, or equal shares of one.
template <ResultIn kResult, class State, class Merge>
__device__ State merge_warps(State state, Merge merge, const BlockTeam& team, int count, State* shared) {
  const int lane = team.rank % 32;
  const int in_warp = count == team.size ? count : count - (team.rank - lane);
  if constexpr (requires { merge.of_warp(state); }) {
    if (team.size < 32) return merge_lanes<kResult>(state, merge, lane, in_warp, count, ~0U);
  }
  state = merge_warp<kResult>(state, merge, lane, in_warp, min(count, 32));
  if (team.size <= 32 || (kResult == ResultIn::kLeader && count <= 32)) return state;
  const int warps = (count + 31) / 32;
  if (lane == 0) shared[team.thread / 32] = state;
  __syncthreads();
  if (kResult == ResultIn::kAll || team.rank < 32) {
    if (lane < warps) state = shared[(team.thread - team.rank) / 32 + lane];
    state = merge_warp<kResult>(state, merge, lane, warps, warps);
  }
  __syncthreads();
  return state;
}

// For any team. A thread publishes its state once, when its turn to be merged has come.
template <ResultIn kResult, class State, class Merge>
__device__ State merge_threads(State state, Merge merge, const BlockTeam& team, int count, State* shared) {
  if (team.size == 1) return state;
#pragma unroll 1
  for (int distance = 1; distance < count; distance *= 2) {
    const int place = team.rank & (2 * distance - 1);
    if (place == distance) shared[team.thread] = state;
    __syncthreads();
    if (place == 0 && team.rank + distance < count) state = merge(state, shared[team.thread + distance * team.stride]);
  }
  if constexpr (kResult == ResultIn::kAll) {
    if (team.rank == 0) shared[team.thread] = state;
    __syncthreads();
    state = shared[team.thread - team.rank * team.stride];
  }
  __syncthreads();
  return state;
}

// Merges the first `count` ranks of each team.
template <ResultIn kResult, class State, class Merge>
__device__ State merge_team(State state, Merge merge, const BlockTeam& team, int count, State* shared) {
  return team.in_warps ? merge_warps<kResult>(state, merge, team, count, shared)
                       : merge_threads<kResult>(state, merge, team, count, shared);
}

// A word travels with its own ready bit, so it needs neither a fence nor a ticket.
inline constexpr unsigned long long kSlotReady = 1ULL << 32;

template <class State>
__device__ void publish(const State& state, unsigned long long* slots, int stride) {
  move_words(state, [=](unsigned word, int position) {
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(slots + position * stride), "l"(kSlotReady | word)
                 : "memory");
    return word;
  });
}

// Whether the state has arrived. If not, what it gets is meaningless.
template <class State>
__device__ bool try_collect(State& state, const unsigned long long* slots, int stride) {
  unsigned long long ready = kSlotReady;
  state = move_words(state, [&](unsigned, int position) {
    unsigned long long slot = 0;
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(slot) : "l"(slots + position * stride) : "memory");
    ready &= slot;
    return static_cast<unsigned>(slot);
  });
  return ready != 0;
}

// Whoever has collected a state leaves its slots clear for the next launch.
template <class State>
__device__ void clear_slots(unsigned long long* slots, int stride) {
#pragma unroll
  for (int position = 0; position < StateWords<State>::kCount; ++position) slots[position * stride] = 0;
}

template <class State>
__device__ void collect(State& state, unsigned long long* slots, int stride) {
  while (!try_collect(state, slots, stride)) {
  }
  clear_slots<State>(slots, stride);
}

// Waits for the cluster's threads, and shows them this one's writes to its block's shared memory. Unlike a full cluster
// barrier it waits for no other access, so a load from another block must have been used by now.
__device__ inline void sync_cluster_shared() {
#if __CUDA_ARCH__ >= 900
  asm volatile(
      "fence.release.sync_restrict::shared::cta.cluster;\n"
      "barrier.cluster.arrive.relaxed;\n"
      "barrier.cluster.wait;" ::
          : "memory");
#endif
}

}  // namespace detail

// Reduces each aligned group of `lanes` lanes, a power of two up to 32. Every lane in `members` calls it, with the same
// `lanes`; `members` holds whole groups.
template <ResultIn kResult = ResultIn::kLeader, class State, class Merge>
__device__ State lane_reduce(State state, Merge merge, int lanes = 32, unsigned members = ~0U) {
  return detail::merge_lanes<kResult>(state, merge, detail::lane_index() & (lanes - 1), lanes, lanes, members);
}

// Reduces each team of a block of any shape. Every thread of the block calls it. `shared` has room for one state per
// thread (per warp, if the teams are whole warps along x), and is free again on return.
template <ResultIn kResult = ResultIn::kLeader, class State, class Merge>
__device__ State block_reduce(State state, Merge merge, const BlockTeam& team, State* shared) {
  return detail::merge_team<kResult>(state, merge, team, team.size, shared);
}

// As block_reduce, across the teams of the same index in all blocks of the cluster. Every thread of the cluster calls
// it; the leaders are in the block of cluster rank 0. Without clusters, a block is a cluster of one.
template <ResultIn kResult = ResultIn::kLeader, class State, class Merge>
__device__ State cluster_reduce(State state, Merge merge, const BlockTeam& team, State* shared) {
  state = block_reduce<kResult>(state, merge, team, shared);
#if __CUDA_ARCH__ >= 900
  const int blocks = static_cast<int>(__clusterSizeInBlocks());
  if (blocks == 1) return state;
  if (team.rank == 0) shared[team.index] = state;
  detail::sync_cluster_shared();

  const bool wanted = kResult == ResultIn::kAll || __clusterRelativeBlockRank() == 0;
  const auto state_of = [&](int block) {
    return *static_cast<const State*>(__cluster_map_shared_rank(shared + team.index, block));
  };
  // Either way there is a second barrier: no block may leave, or reuse `shared`, while another still reads from it.
  if (team.in_warps && team.size >= 32) {
    const int lane = team.rank % 32;
    if (kResult == ResultIn::kAll || (wanted && team.rank < 32)) {
      if (lane < blocks) state = state_of(lane);
      state = detail::merge_warp<kResult>(state, merge, lane, blocks, blocks);
    }
    detail::sync_cluster_shared();
    return state;
  }
  const int each = (blocks + team.size - 1) / team.size;
  const int first = team.rank * each;
  if (wanted && first < blocks) {
    state = state_of(first);
#pragma unroll 1
    for (int block = first + 1; block < min(first + each, blocks); ++block) state = merge(state, state_of(block));
  }
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
  if (wanted) state = detail::merge_team<kResult>(state, merge, team, (blocks + each - 1) / each, shared);
#endif
  return state;
}

// The part that the `block`-th of `parts` blocks must take in grid_reduce, counting blocks in launch order. A part
// waits only for higher ones, which thus started before it, so the blocks need not all be resident.
__device__ inline int grid_reduce_part(int block, int parts) { return parts - 1 - block; }

// As block_reduce, across the teams of the same index in `parts` blocks; the leaders are in part 0. With several
// parts, a team has at least two threads. `slots` holds grid_reduce_slots() words that are zero before the first
// launch. They are zero again after it, and serve one call per launch.
template <class State, class Merge>
__device__ State grid_reduce(State state, Merge merge, const BlockTeam& team, State* shared, unsigned long long* slots,
                             int part, int parts) {
  const auto slots_of = [&](int owner) {
    return slots + grid_reduce_slots(sizeof(State), team.teams, owner) + team.index;
  };
  state = block_reduce(state, merge, team, shared);
  // Each round, the first of every `team.size` remaining parts gathers the others, one per thread.
  int spacing = 1;
  int position = part;
#pragma unroll 1
  for (int remaining = parts; remaining > 1; spacing *= team.size) {
    // The last round, which is often the only one, is spared the divisions.
    const bool last = remaining <= team.size;
    const int group = last ? 0 : position / team.size;
    if (position != group * team.size) {
      if (team.rank == 0) detail::publish(state, slots_of(part), team.teams);
      return state;
    }
    const int count = min(team.size, remaining - position);
    position = group;
    remaining = last ? 1 : (remaining + team.size - 1) / team.size;
    if (team.rank > 0 && team.rank < count) detail::collect(state, slots_of(part + team.rank * spacing), team.teams);
    // Lanes leave that wait one by one, and shuffles take a slow path in a warp that has come apart.
    if (team.in_warps) __syncwarp();
    state = detail::merge_team<ResultIn::kLeader>(state, merge, team, count, shared);
  }
  return state;
}

}  // namespace gpuprim
