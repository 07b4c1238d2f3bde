// Times every operation through the C ABI on a small and a large input: the host's time in one call, and the time until
// it has run. The bindings have programs that time the same calls.
//
//   nvcc -std=c++20 -O2 -arch=native call_cost.cu $(pkg-config --cflags --libs gpuprim) -o call_cost
//   ./call_cost [--host]
#include <cuda.h>
#include <gpuprim.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string_view>
#include <vector>

#include "calls.hpp"

namespace {

__global__ void empty_kernel() {}

// The cheapest launch there is: an empty kernel without parameters, straight through the driver.
class BareLaunch {
 public:
  explicit BareLaunch(gpuprim_queue* queue) {
    call(gpuprim_queue_get_stream, queue, &stream_);
    if (stream_ == 0) return;  // The host back end.
    if (cudaGetFuncBySymbol(&function_, reinterpret_cast<const void*>(empty_kernel)) != cudaSuccess ||
        cudaGetDriverEntryPointByVersion("cuLaunchKernel", reinterpret_cast<void**>(&launch_), CUDA_VERSION,
                                         cudaEnableDefault) != cudaSuccess) {
      fail(cudaGetErrorString(cudaGetLastError()));
    }
  }

  void operator()() const {
    auto* const stream = reinterpret_cast<CUstream>(stream_);
    if (stream != nullptr && launch_(function_, 1, 1, 1, 32, 1, 1, 0, stream, nullptr, nullptr) != CUDA_SUCCESS) {
      fail("a bare launch failed");
    }
  }

 private:
  uint64_t stream_ = 0;
  cudaFunction_t function_ = nullptr;
  decltype(&cuLaunchKernel) launch_ = nullptr;
};

// Microseconds per call, in each batch.
struct Times {
  std::vector<double> host, total;
};

double median(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

struct Timer {
  gpuprim_queue* queue;
  int calls;  // Few enough that the driver's launch queue never fills.
  int64_t elements;
  BareLaunch bare_launch{queue};

  template <class Call>
  void time_batch(Call one_call, Times& times) const {
    call(gpuprim_queue_synchronize, queue);
    const auto start = std::chrono::steady_clock::now();
    const auto per_call = [&] {
      return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / calls;
    };
    for (int i = 0; i < calls; ++i) one_call();
    times.host.push_back(per_call());
    call(gpuprim_queue_synchronize, queue);
    times.total.push_back(per_call());
  }

  // The cost of a launch drifts by tenths of a microsecond, so bare ones take turns with the operation.
  template <class Args>
  void report(const char* name, gpuprim_status (*operation)(gpuprim_queue*, const Args*, gpuprim_error*),
              Args args) const {
    args.struct_size = sizeof(args);
    Times bare, ours;
    for (int batch = 0; batch < 21; ++batch) {
      time_batch(bare_launch, bare);
      time_batch([&] { call(operation, queue, &args); }, ours);
    }
    std::printf("%-18s%10ld%10.2f%10.2f%10.2f\n", name, elements, median(bare.host), median(ours.host),
                median(ours.total));
  }
};

// Its memory goes when the program ends.
gpuprim_tensor zeros(gpuprim_queue* queue, gpuprim_dtype dtype, std::initializer_list<int64_t> shape) {
  gpuprim_tensor tensor{.dtype = dtype};
  uint64_t bytes = gpuprim_dtype_size(dtype);
  for (const int64_t size : shape) bytes *= tensor.shape[tensor.rank++] = size;
  call(gpuprim_allocate, queue, GPUPRIM_MEMORY_DEVICE, bytes, &tensor.address);
  call(gpuprim_fill, queue, tensor.address, 0, bytes);
  return tensor;
}

template <class Value>
gpuprim_tensor integers(gpuprim_queue* queue, int64_t count, Value value) {
  std::vector<int32_t> items(count);
  for (int64_t i = 0; i < count; ++i) items[i] = static_cast<int32_t>(value(i));
  const gpuprim_tensor tensor = zeros(queue, GPUPRIM_DTYPE_I32, {count});
  call(gpuprim_upload, queue, tensor.address, items.data(), count * sizeof(int32_t));
  return tensor;
}

void time_operations(gpuprim_queue* queue, int64_t side, int calls) {
  const int64_t elements = side * side;
  const auto keys = integers(queue, elements, [](int64_t i) { return i * 2654435761 / 1024 % 16; });
  const auto segments = integers(queue, side + 1, [&](int64_t i) { return i * side; });
  const auto rows = integers(queue, side, [&](int64_t i) { return side - 1 - i; });
  const auto indices = zeros(queue, GPUPRIM_DTYPE_I32, {elements});
  const auto buckets = zeros(queue, GPUPRIM_DTYPE_I32, {17});
  const auto count = zeros(queue, GPUPRIM_DTYPE_I64, {});
  const auto input = zeros(queue, GPUPRIM_DTYPE_F32, {side, side});
  const auto output = zeros(queue, GPUPRIM_DTYPE_F32, {side, side});
  const auto factor = zeros(queue, GPUPRIM_DTYPE_BF16, {side, side});
  const auto product = zeros(queue, GPUPRIM_DTYPE_BF16, {side, side});
  const auto anchors = zeros(queue, GPUPRIM_DTYPE_F32, {side});
  const auto sums = zeros(queue, GPUPRIM_DTYPE_F32, {side});
  const gpuprim_tensor flat{input.address, input.dtype, 1, 0, {elements}};
  const gpuprim_tensor transposed{input.address, input.dtype, 2, GPUPRIM_TENSOR_STRIDED, {side, side}, {1, side}};
  const gpuprim_scalar eight{.dtype = GPUPRIM_DTYPE_I64, .integer = 8};

  const Timer timer{queue, calls, elements};
  timer.report("gemm", gpuprim_gemm, {.a = factor, .b = factor, .d = product});
  timer.report(
      "compact", gpuprim_compact,
      {.select = GPUPRIM_SELECT_LESS, .keys = keys, .out_indices = indices, .count = count, .comparand = eight});
  timer.report("partition", gpuprim_partition, {.keys = keys, .out_indices = indices, .out_offsets = buckets});
  timer.report("scan", gpuprim_scan, {.input = keys, .output = indices});
  timer.report("reduce", gpuprim_reduce, {.op = GPUPRIM_OP_SUM, .axes = 1 << 1, .input = input, .output = sums});
  timer.report("segmented_reduce", gpuprim_segmented_reduce,
               {.op = GPUPRIM_OP_SUM, .input = flat, .offsets = segments, .output = sums});
  timer.report("rescaled_reduce", gpuprim_rescaled_reduce,
               {.axes = 1 << 1, .x = input, .anchor = anchors, .sum = sums});
  timer.report("softmax", gpuprim_softmax, {.input = input, .output = output});
  timer.report("gather", gpuprim_gather, {.table = input, .indices = rows, .rows = output});
  timer.report("scatter", gpuprim_scatter,
               {.flags = GPUPRIM_SCATTER_UNIQUE, .rows = input, .indices = rows, .table = output});
  timer.report("tile_copy", gpuprim_tile_copy, {.source = transposed, .destination = output});
}

}  // namespace

int main(int argc, char** argv) {
  const bool on_host = argc == 2 && std::string_view(argv[1]) == "--host";
  if (argc > 1 && !on_host) fail("usage: call_cost [--host]");
  const gpuprim_queue_args args{.struct_size = sizeof(args), .device = on_host ? GPUPRIM_DEVICE_HOST : 0};
  gpuprim_queue* queue = nullptr;
  gpuprim_device_info info{.struct_size = sizeof(info)};
  call(gpuprim_queue_create, &args, &queue);
  call(gpuprim_device_get_info, args.device, &info);

  std::printf("%s\n%-18s%10s%10s%10s%10s\n", info.name, "operation", "elements", "bare us", "host us", "total us");
  if (on_host) {
    time_operations(queue, 8, 10);
  } else {
    time_operations(queue, 64, 100);
    time_operations(queue, 4096, 20);
  }
  call(gpuprim_queue_destroy, queue);
}
