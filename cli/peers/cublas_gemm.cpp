#include <cublasLt.h>
#include <cublas_v2.h>

#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>

#include "kit/peer.hpp"

namespace gpuprim::cli {
namespace {

constexpr size_t kWorkspaceBytes = size_t{32} << 20;  // What NVIDIA recommends for Hopper.
constexpr float kOne = 1;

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

// A strided matrix as cuBLAS sees it: column-major, so that a row-major one appears transposed.
struct Matrix {
  explicit Matrix(const gpuprim_tensor& tensor)
      : data(to_pointer(tensor.address)),
        type(cuda_type(tensor.dtype)),
        transposed(tensor.strides[1] == 1 && tensor.strides[0] >= tensor.shape[1]),
        rows(static_cast<int>(tensor.shape[transposed ? 1 : 0])),
        columns(static_cast<int>(tensor.shape[transposed ? 0 : 1])),
        leading(static_cast<int>(tensor.strides[transposed ? 0 : 1])) {}

  void* data;
  cudaDataType type;
  bool transposed;
  int rows;
  int columns;
  int leading;
};

// d = left * right + beta * c. A row-major D is computed as its transpose, which swaps A and B.
struct Product {
  explicit Product(const void* args) : Product(*static_cast<const gpuprim_gemm_args*>(args)) {}
  explicit Product(const gpuprim_gemm_args& args)
      : d(args.d),
        left(d.transposed ? args.b : args.a),
        right(d.transposed ? args.a : args.b),
        c(to_pointer(args.c.address)),
        k(static_cast<int>(args.a.shape[1])),
        beta(args.beta) {}

  [[nodiscard]] cublasOperation_t operation(const Matrix& operand) const {
    return operand.transposed == d.transposed ? CUBLAS_OP_N : CUBLAS_OP_T;
  }

  Matrix d;
  Matrix left;
  Matrix right;
  const void* c;  // Laid out as d.
  int k;
  float beta;
};

PeerCall prepare_cublas(const PeerContext& context) {
  if (Product(context.args).beta != 0) {
    return {};  // It has no C apart from D.
  }
  cublasHandle_t handle = lasting_handle(cublasCreate);
  check(cublasSetStream(handle, context.stream));  // This resets the workspace, so it comes first.
  check(cublasSetWorkspace(handle, context.allocate(kWorkspaceBytes), kWorkspaceBytes));
  return [handle](const void* args) {
    const Product p(args);
    check(cublasGemmEx(handle, p.operation(p.left), p.operation(p.right), p.d.rows, p.d.columns, p.k, &kOne,
                       p.left.data, p.left.type, p.left.leading, p.right.data, p.right.type, p.right.leading, &p.beta,
                       p.d.data, p.d.type, p.d.leading, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  };
}

auto describe_layout(const Matrix& matrix) {
  return make_descriptor(cublasLtMatrixLayoutCreate, cublasLtMatrixLayoutDestroy, matrix.type, matrix.rows,
                         matrix.columns, matrix.leading);
}

auto describe_matmul(const Product& product) {
  auto matmul = make_descriptor(cublasLtMatmulDescCreate, cublasLtMatmulDescDestroy, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  const cublasOperation_t left = product.operation(product.left);
  const cublasOperation_t right = product.operation(product.right);
  check(cublasLtMatmulDescSetAttribute(matmul.get(), CUBLASLT_MATMUL_DESC_TRANSA, &left, sizeof(left)));
  check(cublasLtMatmulDescSetAttribute(matmul.get(), CUBLASLT_MATMUL_DESC_TRANSB, &right, sizeof(right)));
  return matmul;
}

// For the products that cublasGemmEx cannot express.
PeerCall prepare_cublaslt(const PeerContext& context) {
  const Product product(context.args);
  if (product.beta == 0) {
    return {};
  }
  cublasLtHandle_t handle = lasting_handle(cublasLtCreate);
  const auto matmul = describe_matmul(product);
  const auto left = describe_layout(product.left);
  const auto right = describe_layout(product.right);
  const auto d = describe_layout(product.d);
  const auto preference = make_descriptor(cublasLtMatmulPreferenceCreate, cublasLtMatmulPreferenceDestroy);
  check(cublasLtMatmulPreferenceSetAttribute(preference.get(), CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                             &kWorkspaceBytes, sizeof(kWorkspaceBytes)));
  cublasLtMatmulHeuristicResult_t best{};
  int found = 0;
  check(cublasLtMatmulAlgoGetHeuristic(handle, matmul.get(), left.get(), right.get(), d.get(), d.get(),
                                       preference.get(), 1, &best, &found));
  check(found == 0 ? CUBLAS_STATUS_NOT_SUPPORTED : CUBLAS_STATUS_SUCCESS);
  return [=, workspace = context.allocate(kWorkspaceBytes), stream = context.stream](const void* args) {
    const Product p(args);
    check(cublasLtMatmul(handle, matmul.get(), &kOne, p.left.data, left.get(), p.right.data, right.get(), &p.beta, p.c,
                         d.get(), p.d.data, d.get(), &best.algo, workspace, kWorkspaceBytes, stream));
  };
}

std::string describe_cublas() {
  const size_t version = cublasLtGetVersion();
  return "cuBLAS " + std::to_string(version / 10000) + "." + std::to_string(version / 100 % 100) + "." +
         std::to_string(version % 100);
}

const bool kRegistered = register_peer_library(describe_cublas) &&
                         register_peer({.benchmark = "gemm", .name = "cuBLAS", .prepare = prepare_cublas}) &&
                         register_peer({.benchmark = "gemm", .name = "cuBLASLt", .prepare = prepare_cublaslt});

}  // namespace
}  // namespace gpuprim::cli
