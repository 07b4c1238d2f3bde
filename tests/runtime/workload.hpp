// An operation with buffers of its own, for tests of the runtime around it. One repeated byte makes its whole input.
#pragma once

#include <tuple>

#include "support/fixtures.hpp"

namespace gpuprim::test {

// Both are long enough to be split over blocks, which takes control words and bulk scratch.
enum class Operation { kGemm, kSum };

inline void PrintTo(Operation operation, std::ostream* out) {
  *out << (operation == Operation::kGemm ? "gemm" : "sum");
}

class Workload {
 public:
  // `home` allocates and reads back. The work may run on any queue of its device.
  explicit Workload(gpuprim_queue* home, Operation operation = Operation::kSum);

  // Differs between consecutive rounds, and gives exact results.
  static uint8_t byte_for(int round) { return 0x30 + round % 31; }

  const Buffer& input() const { return input_; }
  // Queues the round's input, and poison over the output.
  void prepare(gpuprim_queue* queue, int round) const;
  Outcome run(gpuprim_queue* queue) const { return run_on(queue, input_.address()); }
  // `input` stands in for input(), and is as large.
  Outcome run_on(gpuprim_queue* queue, uint64_t input) const;
  // Queues work that is accepted, and then finds a length of -7 on the device.
  Outcome run_into_fault(gpuprim_queue* queue) const;

  // Both wait for `queue`.
  testing::AssertionResult holds_result(gpuprim_queue* queue, int round) const;
  testing::AssertionResult works(gpuprim_queue* queue, int round = 0) const;

 private:
  Outcome launch(gpuprim_queue* queue, uint64_t input, const gpuprim_tensor& length) const;

  Operation operation_;
  Buffer input_;
  Buffer ones_;
  Buffer output_;
  Buffer bad_length_;
};

MATCHER(IsTheFault, "") { return testing::Matches(FailsWith(GPUPRIM_FAULT_BAD_LENGTH, "-7"))(arg); }

// Runs each TEST_P for a device and an operation.
class WorkloadTest : public QueueTest, public testing::WithParamInterface<std::tuple<int, Operation>> {
 protected:
  void SetUp() override { open(device()); }
  static int device() { return std::get<int>(GetParam()); }
  static Operation operation() { return std::get<Operation>(GetParam()); }
  // `full` on a GPU, and a few where rounds are slow.
  int rounds(int full) const { return queue().on_host() || small_run() ? 4 : full; }
};

#define GPUPRIM_WITH_EACH_OPERATION(suite, ...)                                                                     \
  INSTANTIATE_TEST_SUITE_P(                                                                                         \
      , suite, testing::Combine(testing::Values(__VA_ARGS__), testing::Values(Operation::kGemm, Operation::kSum)),  \
      [](const auto& test) {                                                                                        \
        return back_end_name({std::get<0>(test.param), 0}) + "_" + testing::PrintToString(std::get<1>(test.param)); \
      })

}  // namespace gpuprim::test
