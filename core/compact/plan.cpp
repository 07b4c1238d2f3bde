#include "compact/plan.hpp"

#include <algorithm>
#include <bit>

#include "runtime/arithmetic.hpp"
#include "scan/chain_limits.hpp"

namespace gpuprim::compact {
namespace {

// The kernel numbers items in 32 bits, with room for two tiles past the end.
constexpr int kMaxSlabItems = INT32_MAX - (3 * kMaxWarps * kMaxChunks * kChunkItems);
constexpr int kLineBytes = 128;

int skew_of(const Selection& selection) {
  if (selection.stride != 1) return 0;
  const auto address = reinterpret_cast<uint64_t>(selection.keys);
  if (selection.select != Select::kBits) return static_cast<int>(address % kLineBytes) / size_of(selection.dtype);
  return static_cast<int>(((address * 8) + selection.bit_offset) % (kLineBytes * 8));
}

int unit_bytes_of(const Rows& rows) {
  const uint64_t addresses = reinterpret_cast<uint64_t>(rows.input) | reinterpret_cast<uint64_t>(rows.output);
  return 1 << std::countr_zero(addresses | rows.bytes | rows.input_pitch | rows.output_pitch | 16);
}

int64_t key_bytes_of(const Problem& problem) {
  const int64_t items = problem.length.bound;
  return problem.selection.select == Select::kBits ? items / 8 : items * size_of(problem.selection.dtype);
}

// Single bytes gain nothing from it, and could not hold their items' numbers.
bool can_filter(const Problem& problem) {
  const Selection& selection = problem.selection;
  const Rows& rows = problem.rows;
  return selection.stride == 1 && rows.input == selection.keys && rows.bytes > 1 &&
         rows.bytes == size_of(selection.dtype) && rows.input_pitch == rows.bytes && rows.output_pitch == rows.bytes &&
         unit_bytes_of(rows) == rows.bytes;
}

// A small problem is a chain of latencies. A prefetch starts the first before the loads' addresses are worked out.
int own_prefetch(const Problem& problem) { return key_bytes_of(problem) <= 4 << 20 ? 1 : 0; }

Plan plan_filter(const Problem& problem, int64_t items, const DeviceProperties& device, const Tuning& forced) {
  constexpr int kShortSpanBytes = 12 << 10;
  constexpr int kPrefetchBytes = 5 << 20;
  const int key_bytes = size_of(problem.selection.dtype);
  const int round_items = 32 * filter_run_items(key_bytes);
  const int round_shared_bytes = (round_items * key_bytes) + (32 * 4);
  const int64_t all_rounds = ceil_div(items, round_items);
  const int64_t half_wave = ceil_div(all_rounds, device.multiprocessors * kResidentWarps / 2);
  // Of what the GPU can hold at once.
  const int64_t fills = items * key_bytes / (int64_t{device.multiprocessors} * device.shared_bytes_per_multiprocessor);

  // Narrow keys are bound by instructions, not by memory, and gain nothing from streaming.
  const bool narrow = key_bytes == 2;
  const bool stream = !narrow && forced.stream.value_or(fills >= 1 ? 1 : 0) == 1;

  int rounds = static_cast<int>(std::min<int64_t>(half_wave, kShortSpanBytes / round_shared_bytes));
  int warps = half_wave > rounds || (all_rounds > 8 && all_rounds <= 4 * device.multiprocessors) ? 4 : 8;
  // Where one block on each multiprocessor can do, none should have to take two.
  const int64_t spans_each = ceil_div(ceil_div(all_rounds, rounds), device.multiprocessors);
  if (spans_each > 4 && spans_each <= 12) warps = static_cast<int>(spans_each);
  if (stream) warps = 5;
  if (fills >= (stream ? 2 : 8)) {
    // A few large tiles have the shortest look-backs, but the slowest start and end. Narrow keys need more warps.
    const int resident_tiles = narrow ? 3 : 2;
    const int tile_bytes =
        (device.shared_bytes_per_multiprocessor / resident_tiles) - (2 * kChainSharedBytes) - kAsideBytes;
    warps = narrow ? 8 : 5;
    rounds = std::clamp(tile_bytes / (warps * round_shared_bytes), 1, kMaxRounds);
  }
  rounds = forced.rounds.value_or(rounds);
  // Fetching for a later tile keeps memory busy while blocks wait. Failing that, a streaming block fetches its own: it
  // has enough loads in flight to cover the latency of L2, but not that of memory.
  const int later_tile = kPrefetchBytes / (warps * rounds * round_shared_bytes);
  const int own_tile = stream ? 1 : 0;
  const int prefetch = fills >= (stream ? 6 : 2) ? later_tile : own_tile;
  return {.layout = {.span_items = rounds * round_items,
                     .warp_shared_bytes = rounds * round_shared_bytes,
                     .prefetch_tile = prefetch},
          .kernel = stream ? Kernel::kStream : Kernel::kFilter,
          .warps = warps};
}

// Long spans spread a warp's fixed costs, but its values are gathered one batch after another.
int64_t most_chunks(const Problem& problem) {
  constexpr int64_t kMostValueBytes = 64 << 10;
  if (problem.rows.bytes == 0) return kMaxChunks;
  return std::clamp<int64_t>(kMostValueBytes / (kChunkItems * problem.rows.bytes), 1, 8);
}

// The shortest spans that need no more waves of blocks than the longest would.
int64_t steps_for(const Problem& problem, int64_t items, const DeviceProperties& device) {
  const auto per_warp = [&](int warps, int unit) { return ceil_div(items, device.multiprocessors * warps * unit); };
  if (const int64_t steps = per_warp(8, kStepItems); steps <= 2) return steps;
  if (const int64_t chunks = per_warp(kResidentWarps / 2, kChunkItems); chunks <= 4 && problem.rows.bytes == 0) {
    return chunks * kChunkSteps;
  }
  const int64_t chunks = per_warp(kResidentWarps, kChunkItems);
  return ceil_div(chunks, ceil_div(chunks, most_chunks(problem))) * kChunkSteps;
}

// A few wide rows would otherwise be left to a few warps.
int share_bits_for(int64_t items, int span_items, int64_t row_pieces, const DeviceProperties& device) {
  const int64_t pieces = std::min<int64_t>(items, span_items) * row_pieces;
  const auto shares_for = [&](int64_t least_pieces, int most_warps) {
    return std::min(pieces / least_pieces, int64_t{device.multiprocessors} * most_warps / ceil_div(items, span_items));
  };
  // Warps are nearly free until they compete for issue slots. After that each has to earn its fixed costs.
  const int64_t shares = std::max(shares_for(128, kResidentWarps / 2), shares_for(2048, 2 * kResidentWarps));
  if (row_pieces == 1 || shares < 2) return 0;
  return std::min(static_cast<int>(std::bit_width(static_cast<uint64_t>(shares))) - 1, kMaxShareBits);
}

Plan plan_gather(const Problem& problem, int64_t items, const DeviceProperties& device, const Tuning& forced) {
  const Rows& rows = problem.rows;
  const int span_items = forced.steps.value_or(steps_for(problem, items, device)) * kStepItems;
  const int unit = unit_bytes_of(rows);
  const bool realign = rows.bytes > 2 * kRowEndBytes &&
                       forced.realign.value_or(unit <= 4 && rows.bytes >= std::max(128, 64 * unit) ? 1 : 0) == 1;
  const int64_t row_pieces = realign ? (rows.bytes / 16) + (2 * kRowEndBytes / unit) : rows.bytes / unit;
  return {.layout = {.span_items = span_items,
                     .warp_shared_bytes = kListBytes + (round_up(span_items, kChunkItems) / 8),
                     .prefetch_tile = own_prefetch(problem),
                     .share_bits = forced.share_bits.value_or(share_bits_for(items, span_items, row_pieces, device)),
                     .unit_bytes = unit,
                     .realign = realign,
                     .prefetch_values = device.hopper && rows.bytes != 0 && rows.input_pitch <= 2},
          .kernel = Kernel::kGather,
          .warps = span_items > kChunkItems && rows.bytes == 0 ? 16 : 8};
}

}  // namespace

int Plan::tiles_for(int64_t items) const {
  const int64_t spans = std::max<int64_t>(ceil_div(items, layout.span_items), 1);
  return static_cast<int>(ceil_div(spans << layout.share_bits, warps));
}

Plan make_plan(const Problem& problem, const DeviceProperties& device, const Tuning& forced) {
  const int skew = skew_of(problem.selection);
  const int64_t items = std::max<int64_t>(problem.length.bound + skew, 1);
  const bool filter = can_filter(problem) && forced.filter.value_or(1) == 1;
  Plan plan = (filter ? plan_filter : plan_gather)(problem, items, device, forced);
  Layout& layout = plan.layout;
  plan.skew = skew;
  plan.stream_blocks = forced.stream_blocks.value_or(kMaxChainTiles);
  layout.prefetch_tile =
      device.hopper && problem.selection.stride == 1 ? forced.prefetch.value_or(layout.prefetch_tile) : 0;

  const int fixed_bytes = kChainSharedBytes + (plan.kernel == Kernel::kStream ? kAsideBytes : 0);
  const int fitting_warps = (device.shared_bytes_per_block - fixed_bytes) / layout.warp_shared_bytes;
  plan.warps = forced.warps.value_or(std::clamp(fitting_warps, 1, plan.warps));
  require_supported(plan.warps <= fitting_warps, "compact.warps=", plan.warps, " with spans of ", layout.span_items,
                    " items needs ", plan.warps * layout.warp_shared_bytes,
                    " bytes of shared memory; lower it, compact.steps or compact.rounds");

  const int64_t slab_spans = (int64_t{forced.max_tiles.value_or(kMaxChainTiles)} * plan.warps) >> layout.share_bits;
  plan.slab_items = std::clamp<int64_t>(slab_spans, 1, kMaxSlabItems / layout.span_items) * layout.span_items;
  return plan;
}

}  // namespace gpuprim::compact
