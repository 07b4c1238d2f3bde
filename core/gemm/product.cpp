#include "gemm/product.hpp"

#include "gemm/plan_cache.hpp"
#include "tile_copy/tile_copy.hpp"

namespace gpuprim::gemm {
namespace {

Operand operand_of(Matrix matrix, Layout layout, int64_t count, int64_t rows, int64_t k) {
  const auto begin = reinterpret_cast<uint64_t>(matrix.data);
  const uint64_t bytes = (matrix.offset(count - 1, rows - 1, k - 1) + 1) * size_of(matrix.dtype);
  // A stride that is never taken may be anything, but even the address of an empty cp.async must be aligned.
  if (rows == 1 && layout.row_major) matrix.row_stride = 0;
  if (k == 1 && !layout.row_major) matrix.column_stride = 0;
  return {matrix, layout, false, static_cast<int>(count), static_cast<int>(rows), {begin, begin + bytes}};
}

// The copy keeps the operand's denser axis. Lines of 128 bytes or more start on 128, where TMA is fastest.
Matrix copy_layout(Layout layout, int64_t rows, int64_t k) {
  const int64_t length = layout.row_major ? k : rows;
  const int64_t pitch = round_up(length, length < 64 ? 8 : 64);
  if (layout.row_major) return {.batch_stride = pitch * rows, .row_stride = pitch, .column_stride = 1};
  return {.batch_stride = pitch * k, .row_stride = 1, .column_stride = pitch};
}

int parts_of(const Plan& plan) { return plan.member.kernel == Kernel::kWgmmaSplit ? kSplitParts : 1; }

Operand place_copy(const Plan& plan, Operand operand, int k, ScratchCursor& scratch) {
  if (!plan.copies(operand.layout)) return operand;
  Matrix copy = copy_layout(operand.layout, operand.rows, k);
  const int64_t elements = copy.batch_stride * operand.count * parts_of(plan);
  copy.data = scratch.take<uint16_t>(elements);
  copy.dtype = parts_of(plan) > 1 ? Dtype::kBf16 : operand.matrix.dtype;
  if (operand.count * parts_of(plan) == 1) copy.batch_stride = 0;
  operand.matrix = copy;
  operand.is_copy = true;
  operand.layout = {.row_major = operand.layout.row_major};
  operand.span = {reinterpret_cast<uint64_t>(copy.data), reinterpret_cast<uint64_t>(copy.data) + 2 * elements};
  return operand;
}

// A sector that is only partly written has to be read first, so a copy includes its padding.
Tensor tensor_of(const Operand& operand, int k, bool padded) {
  const Matrix& matrix = operand.matrix;
  const bool k_major = operand.layout.row_major;
  return Tensor::required("operand", {.address = reinterpret_cast<uint64_t>(matrix.data),
                                      .dtype = static_cast<gpuprim_dtype>(matrix.dtype),
                                      .rank = 3,
                                      .flags = GPUPRIM_TENSOR_STRIDED,
                                      .shape = {operand.count, padded && !k_major ? matrix.column_stride : operand.rows,
                                                padded && k_major ? matrix.row_stride : k},
                                      .strides = {matrix.batch_stride, matrix.row_stride, matrix.column_stride}});
}

bool keeps_sums(const Epilogue& epilogue) {
  return epilogue.alpha == 1 && epilogue.c.data == nullptr && epilogue.bias.data == nullptr &&
         epilogue.activation == Activation::kNone;
}

void multiply(GpuQueue& queue, const Plan& plan, const Job& job) {
  if (plan.member.kernel == Kernel::kMma) launch_mma(queue, plan, job);
  if (plan.member.kernel == Kernel::kMmaSplit) launch_mma_split(queue, plan, job);
  if (plan.member.kernel == Kernel::kFma) launch_fma(queue, plan, job);
  if (plan.member.kernel == Kernel::kDot) launch_dot(queue, job);
#if GPUPRIM_HAS_SM90A
  if (plan.member.uses_tma()) launch_wgmma(queue, plan, job);
  if (plan.member.realigns()) launch_wgmma_realign(queue, plan, job);
  if (plan.member.kernel == Kernel::kWgmmaStream) launch_wgmma_stream(queue, plan, job);
#endif
  if (job.schedule.partial_tiles() > 0) launch_sum_slices(queue, job);
}

}  // namespace

int64_t copy_bytes(const Plan& plan, const Shape& unswapped) {
  const auto bytes = [&](Layout layout, int64_t count, int64_t rows) {
    return plan.copies(layout) ? 2 * copy_layout(layout, rows, unswapped.size.k).batch_stride * count * parts_of(plan)
                               : 0;
  };
  return bytes(unswapped.a, unswapped.a_count, unswapped.size.m) +
         bytes(unswapped.b, unswapped.b_count, unswapped.size.n);
}

Product::Product(const Problem& problem, const DeviceProperties& device, const Choices& forced, ScratchCursor& scratch)
    : problem_(problem), shape_(Shape::of(problem)) {
  const Plan plan = cached_plan(shape_, device, forced);
  if (plan.swapped) {
    problem_ = problem.transposed();
    shape_ = shape_.transposed();
  }
  given_a_ = operand_of(problem_.a, shape_.a, shape_.a_count, shape_.size.m, shape_.size.k);
  given_b_ = operand_of(problem_.b, shape_.b, shape_.b_count, shape_.size.n, shape_.size.k);
  main_ = lay_out(plan, scratch);
  if (plan.member.kernel != Kernel::kWgmmaSplit) return;

  // Its kernels are launched every time, so it only slices K where that matters a lot.
  Choices plain{.kernel = Kernel::kFma, .swapped = false};
  if (plan.slices <= 2 || main_.job.schedule.whole_tiles > 0) plain.slices = 1;
  splittable_ = scratch.take<bool>(1);
  fallback_ = lay_out(cached_plan(shape_, device, plain), scratch);
  fallback_->job.schedule.splittable = main_.job.schedule.splittable = splittable_;
  fallback_->job.schedule.run_if = false;
}

Product::Pass Product::lay_out(const Plan& plan, ScratchCursor& scratch) const {
  const auto k = static_cast<int>(shape_.size.k);
  Job job{.schedule = plan.schedule(shape_),
          .a = place_copy(plan, given_a_, k, scratch),
          .b = place_copy(plan, given_b_, k, scratch),
          .k = k,
          .epilogue = problem_.epilogue,
          .output = output_of(problem_)};
  job.keeps_sums = keeps_sums(job.epilogue);
  job.stores_plain_sums = job.keeps_sums && job.epilogue.d.dtype == Dtype::kF32 && job.epilogue.d.column_stride == 1;
  Schedule& schedule = job.schedule;
  job.partials = scratch.take<float>(int64_t{schedule.partial_tiles()} * schedule.slices * schedule.tile.area());
  if (shape_.rows_on_device) schedule.table = {scratch.take<int>(1), scratch.take<RowBand>(schedule.row_tiles)};
  return {plan, job};
}

void Product::repack(GpuQueue& queue) const {
  const auto& [plan, job] = main_;
  const auto given = [k = job.k](const Operand& operand) { return tensor_of(operand, k, false); };
  const auto copy = [k = job.k](const Operand& operand) { return tensor_of(operand, k, true); };
  if (plan.copies(shape_.a) && plan.copies(shape_.b)) {
    tile_copy::copy_both_on_gpu(queue, given(given_a_), copy(job.a), given(given_b_), copy(job.b));
  } else if (plan.copies(shape_.a)) {
    tile_copy::copy_on_gpu(queue, given(given_a_), copy(job.a));
  } else if (plan.copies(shape_.b)) {
    tile_copy::copy_on_gpu(queue, given(given_b_), copy(job.b));
  }
}

void Product::launch(GpuQueue& queue, const FaultSource& source) const {
  const auto& [plan, job] = main_;
  if (shape_.rows_on_device) {
    launch_row_table(queue, problem_, job.schedule, queue.fault_word(source));
    if (fallback_) launch_row_table(queue, problem_, fallback_->job.schedule, queue.fault_word(source));
  }
  if (fallback_) {
    launch_split(queue, fallback_->job, job, splittable_);
  } else {
    repack(queue);
  }
  multiply(queue, plan, job);
  if (fallback_) multiply(queue, fallback_->plan, fallback_->job);
}

void Product::report(PlanReport& report) const {
  const Plan& plan = main_.plan;
  report.set({{"kernel", kKernelNames.at(static_cast<size_t>(plan.member.kernel))},
              {"tile", plan.member.tile.m, plan.member.tile.n}});
  if (plan.member.uses_tma()) report.add({"cluster", plan.cluster.m, plan.cluster.n});
  if (plan.member.has_ring()) report.add({"stages", plan.stages});
  report.add({"slices", plan.slices});
  if (plan.gathered) report.add({"gather", "true"});
  report.add({"swap", plan.swapped ? "true" : "false"});
  const bool a = plan.copies(plan.swapped ? shape_.b : shape_.a);
  const bool b = plan.copies(plan.swapped ? shape_.a : shape_.b);
  if (a || b) report.add({"copied", a ? (b ? "a,b" : "a") : "b"});
}

}  // namespace gpuprim::gemm
