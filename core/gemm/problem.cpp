#include "gemm/problem.hpp"

#include <utility>

#include "runtime/error.hpp"
#include "runtime/overlap.hpp"

namespace gpuprim::gemm {
namespace {

struct Tensors {
  Tensor a;
  Tensor b;
  Tensor c;
  Tensor d;
  Tensor bias;
  Tensor length;
  Tensor offsets;
};

int64_t rows_of(const Tensor& tensor) { return tensor.shape[tensor.rank - 2]; }
int64_t columns_of(const Tensor& tensor) { return tensor.shape[tensor.rank - 1]; }

Matrix matrix_of(const Tensor& tensor) {
  if (tensor.empty()) return {.dtype = tensor.dtype};
  const bool batched = tensor.rank == 3 && tensor.shape[0] > 1;
  return {tensor.data(), tensor.dtype, batched ? tensor.strides[0] : 0, tensor.strides[tensor.rank - 2],
          tensor.strides[tensor.rank - 1]};
}

Matrix bias_of(const Tensor& bias) {
  if (bias.empty()) return {};
  return {bias.data(), bias.dtype, bias.rank == 2 ? bias.strides[0] : 0, 0, bias.strides[bias.rank - 1]};
}

void check_scalars(const gpuprim_gemm_args& args) {
  require_known_flags("args", args.flags, GPUPRIM_GEMM_ALPHA_GIVEN);
  require(args.reserved == 0, "args.reserved is ", args.reserved, "; it must be 0");
  require((args.flags & GPUPRIM_GEMM_ALPHA_GIVEN) != 0 || args.alpha == 0, "args.alpha is ", args.alpha,
          " but GPUPRIM_GEMM_ALPHA_GIVEN is not set; set the flag to use it");
  require(args.activation >= GPUPRIM_ACTIVATION_NONE && args.activation <= GPUPRIM_ACTIVATION_SILU,
          "args.activation is ", args.activation, ", which is not a GPUPRIM_ACTIVATION_* constant");
}

void check_product(const Tensors& given) {
  const auto& [a, b, c, d, bias, length, offsets] = given;
  a.require_dtype({Dtype::kBf16, Dtype::kF16, Dtype::kF32});
  b.require_dtype({a.dtype});
  d.require_dtype({Dtype::kBf16, Dtype::kF16, Dtype::kF32});
  require(d.rank == 2 || d.rank == 3, "d.rank is ", d.rank, "; it must be 2, or 3 for a batch");
  require(d.rank == 2 || !offsets.present(), d, " is a batch, which cannot be combined with group_offsets");
  a.require_rank(d.rank);
  b.require_rank(offsets.present() ? 3 : d.rank);
  require(columns_of(a) == rows_of(b), a, " has ", columns_of(a), " columns but ", b, " has ", rows_of(b),
          " rows; both are K");
  require(rows_of(d) == rows_of(a) && columns_of(d) == columns_of(b), d, " must have the ", rows_of(a),
          " rows of a and the ", columns_of(b), " columns of b");
  require(d.rank == 2 || (a.shape[0] == d.shape[0] && b.shape[0] == d.shape[0]), a, " and ", b,
          " must have the batch of ", d, "; repeat a matrix with a zero stride");
}

void check_addends(const Tensors& given, float beta) {
  const auto& [a, b, c, d, bias, length, offsets] = given;
  require(c.present() || beta == 0, "args.beta is ", beta, " but c is left out; give c, which may be the view d");
  if (c.present()) {
    c.require_dtype({d.dtype});
    require(c.rank == d.rank && c.shape == d.shape, c, " must have the shape of ", d);
  }
  if (bias.present()) {
    require(bias.dtype == d.dtype || bias.dtype == Dtype::kF32, bias, " must be f32 or have the dtype of ", d);
    const bool one_for_each_b = bias.rank == 2 && b.rank == 3 && bias.shape[0] == b.shape[0];
    require((bias.rank == 1 || one_for_each_b) && bias.shape[bias.rank - 1] == columns_of(d), bias, " must have ",
            columns_of(d), " elements, or a row of them for each matrix of ", b);
  }
}

RowGroups row_groups_of(const Tensors& given) {
  RowGroups rows{.length = Length::of(given.length, rows_of(given.d))};
  if (!given.offsets.present()) return rows;
  given.offsets.require_dtype({Dtype::kI32, Dtype::kU32, Dtype::kI64, Dtype::kU64});
  given.offsets.require_rank(1);
  given.offsets.require_contiguous();
  rows.offsets = given.offsets.data();
  rows.offset_dtype = given.offsets.dtype;
  rows.groups = given.b.shape[0];
  require(given.offsets.elements == rows.groups + 1, given.offsets, " must have ", rows.groups + 1,
          " elements, one more than there are matrices in ", given.b);
  require_supported(rows.groups <= kMaxGroups, given.b, " has too many groups; the limit is ", kMaxGroups);
  return rows;
}

}  // namespace

Problem Problem::transposed() const {
  Problem other = *this;
  std::swap(other.size.m, other.size.n);
  std::swap(other.a, other.b);
  other.epilogue.c = epilogue.c.transposed();
  other.epilogue.bias = epilogue.bias.transposed();
  other.epilogue.d = epilogue.d.transposed();
  return other;
}

Problem describe(Queue& queue, const gpuprim_gemm_args& args) {
  check_scalars(args);
  const Tensors given{Tensor::required("a", args.a),
                      Tensor::required("b", args.b),
                      Tensor::optional("c", args.c),
                      Tensor::required("d", args.d),
                      Tensor::optional("bias", args.bias),
                      Tensor::optional("length", args.length),
                      Tensor::optional("group_offsets", args.group_offsets)};
  check_product(given);
  check_addends(given, args.beta);
  const auto& [a, b, c, d, bias, length, offsets] = given;
  const float alpha = (args.flags & GPUPRIM_GEMM_ALPHA_GIVEN) != 0 ? args.alpha : 1;
  const int64_t k = alpha == 0 || d.empty() ? 0 : columns_of(a);
  const RowGroups rows = row_groups_of(given);

  require_separate_output(d, {bias, length, offsets});
  queue.check_memory({d, bias, length, offsets});
  if (k != 0) {
    require_separate_output(d, {a, b});
    queue.check_memory({a, b});
  }
  if (args.beta != 0 && !c.same_view_as(d)) {
    require_separate_output(d, {c});
    queue.check_memory({c});
  }
  return {
      .size = {d.rank == 3 ? d.shape[0] : 1, rows_of(d), columns_of(d), k},
      .a = matrix_of(a),
      .b = matrix_of(b).transposed(),
      .epilogue = {.c = args.beta != 0 ? matrix_of(c) : Matrix{},
                   .bias = bias_of(bias),
                   .d = matrix_of(d),
                   .alpha = k != 0 ? alpha : 0,  // An infinite alpha times an empty sum is not NaN.
                   .beta = args.beta,
                   .activation = static_cast<Activation>(args.activation)},
      .rows = rows,
  };
}

}  // namespace gpuprim::gemm
