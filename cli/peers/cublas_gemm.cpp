#include <cublasLt.h>
#include <cublas_v2.h>

#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "kit/cuda_errors.hpp"
#include "kit/peer.hpp"
#include "peers/cublas_silu.hpp"

namespace gpuprim::cli {
namespace {

constexpr size_t kWorkspaceBytes = size_t{32} << 20;  // What NVIDIA recommends for Hopper.
constexpr float kOne = 1;
constexpr float kZero = 0;

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw Failure(status == CUBLAS_STATUS_NOT_SUPPORTED ? GPUPRIM_ERROR_UNSUPPORTED : GPUPRIM_ERROR_CUDA,
                  cublasGetStatusString(status));
  }
}

// Never destroyed: making one takes 100 ms, and CUDA may be gone by the time static objects are destroyed.
template <class Handle>
Handle lasting_handle(cublasStatus_t (*create)(Handle*)) {
  static Handle handle = nullptr;
  if (handle == nullptr) {
    check(create(&handle));
  }
  return handle;
}

template <class Handle, class... Params, class... Args>
std::shared_ptr<std::remove_pointer_t<Handle>> make_descriptor(cublasStatus_t (*create)(Handle*, Params...),
                                                               cublasStatus_t (*destroy)(Handle), Args... args) {
  Handle handle = nullptr;
  check(create(&handle, args...));
  return {handle, destroy};
}

cudaDataType cuda_type(gpuprim_dtype dtype) {
  switch (dtype) {
    case GPUPRIM_DTYPE_BF16:
      return CUDA_R_16BF;
    case GPUPRIM_DTYPE_F16:
      return CUDA_R_16F;
    default:
      return CUDA_R_32F;
  }
}

// Strided matrices as cuBLAS sees them: column-major, so that a row-major one appears transposed.
struct Matrix {
  explicit Matrix(const gpuprim_tensor& tensor)
      : Matrix(tensor, tensor.shape + tensor.rank - 2, tensor.strides + tensor.rank - 2) {}
  Matrix(const gpuprim_tensor& tensor, const int64_t* shape, const int64_t* strides)
      : data(to_pointer(tensor.address)),
        type(cuda_type(tensor.dtype)),
        transposed(strides[1] == 1 && strides[0] >= shape[1]),
        rows(static_cast<int>(shape[transposed ? 1 : 0])),
        columns(static_cast<int>(shape[transposed ? 0 : 1])),
        leading(static_cast<int>(strides[transposed ? 0 : 1])),
        batch(tensor.rank == 3 ? static_cast<int>(tensor.shape[0]) : 1),
        batch_stride(tensor.rank == 3 ? tensor.strides[0] : 0) {}

  void* data;
  cudaDataType type;
  bool transposed;
  int rows;
  int columns;
  int leading;
  int batch;
  int64_t batch_stride;
};

// d = left * right. A row-major D is computed as its transpose, which swaps A and B.
struct Product {
  explicit Product(const gpuprim_gemm_args& args)
      : d(args.d),
        left(d.transposed ? args.b : args.a),
        right(d.transposed ? args.a : args.b),
        k(static_cast<int>(args.a.shape[args.a.rank - 1])) {}

  [[nodiscard]] cublasOperation_t operation(const Matrix& operand) const {
    return operand.transposed == d.transposed ? CUBLAS_OP_N : CUBLAS_OP_T;
  }

  Matrix d;
  Matrix left;
  Matrix right;
  int k;
};

const gpuprim_gemm_args& gemm_args(const void* args) { return *static_cast<const gpuprim_gemm_args*>(args); }

bool has_bias(const gpuprim_gemm_args& args) { return args.bias.dtype != GPUPRIM_DTYPE_NONE; }
bool has_groups(const gpuprim_gemm_args& args) { return args.group_offsets.dtype != GPUPRIM_DTYPE_NONE; }

// The classic interface has neither epilogues nor a C apart from D.
bool needs_cublaslt(const gpuprim_gemm_args& args) { return args.beta != 0 || has_bias(args); }

cublasHandle_t open_cublas(const PeerContext& context) {
  cublasHandle_t handle = lasting_handle(cublasCreate);
  check(cublasSetStream(handle, context.stream));  // This resets the workspace, so it comes first.
  check(cublasSetWorkspace(handle, context.allocate(kWorkspaceBytes), kWorkspaceBytes));
  return handle;
}

// With f32 operands, CUBLAS_COMPUTE_32F means f32 and not TF32.
void multiply(cublasHandle_t handle, const Product& p) {
  if (p.d.batch == 1) {
    check(cublasGemmEx(handle, p.operation(p.left), p.operation(p.right), p.d.rows, p.d.columns, p.k, &kOne,
                       p.left.data, p.left.type, p.left.leading, p.right.data, p.right.type, p.right.leading, &kZero,
                       p.d.data, p.d.type, p.d.leading, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    return;
  }
  check(cublasGemmStridedBatchedEx(handle, p.operation(p.left), p.operation(p.right), p.d.rows, p.d.columns, p.k, &kOne,
                                   p.left.data, p.left.type, p.left.leading, p.left.batch_stride, p.right.data,
                                   p.right.type, p.right.leading, p.right.batch_stride, &kZero, p.d.data, p.d.type,
                                   p.d.leading, p.d.batch_stride, p.d.batch, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

PeerCall prepare_cublas(const PeerContext& context) {
  if (needs_cublaslt(gemm_args(context.args)) || has_groups(gemm_args(context.args))) return {};
  return [handle = open_cublas(context)](const void* args) { multiply(handle, Product(gemm_args(args))); };
}

// Narrows the leading axis to [first, end).
void narrow(gpuprim_tensor& tensor, int64_t first, int64_t end) {
  tensor.address += first * tensor.strides[0] * gpuprim_dtype_size(tensor.dtype);
  tensor.shape[0] = end - first;
}

// It is given the offsets beforehand, which a caller could get only by waiting for the GPU.
PeerCall prepare_cublas_per_group(const PeerContext& context) {
  const gpuprim_gemm_args& first = gemm_args(context.args);
  if (needs_cublaslt(first) || !has_groups(first)) return {};
  std::vector<int32_t> offsets(first.group_offsets.shape[0]);
  check_cuda(cudaMemcpy(offsets.data(), to_pointer(first.group_offsets.address), offsets.size() * sizeof(int32_t),
                        cudaMemcpyDeviceToHost),
             "reading the groups' offsets");
  return [offsets, handle = open_cublas(context)](const void* args) {
    for (int64_t group = 0; group + 1 < std::ssize(offsets); ++group) {
      if (offsets[group] == offsets[group + 1]) continue;
      gpuprim_gemm_args part = gemm_args(args);
      narrow(part.a, offsets[group], offsets[group + 1]);
      narrow(part.d, offsets[group], offsets[group + 1]);
      narrow(part.b, group, group + 1);
      multiply(handle, Product(part));
    }
  };
}

// Calls one of cuBLASLt's attribute setters.
template <class Handle, class Attribute, class Value>
void set(cublasStatus_t (*setter)(Handle*, Attribute, const void*, size_t), const std::shared_ptr<Handle>& descriptor,
         Attribute attribute, Value value) {
  check(setter(descriptor.get(), attribute, &value, sizeof(Value)));
}

auto describe_layout(const Matrix& matrix) {
  auto layout = make_descriptor(cublasLtMatrixLayoutCreate, cublasLtMatrixLayoutDestroy, matrix.type, matrix.rows,
                                matrix.columns, matrix.leading);
  set(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, matrix.batch);
  set(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrix.batch_stride);
  return layout;
}

cublasLtEpilogue_t epilogue_of(const gpuprim_gemm_args& args) {
  if (args.activation == GPUPRIM_ACTIVATION_RELU) return CUBLASLT_EPILOGUE_RELU_BIAS;
  if (args.activation == GPUPRIM_ACTIVATION_GELU) return CUBLASLT_EPILOGUE_GELU_BIAS;
  return has_bias(args) ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT;
}

auto describe_matmul(const gpuprim_gemm_args& args) {
  const Product product(args);
  if (has_bias(args) && !product.d.transposed) {
    throw Failure(GPUPRIM_ERROR_UNSUPPORTED, "it cannot add a bias to the rows of a column-major D");
  }
  auto matmul = make_descriptor(cublasLtMatmulDescCreate, cublasLtMatmulDescDestroy, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  set(cublasLtMatmulDescSetAttribute, matmul, CUBLASLT_MATMUL_DESC_TRANSA, product.operation(product.left));
  set(cublasLtMatmulDescSetAttribute, matmul, CUBLASLT_MATMUL_DESC_TRANSB, product.operation(product.right));
  set(cublasLtMatmulDescSetAttribute, matmul, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue_of(args));
  set(cublasLtMatmulDescSetAttribute, matmul, CUBLASLT_MATMUL_DESC_BIAS_POINTER, args.bias.address);
  return matmul;
}

PeerCall prepare_cublaslt(const PeerContext& context) {
  const gpuprim_gemm_args& first = gemm_args(context.args);
  if (!needs_cublaslt(first) || has_groups(first)) return {};
  const Product product(first);
  cublasLtHandle_t handle = lasting_handle(cublasLtCreate);
  const auto matmul = describe_matmul(first);
  const auto left = describe_layout(product.left);
  const auto right = describe_layout(product.right);
  const auto d = describe_layout(product.d);
  const auto preference = make_descriptor(cublasLtMatmulPreferenceCreate, cublasLtMatmulPreferenceDestroy);
  set(cublasLtMatmulPreferenceSetAttribute, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kWorkspaceBytes);
  cublasLtMatmulHeuristicResult_t best{};
  int found = 0;
  check(cublasLtMatmulAlgoGetHeuristic(handle, matmul.get(), left.get(), right.get(), d.get(), d.get(),
                                       preference.get(), 1, &best, &found));
  check(found == 0 ? CUBLAS_STATUS_NOT_SUPPORTED : CUBLAS_STATUS_SUCCESS);
  return [=, workspace = context.allocate(kWorkspaceBytes), stream = context.stream](const void* opaque) {
    const gpuprim_gemm_args& args = gemm_args(opaque);
    const Product p(args);
    const void* c = args.beta == 0 ? p.d.data : to_pointer(args.c.address);
    set(cublasLtMatmulDescSetAttribute, matmul, CUBLASLT_MATMUL_DESC_BIAS_POINTER, args.bias.address);
    check(cublasLtMatmul(handle, matmul.get(), &kOne, p.left.data, left.get(), p.right.data, right.get(), &args.beta, c,
                         d.get(), p.d.data, d.get(), &best.algo, workspace, kWorkspaceBytes, stream));
    if (args.activation == GPUPRIM_ACTIVATION_SILU) {
      queue_silu(p.d.data, args.d.dtype, int64_t{p.d.batch} * p.d.rows * p.d.columns, stream);
    }
  };
}

template <bool kWithSilu>
PeerCall prepare_cublaslt_if(const PeerContext& context) {
  const bool silu = gemm_args(context.args).activation == GPUPRIM_ACTIVATION_SILU;
  return silu == kWithSilu ? prepare_cublaslt(context) : PeerCall();
}

std::string describe_cublas() {
  const size_t version = cublasLtGetVersion();
  return "cuBLAS " + std::to_string(version / 10000) + "." + std::to_string(version / 100 % 100) + "." +
         std::to_string(version % 100);
}

const bool kRegistered =
    register_peer_library(describe_cublas) &&
    register_peer({.benchmark = "gemm", .name = "cuBLAS", .prepare = prepare_cublas}) &&
    register_peer({.benchmark = "gemm", .name = "cuBLASLt", .prepare = prepare_cublaslt_if<false>}) &&
    register_peer(
        {.benchmark = "gemm", .name = "cuBLASLt, then a SiLU kernel", .prepare = prepare_cublaslt_if<true>}) &&
    register_peer({.benchmark = "gemm",
                   .name = "cuBLAS, once per group",
                   .prepare = prepare_cublas_per_group,
                   .for_reference = true});

}  // namespace
}  // namespace gpuprim::cli
