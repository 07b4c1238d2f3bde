#include "runtime/tensor.hpp"

#include <algorithm>
#include <span>

#include "runtime/error.hpp"

namespace gpuprim {
namespace {

// Far beyond any memory, yet small enough that sums and roundings of sizes cannot overflow.
constexpr int64_t kMaxExtent = int64_t{1} << 60;

struct Joined {
  std::span<const int64_t> values;
  const char* separator;
};

std::string to_text(const Joined& list) {
  std::string text;
  for (const int64_t value : list.values) text += (text.empty() ? "" : list.separator) + std::to_string(value);
  return text;
}

Joined shape_of(const Tensor& tensor) { return {std::span(tensor.shape).first(tensor.rank), "x"}; }
Joined strides_of(const Tensor& tensor) { return {std::span(tensor.strides).first(tensor.rank), ", "}; }

// Stops just above kMaxExtent instead of overflowing.
int64_t saturating_product(int64_t left, int64_t right) {
  int64_t product = 0;
  return __builtin_mul_overflow(left, right, &product) ? kMaxExtent + 1 : std::min(product, kMaxExtent + 1);
}

void read_dimensions(const gpuprim_tensor& view, Tensor& tensor) {
  const bool strided = (view.flags & GPUPRIM_TENSOR_STRIDED) != 0;
  // Nothing bounds the strides of a tensor with no elements, so they are dropped before anything multiplies them.
  const bool steps = strided && std::count(view.shape, view.shape + tensor.rank, 0) == 0;
  int64_t dense_stride = 1;
  for (int axis = tensor.rank - 1; axis >= 0; --axis) {
    const int64_t size = view.shape[axis];
    const int64_t stride = view.strides[axis];
    require(size >= 0, tensor.name, ".shape[", axis, "] is ", size, "; sizes cannot be negative");
    require(strided || stride == 0, tensor.name, ".strides[", axis, "] is ", stride,
            " but GPUPRIM_TENSOR_STRIDED is not set; set the flag, or zero the strides for row-major");
    require(stride >= 0, tensor.name, ".strides[", axis, "] is ", stride,
            "; negative strides are not accepted, so pass a reversed copy");
    tensor.shape[axis] = size;
    tensor.strides[axis] = steps ? stride : dense_stride;
    dense_stride = saturating_product(dense_stride, std::max<int64_t>(size, 1));
  }
  require(saturating_product(dense_stride, size_of(tensor.dtype)) <= kMaxExtent, tensor.name, ".shape ",
          shape_of(tensor), " overflows: a tensor holds at most 2^60 bytes");
}

void measure(Tensor& tensor) {
  int64_t span = 1;
  tensor.elements = 1;
  for (int axis = 0; axis < tensor.rank; ++axis) {
    tensor.elements *= tensor.shape[axis];
    const int64_t reach = saturating_product(std::max<int64_t>(tensor.shape[axis] - 1, 0), tensor.strides[axis]);
    span = std::min(span + reach, kMaxExtent + 1);
  }
  tensor.span_bytes = tensor.empty() ? 0 : saturating_product(span, size_of(tensor.dtype));
  require(tensor.span_bytes <= kMaxExtent, tensor.name, ".strides ", strides_of(tensor), " overflow with shape ",
          shape_of(tensor), ": a tensor spans at most 2^60 bytes");
}

}  // namespace

Tensor Tensor::required(const char* name, const gpuprim_tensor& view) {
  Tensor tensor{.name = name, .address = view.address, .dtype = static_cast<Dtype>(view.dtype), .rank = view.rank};
  require(tensor.present(), name, ".dtype is 0; set it to a GPUPRIM_DTYPE_* constant");
  require(size_of(tensor.dtype) != 0, name, ".dtype is ", view.dtype, ", which is not a GPUPRIM_DTYPE_* constant");
  require(view.rank >= 0 && view.rank <= GPUPRIM_MAX_RANK, name, ".rank is ", view.rank, "; it must be 0 to ",
          GPUPRIM_MAX_RANK);
  require_known_flags(name, view.flags, GPUPRIM_TENSOR_STRIDED);
  read_dimensions(view, tensor);
  measure(tensor);
  require(tensor.empty() || view.address % size_of(tensor.dtype) == 0, name, ".address ", Hex{view.address},
          " is not aligned to the size of ", tensor.dtype);
  return tensor;
}

Tensor Tensor::optional(const char* name, const gpuprim_tensor& view) {
  const bool left_out = view.dtype == GPUPRIM_DTYPE_NONE && view.address == 0 && view.rank == 0 && view.flags == 0;
  return left_out ? Tensor{.name = name} : required(name, view);
}

bool Tensor::contiguous() const {
  int64_t dense_stride = 1;
  for (int axis = rank - 1; axis >= 0 && !empty(); --axis) {
    if (shape[axis] > 1 && strides[axis] != dense_stride) return false;
    dense_stride *= shape[axis];
  }
  return true;
}

bool Tensor::same_view_as(const Tensor& other) const {
  if (address != other.address || dtype != other.dtype || rank != other.rank || shape != other.shape) return false;
  for (int axis = 0; axis < rank; ++axis) {
    if (shape[axis] > 1 && strides[axis] != other.strides[axis]) return false;
  }
  return true;
}

void Tensor::require_rank(int expected) const {
  require(rank == expected, name, ".rank is ", rank, "; it must be ", expected);
}

void Tensor::require_dtype(std::initializer_list<Dtype> allowed) const {
  if (std::ranges::find(allowed, dtype) != allowed.end()) return;
  std::string names;
  for (const Dtype choice : allowed) names += (names.empty() ? "" : " or ") + gpuprim::to_text(choice);
  fail(GPUPRIM_ERROR_INVALID_ARGUMENT, name, ".dtype is ", dtype, "; it must be ", names);
}

void Tensor::require_contiguous() const { require(contiguous(), *this, " must be contiguous and row-major"); }

std::string to_text(const Tensor& tensor) {
  if (tensor.rank == 0) return concat(tensor.name, " (", tensor.dtype, " scalar)");
  return concat(tensor.name, " (", tensor.dtype, " ", shape_of(tensor), ", strides ", strides_of(tensor), ")");
}

}  // namespace gpuprim
