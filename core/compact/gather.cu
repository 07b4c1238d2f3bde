// Ordered compaction in one pass. Each warp reduces its keys to a bit mask, the block publishes one count and learns
// where its output starts, and each warp then turns its mask into lists of items, whose indices and values it writes.
#include "compact/emitter.cuh"
#include "compact/mask_builder.cuh"
#include "compact/mask_reader.cuh"
#include "compact/slab.cuh"
#include "runtime/prefetch.cuh"

namespace gpuprim::compact {
namespace {

template <class Selector>
__global__ __launch_bounds__(kMaxWarps * 32,
                             kResidentWarps / kMaxWarps) void gather_kernel(const __grid_constant__ Slab slab,
                                                                            ChainState<uint32_t>* state) {
  __shared__ Positions::Storage storage;
  const Layout& layout = slab.layout;
  const int lane = static_cast<int>(threadIdx.x % 32);
  const unsigned warp = Slab::warp_in_block();
  std::byte* const memory = slab.warp_memory();
  auto* const list = reinterpret_cast<uint16_t*>(memory);
  auto* const mask = reinterpret_cast<unsigned*>(memory + kListBytes);

  const Span span = slab.enter<Selector>(warp);
  if (!span.in_a_tile) return;
  Positions positions(slab, state, storage);
  MaskBuilder<Selector> builder{slab.key_of<Selector>(span.first), span.begin, span.end, slab.test, mask, lane};
  const bool strided = Selector::kItemsPerKey == 1 && slab.key_stride != 1;
  if (strided) builder.keys = slab.key_of<Selector>(0) + (span.first * slab.key_stride);
  const unsigned selected = warp_total(strided ? builder.from_strided(slab.key_stride) : builder.from_contiguous());

  // Of the warps that share a span only the last counts it, so all find the same position.
  const unsigned last_share = (1U << layout.share_bits) - 1;
  const unsigned share = Slab::warp_number(blockIdx.x, warp) & last_share;
  const bool writes = positions.publish(share == last_share ? selected : 0) && selected != 0 &&
                      (slab.indices.size | slab.rows.capacity) != 0;

  const std::byte* const values = slab.rows.input + (span.first * slab.rows.input_pitch);
  MaskReader reader(mask, writes ? span.end : 0, selected, list);
  // Gathering is a chain of short loads. Where it would touch most sectors anyway, they are fetched a chunk ahead.
  const auto pitch = static_cast<unsigned>(slab.rows.input_pitch);
  int fetched = layout.prefetch_values && selected * 8 >= span.end * pitch ? span.begin : span.end;
  const auto next_list = [&] {
    const int listed = reader.refill();
    if (fetched < span.end) {
      const int until = min(static_cast<int>(reader.chunks_read() + 1) * kChunkItems, span.end);
      if (lane == 0 && until > fetched) prefetch_to_l2(values + (fetched * pitch), (until - fetched) * pitch);
      fetched = max(until, fetched);
    }
    return listed;
  };

  // The first list needs no position, and making it gives earlier tiles time to publish.
  int listed = next_list();
  int64_t position = positions.find(span.in_last_tile);
  if (!writes) return;

  const Emitter emitter{slab.indices, slab.rows, layout, slab.index_base + span.first, values, list, share, lane};
  for (;; listed = next_list()) {
    emitter.write(position, listed);
    if (reader.done()) break;
    position += listed;
  }
}

}  // namespace

SlabKernel gather_kernel_for(const Selection& selection) {
  if (selection.select == Select::kBits) return gather_kernel<BitSelector>;
  if (selection.select == Select::kFlags) return gather_kernel<FlagSelector>;
  switch (size_of(selection.dtype)) {
    case 1:
      return gather_kernel<KeySelector<uint8_t>>;
    case 2:
      return gather_kernel<KeySelector<uint16_t>>;
    case 4:
      return gather_kernel<KeySelector<uint32_t>>;
    default:
      return gather_kernel<KeySelector<uint64_t>>;
  }
}

}  // namespace gpuprim::compact
