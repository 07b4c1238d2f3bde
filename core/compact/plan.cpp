#include "compact/plan.hpp"

#include <algorithm>
#include <bit>

#include "runtime/arithmetic.hpp"
#include "scan/chain_limits.hpp"

namespace gpuprim::compact {
namespace {

// The kernel numbers items in 32 bits, with room for a tile past the end.
constexpr int kMaxSlabItems = INT32_MAX - (2 * kMaxWarps * kMaxChunks * kChunkItems);
constexpr int kLineBytes = 128;
constexpr int kStaticSharedBytes = 1024;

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

bool values_are_keys(const Problem& problem) {
  const Selection& selection = problem.selection;
  const Rows& rows = problem.rows;
  return selection.select != Select::kBits && selection.stride == 1 && rows.input == selection.keys &&
         rows.bytes == size_of(selection.dtype) && rows.input_pitch == rows.bytes;
}

// Long spans spread the cost of a look-back, but the last ones leave the GPU half idle for longer.
int64_t most_chunks(const Problem& problem, bool hold) {
  constexpr int64_t kHeldBytes = 8 << 10;
  constexpr int64_t kStreamedBytes = 16 << 10;
  const int64_t key_bytes = kChunkItems * size_of(problem.selection.dtype);
  if (hold) return kHeldBytes / key_bytes;
  const int64_t chunk_bytes = (problem.selection.select == Select::kBits ? 0 : key_bytes) +
                              (kChunkItems * std::max<int64_t>(problem.rows.bytes, 1));
  return std::max<int64_t>(kStreamedBytes / chunk_bytes, 1);
}

// A few wide rows would otherwise be left to a few warps.
int share_bits_for(const Problem& problem, int span_items, int64_t resident_warps) {
  constexpr int64_t kLeastBytes = 8 << 10;
  const int64_t items = std::max<int64_t>(problem.length.bound, 1);
  const int64_t span_bytes = std::min<int64_t>(items, span_items) * problem.rows.bytes;
  const int64_t shares = std::min(span_bytes / kLeastBytes, 4 * resident_warps / ceil_div(items, span_items));
  if (problem.rows.bytes <= 16 || shares < 2) return 0;
  return std::min(static_cast<int>(std::bit_width(static_cast<uint64_t>(shares))) - 1, kMaxShareBits);
}

}  // namespace

int Plan::tiles_for(int64_t items) const {
  const int64_t spans = std::max<int64_t>(ceil_div(items, layout.span_items), 1);
  return static_cast<int>(ceil_div(spans << layout.share_bits, warps));
}

Plan make_plan(const Problem& problem, const DeviceProperties& device, const Tuning& forced) {
  const int skew = skew_of(problem.selection);
  const bool hold = values_are_keys(problem) && forced.hold.value_or(1) == 1;
  const int64_t resident_warps = int64_t{device.multiprocessors} * kResidentWarps;
  const int64_t one_wave = ceil_div(problem.length.bound + skew, resident_warps * kChunkItems);
  const int chunks = forced.chunks.value_or(std::clamp<int64_t>(one_wave, 1, most_chunks(problem, hold)));
  const int span_items = chunks * kChunkItems;
  const int share_bits = forced.share_bits.value_or(share_bits_for(problem, span_items, resident_warps));

  const int warp_shared_bytes =
      kListBytes + (span_items / 8) + (hold ? span_items * size_of(problem.selection.dtype) : 0);
  const int fitting_warps = (device.shared_bytes_per_block - kStaticSharedBytes) / warp_shared_bytes;
  const int warps = forced.warps.value_or(std::clamp(fitting_warps, 1, hold ? 4 : 8));
  require_supported(warps <= fitting_warps, "compact.warps=", warps, " with compact.chunks=", chunks, " needs ",
                    warps * warp_shared_bytes, " bytes of shared memory; lower one of them");

  const int64_t slab_spans = (int64_t{forced.max_tiles.value_or(kMaxChainTiles)} * warps) >> share_bits;
  return {
      .layout = {.span_items = span_items,
                 .share_bits = share_bits,
                 .unit_bytes = unit_bytes_of(problem.rows),
                 .hold = hold,
                 .warp_shared_bytes = warp_shared_bytes,
                 .prefetch_tiles =
                     device.hopper && problem.selection.stride == 1 ? forced.prefetch.value_or(hold ? 256 : 0) : 0,
                 .prefetch_own = device.hopper ? forced.own.value_or(0) : 0,
                 .prefetch_values = device.hopper && !hold && problem.rows.bytes != 0 && problem.rows.input_pitch <= 16
                                        ? forced.values.value_or(2)
                                        : 0},
      .skew = skew,
      .warps = warps,
      .slab_items = std::clamp<int64_t>(slab_spans, 1, kMaxSlabItems / span_items) * span_items,
      .dependent = true};
}

}  // namespace gpuprim::compact
