#include <dlpack/dlpack.h>

#include <array>

#include "boundary.hpp"
#include "runtime/tensor.hpp"

using namespace gpuprim;
using namespace gpuprim::capi;

namespace {

Dtype dtype_of(DLDataType type) {
  constexpr std::array<std::pair<DLDataTypeCode, Dtype>, 13> kKnown{{
      {kDLBool, Dtype::kU8},
      {kDLUInt, Dtype::kU8},
      {kDLUInt, Dtype::kU16},
      {kDLUInt, Dtype::kU32},
      {kDLUInt, Dtype::kU64},
      {kDLInt, Dtype::kI8},
      {kDLInt, Dtype::kI16},
      {kDLInt, Dtype::kI32},
      {kDLInt, Dtype::kI64},
      {kDLBfloat, Dtype::kBf16},
      {kDLFloat, Dtype::kF16},
      {kDLFloat, Dtype::kF32},
      {kDLFloat, Dtype::kF64},
  }};
  for (const auto& [code, dtype] : kKnown) {
    if (type.code == code && type.bits == size_of(dtype) * 8 && type.lanes == 1) return dtype;
  }
  fail(GPUPRIM_ERROR_UNSUPPORTED, "dl_tensor.dtype (code ", type.code, ", ", type.bits, " bits, ", type.lanes,
       " lanes) has no gpuprim dtype; convert it, or view it as integers");
}

gpuprim_tensor view_of(const DLTensor& source) {
  const DLDeviceType place = source.device.device_type;
  require_supported(place == kDLCPU || place == kDLCUDA || place == kDLCUDAHost || place == kDLCUDAManaged,
                    "dl_tensor.device.device_type is ", static_cast<int>(place), "; it must be CPU or CUDA memory");
  require(source.ndim >= 0 && source.ndim <= GPUPRIM_MAX_RANK, "dl_tensor.ndim is ", source.ndim, "; it must be 0 to ",
          GPUPRIM_MAX_RANK);
  require(source.ndim == 0 || source.shape != nullptr, "dl_tensor.shape is NULL");
  gpuprim_tensor view{};
  view.address = reinterpret_cast<uint64_t>(source.data) + source.byte_offset;
  view.dtype = static_cast<gpuprim_dtype>(dtype_of(source.dtype));
  view.rank = source.ndim;
  view.flags = source.strides != nullptr ? GPUPRIM_TENSOR_STRIDED : 0;
  for (int axis = 0; axis < source.ndim; ++axis) {
    view.shape[axis] = source.shape[axis];
    // Producers leave any value, negative too, in the stride of an axis that never steps.
    if (source.strides != nullptr && source.shape[axis] > 1) view.strides[axis] = source.strides[axis];
  }
  Tensor::required("dl_tensor", view);
  return view;
}

}  // namespace

gpuprim_status gpuprim_tensor_from_dlpack(const void* dl_tensor, gpuprim_tensor* tensor, gpuprim_error* error) {
  return guarded(error, [&] {
    required(tensor, "tensor") = view_of(required(static_cast<const DLTensor*>(dl_tensor), "dl_tensor"));
  });
}
