// Loops that run where the device's memory is, so that one __host__ __device__ function fills or checks a tensor on
// both back ends and nothing large is ever copied.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "kit/cuda_errors.hpp"
#include "kit/device.hpp"

namespace gpuprim::cli {
namespace detail {

template <class Body>
__global__ void for_each_kernel(int64_t count, Body body) {
  const int64_t threads = int64_t{gridDim.x} * blockDim.x;
  for (int64_t index = (int64_t{blockIdx.x} * blockDim.x) + threadIdx.x; index < count; index += threads) {
    body(index);
  }
}

template <class Body>
void launch_for_each(const Device& device, int64_t count, Body body) {
  constexpr int kThreads = 256;
  const auto blocks = static_cast<unsigned>(std::clamp<int64_t>((count + kThreads - 1) / kThreads, 1, INT32_MAX));
  for_each_kernel<<<blocks, kThreads, 0, device.stream()>>>(count, body);
  check_cuda(cudaGetLastError(), "launching a kernel of the benchmark");
}

using AtomicIndex = unsigned long long;  // What atomicMin takes.

template <class Predicate>
struct KeepFirst {
  Predicate predicate;
  AtomicIndex* first;

  __device__ void operator()(int64_t index) const {
    if (predicate(index)) {
      atomicMin(first, static_cast<AtomicIndex>(index));
    }
  }
};

}  // namespace detail

// Queues body(index) for each index in [0, count), in any order. On the host back end it runs at once.
template <class Body>
void for_each_index(const Device& device, int64_t count, Body body) {
  if (!device.is_host()) {
    detail::launch_for_each(device, count, body);
    return;
  }
  for (int64_t index = 0; index < count; ++index) {
    body(index);
  }
}

// The lowest index in [0, count) that satisfies the predicate, after the queue's work.
template <class Predicate>
std::optional<int64_t> find_first(Device& device, int64_t count, Predicate predicate) {
  if (device.is_host()) {
    for (int64_t index = 0; index < count; ++index) {
      if (predicate(index)) {
        return index;
      }
    }
    return std::nullopt;
  }
  const gpuprim_tensor first = device.allocate_tensor(GPUPRIM_DTYPE_U64, {1});
  device.poison(first);
  detail::launch_for_each(device, count,
                          detail::KeepFirst<Predicate>{predicate, to_pointer<detail::AtomicIndex>(first.address)});
  const int64_t found = device.read(to_pointer<int64_t>(first.address));
  return found < 0 ? std::nullopt : std::optional(found);
}

}  // namespace gpuprim::cli
