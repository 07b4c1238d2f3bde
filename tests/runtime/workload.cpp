#include "runtime/workload.hpp"

#include <bit>

namespace gpuprim::test {
namespace {

constexpr int64_t kSide = 8;
constexpr int64_t kDepth = 4096;
constexpr int64_t kSummands = 1 << 18;
constexpr uint16_t kBf16One = 0x3f80;

template <class T>
testing::AssertionResult all_equal(gpuprim_queue* queue, const Buffer& output, T expected) {
  std::vector<T> values(output.bytes() / sizeof(T));
  const Outcome read = call(gpuprim_download, queue, values.data(), output.address(), output.bytes());
  if (read.status != GPUPRIM_OK) return testing::AssertionFailure() << read;
  for (const T value : values) {
    if (value != expected) return testing::AssertionFailure() << "got " << value << ", expected " << expected;
  }
  return testing::AssertionSuccess();
}

}  // namespace

Workload::Workload(gpuprim_queue* home, Operation operation)
    : operation_(operation),
      input_(home, operation == Operation::kGemm ? kSide * kDepth * sizeof(uint16_t) : kSummands * sizeof(int32_t)),
      ones_(home, std::vector<uint16_t>(kDepth * kSide, kBf16One)),
      output_(home, operation == Operation::kGemm ? kSide * kSide * sizeof(float) : sizeof(int64_t)),
      bad_length_(home, std::vector<int64_t>{-7}) {}

void Workload::prepare(gpuprim_queue* queue, int round) const {
  must(gpuprim_fill, queue, input_.address(), byte_for(round), input_.bytes());
  must(gpuprim_fill, queue, output_.address(), Buffer::kPoison, output_.bytes());
}

Outcome Workload::run_on(gpuprim_queue* queue, uint64_t input) const { return launch(queue, input, {}); }

Outcome Workload::run_into_fault(gpuprim_queue* queue) const {
  return launch(queue, input_.address(), bad_length_.view(GPUPRIM_DTYPE_I64, {}));
}

Outcome Workload::launch(gpuprim_queue* queue, uint64_t input, const gpuprim_tensor& length) const {
  if (operation_ == Operation::kGemm) {
    auto args = sized<gpuprim_gemm_args>();
    args.a = view_of(input, GPUPRIM_DTYPE_BF16, {kSide, kDepth});
    args.b = ones_.view(GPUPRIM_DTYPE_BF16, {kDepth, kSide});
    args.d = output_.view(GPUPRIM_DTYPE_F32, {kSide, kSide});
    args.length = length;
    return call(gpuprim_gemm, queue, &args);
  }
  auto args = sized<gpuprim_reduce_args>();
  args.op = GPUPRIM_OP_SUM;
  args.input = view_of(input, GPUPRIM_DTYPE_I32, {kSummands});
  args.output = output_.view(GPUPRIM_DTYPE_I64, {});
  args.length = length;
  return call(gpuprim_reduce, queue, &args);
}

testing::AssertionResult Workload::holds_result(gpuprim_queue* queue, int round) const {
  const uint32_t word = byte_for(round) * 0x01010101U;
  return operation_ == Operation::kGemm ? all_equal(queue, output_, std::bit_cast<float>(word << 16) * kDepth)
                                        : all_equal(queue, output_, word * kSummands);
}

testing::AssertionResult Workload::works(gpuprim_queue* queue, int round) const {
  prepare(queue, round);
  const Outcome outcome = run(queue);
  return outcome.status == GPUPRIM_OK ? holds_result(queue, round) : testing::AssertionFailure() << outcome;
}

}  // namespace gpuprim::test
