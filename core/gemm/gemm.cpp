#include "gemm/gemm.hpp"

#include "gemm/host.hpp"
#include "gemm/options.hpp"
#include "gemm/product.hpp"
#include "gemm/slabs.hpp"
#include "runtime/dispatch.hpp"

namespace gpuprim::gemm {
namespace {

const FaultSource kSource{"gpuprim_gemm"};

void run_on_gpu(GpuQueue& queue, const Problem& problem) {
  if (problem.empty()) {
    queue.plan().set({{"kernel", "none"}});
    return;
  }
  const DeviceProperties device = queue.properties();
  const Choices forced = forced_choices(queue.options());
  const Extent slab = slab_size(problem, device, forced, scratch_limit_bytes(queue.options()));

  // Every slab is planned and measured before the first runs, so that a refused call has written nothing.
  const auto walk = [&](void* block, bool launch) {
    ScratchCursor start(block);
    float* carried = start.take<float>(carried_sums(problem.size, slab));
    int64_t bytes = 0;
    const auto visit = [&](const Problem& part) {
      ScratchCursor scratch = start;
      const Product product(part, device, forced, scratch);
      bytes = std::max(bytes, scratch.used());
      if (!launch) return;
      product.launch(queue, kSource);
      product.report(queue.plan());
    };
    for_each_slab(problem, slab, carried, std::cref(visit));
    return bytes;
  };
  const int64_t bytes = walk(nullptr, false);
  walk(bytes > 0 ? queue.bulk_scratch(bytes) : nullptr, true);
  if (slab != problem.size) {
    queue.plan().add({"slab", slab.m, slab.n});
    queue.plan().add({"slab_k", slab.k});
  }
}

}  // namespace

void run(Queue& queue, const gpuprim_gemm_args& args) {
  dispatch(queue, kSource, describe(queue, args), run_on_host, run_on_gpu);
}

}  // namespace gpuprim::gemm
