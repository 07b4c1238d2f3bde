#include "kit/device.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "kit/cuda_errors.hpp"

namespace gpuprim::cli {
namespace {

gpuprim_queue* create_queue(int32_t device) {
  gpuprim_queue_args args{};
  args.struct_size = sizeof(args);
  args.device = device;
  gpuprim_queue* queue = nullptr;
  call(gpuprim_queue_create, &args, &queue);
  return queue;
}

}  // namespace

gpuprim_device_info device_info(int32_t index) {
  gpuprim_device_info info{};
  info.struct_size = sizeof(info);
  call(gpuprim_device_get_info, index, &info);
  return info;
}

gpuprim_dtype dtype_named(std::string_view name) {
  for (gpuprim_dtype dtype = GPUPRIM_DTYPE_U8; gpuprim_dtype_size(dtype) != 0; ++dtype) {
    if (name == gpuprim_dtype_name(dtype)) {
      return dtype;
    }
  }
  throw std::logic_error("the library has no dtype " + std::string(name));
}

uint64_t span_bytes(const gpuprim_tensor& tensor) {
  int64_t elements = 1;
  int64_t last_offset = 0;
  for (int32_t axis = 0; axis < tensor.rank; ++axis) {
    elements *= tensor.shape[axis];
    last_offset += (tensor.shape[axis] - 1) * tensor.strides[axis];
  }
  const bool strided = (tensor.flags & GPUPRIM_TENSOR_STRIDED) != 0 && elements != 0;
  return static_cast<uint64_t>(strided ? last_offset + 1 : elements) * gpuprim_dtype_size(tensor.dtype);
}

Device::Device(int32_t index) : index_(index), info_(device_info(index)), queue_(create_queue(index)), arena_(queue()) {
  uint64_t stream = 0;
  call(gpuprim_queue_get_stream, queue(), &stream);
  stream_ = to_pointer<CUstream_st>(stream);
  uint64_t free_bytes = 0;
  call(gpuprim_memory_info, queue(), &free_bytes, &total_bytes_);
  if (!is_host()) {
    check_cuda(cudaSetDevice(index), "selecting the GPU");
  }
}

gpuprim_tensor Device::allocate_tensor(gpuprim_dtype dtype, const std::vector<int64_t>& shape) {
  gpuprim_tensor tensor{};
  tensor.dtype = dtype;
  tensor.rank = static_cast<int32_t>(shape.size());
  std::ranges::copy(shape, tensor.shape);
  tensor.address = arena_.allocate(span_bytes(tensor));
  return tensor;
}

void Device::poison(const gpuprim_tensor& tensor) const {
  call(gpuprim_fill, queue(), tensor.address, uint8_t{0xFF}, span_bytes(tensor));
}

std::string Device::plan() const {
  std::array<char, GPUPRIM_PLAN_CAPACITY> text{};
  call(gpuprim_queue_get_plan, queue(), text.data(), text.size());
  return text.data();
}

}  // namespace gpuprim::cli
