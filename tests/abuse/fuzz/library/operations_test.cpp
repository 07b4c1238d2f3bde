// Mutations of valid calls. One that is refused has written nothing, and one that runs stays inside its tensors.
#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <cstring>

#include "abuse/fuzz/library/mutations.hpp"
#include "abuse/fuzz/watched_case.hpp"
#include "support/fixtures.hpp"

namespace gpuprim::test {
namespace {

using testing::AnyOf;

// A second opinion on a tensor, in arithmetic that cannot overflow.
struct Extent {
  explicit Extent(const gpuprim_tensor& tensor) {
    const uint32_t size = gpuprim_dtype_size(tensor.dtype);
    if (tensor.dtype == GPUPRIM_DTYPE_NONE) return;
    malformed = size == 0 || tensor.rank < 0 || tensor.rank > GPUPRIM_MAX_RANK || tensor.flags > GPUPRIM_TENSOR_STRIDED;
    if (malformed) return;
    double last = 0;
    elements = 1;
    for (int axis = 0; axis < tensor.rank; ++axis) {
      malformed |=
          tensor.shape[axis] < 0 || tensor.strides[axis] < 0 || (tensor.flags == 0 && tensor.strides[axis] != 0);
      elements *= static_cast<double>(tensor.shape[axis]);
      last += (static_cast<double>(tensor.shape[axis]) - 1) * static_cast<double>(tensor.strides[axis]);
    }
    if (elements == 0) return;
    bytes = (tensor.flags == 0 ? elements : last + 1) * size;
    malformed |= tensor.address % size != 0 || bytes > 0x1p60;
  }

  bool malformed = false;
  double elements = 0;
  double bytes = 0;
};

struct Survey {
  explicit Survey(const Call& call) {
    for (const size_t offset : call.operation->tensors()) {
      const gpuprim_tensor& tensor = tensor_at(call.args, offset);
      const Extent extent(tensor);
      malformed |= extent.malformed;
      strays |= extent.bytes > 0 && static_cast<double>(tensor.address) + extent.bytes > std::ssize(call.image);
      most_elements = std::max(most_elements, extent.elements);
    }
  }

  bool malformed = false;
  bool strays = false;  // Out of the image, which the pointer checks cannot tell from the memory around it.
  double most_elements = 0;
};

// Makes AddressSanitizer report any access to the image outside the call's tensors.
class Fence {
 public:
  Fence(const Call& call, uint64_t address) : image_(reinterpret_cast<char*>(address)), bytes_(call.image.size()) {
    ASAN_POISON_MEMORY_REGION(image_, bytes_);
    for (const size_t offset : call.operation->tensors()) {
      const gpuprim_tensor& tensor = tensor_at(call.args, offset);
      const auto bytes = static_cast<size_t>(Extent(tensor).bytes);
      if (bytes != 0) ASAN_UNPOISON_MEMORY_REGION(image_ + tensor.address, bytes);
    }
  }
  ~Fence() { ASAN_UNPOISON_MEMORY_REGION(image_, bytes_); }
  Fence(const Fence&) = delete;
  Fence& operator=(const Fence&) = delete;

 private:
  [[maybe_unused]] char* image_;
  [[maybe_unused]] size_t bytes_;
};

void restore_outputs(const Call& call, Bytes& result) {
  for (const size_t offset : call.operation->outputs) {
    const gpuprim_tensor& output = tensor_at(call.args, offset);
    const auto elements = static_cast<int64_t>(Extent(output).elements);
    const uint32_t bytes = gpuprim_dtype_size(output.dtype);
    for (int64_t element = 0; element < elements; ++element) {
      int64_t position = output.flags == 0 ? element : 0;
      int64_t rest = element;
      for (int axis = 0; axis < output.rank; rest /= output.shape[axis++]) {
        position += rest % output.shape[axis] * output.strides[axis];
      }
      const size_t at = output.address + (position * bytes);
      std::memcpy(&result[at], &call.image[at], bytes);
    }
  }
}

class MutatedCalls : public QueueTest, public testing::WithParamInterface<std::tuple<int, Operation>> {
 protected:
  void SetUp() override {
    open(std::get<int>(GetParam()));
    if (!IsSkipped() && !HasFatalFailure()) memory_.emplace(queue(), 1 << 20);
  }

  // A call that would leave the image or take too long is checked and planned in a capture, and never run.
  void attempt(const Call& mutant, const Args& args) {
    const Survey survey(mutant);
    if (!queue().on_host() && survey.most_elements > 0x1p33) return;  // Its slabs would be launched one by one.
    const bool runs = !survey.malformed && !survey.strays && survey.most_elements <= 1 << 12;
    memory_->write(mutant.image);
    Outcome outcome{};
    const auto make_call = [&] { outcome = call(mutant.operation->run, queue(), args.data()); };
    if (runs && queue().on_host()) {
      const Fence fence(mutant, memory_->address());
      make_call();
    } else if (runs) {
      make_call();
    } else {
      queue().capture(make_call);
    }
    const Outcome finish = call(gpuprim_queue_synchronize, queue());
    Bytes result = memory_->read<uint8_t>(0, mutant.image.size());

    if (outcome.status == GPUPRIM_OK) {
      ASSERT_FALSE(survey.malformed);
      ASSERT_TRUE(finish.status == GPUPRIM_OK || finish.status >= GPUPRIM_FAULT_INDEX_OUT_OF_RANGE) << finish;
      if (runs) restore_outputs(mutant, result);
      ran_ += runs ? 1 : 0;
    } else {
      ASSERT_THAT(outcome, AnyOf(IsRefusedWith(" "), FailsWith(GPUPRIM_ERROR_UNSUPPORTED, " ")));
      ASSERT_THAT(finish, Succeeds());
      ++refused_;
    }
    ASSERT_TRUE(result == mutant.image) << "it wrote where it should not, and returned " << outcome;
  }

  uint64_t address() const { return memory_->address(); }

  int ran_ = 0;
  int refused_ = 0;

 private:
  std::optional<Buffer> memory_;
};

INSTANTIATE_TEST_SUITE_P(, MutatedCalls,
                         testing::Combine(testing::Values(GPUPRIM_DEVICE_HOST, 0),
                                          testing::ValuesIn(operations().begin(), operations().end())),
                         [](const auto& test) {
                           return back_end_name({std::get<0>(test.param), 0}) + "_" + std::get<1>(test.param).name;
                         });

TEST_P(MutatedCalls, AreRefusedOrStayInsideTheirTensors) {
  const int cases = fuzz_cases(queue().on_host() ? 3000 : 500);
  for (int seed = 0; seed < cases; ++seed) {
    Dice dice(seed);
    Call mutant = Call::draw(std::get<Operation>(GetParam()), dice, dice.pick({16, 64, 256}));
    for (int changes = dice.pick({1, 1, 2, 3}); changes > 0; --changes) mutate(dice, mutant);
    const WatchedCase watched(
        [&] { return "seed " + std::to_string(seed) + ", " + describe(*mutant.operation, mutant.args); });
    mutate_struct_size(dice, mutant.args);
    ASSERT_NO_FATAL_FAILURE(attempt(mutant, as_stated(mutant.args_at(address())))) << watched.description();
  }
  EXPECT_GT(ran_, cases / 5);
  EXPECT_GT(refused_, cases / 10);
}

}  // namespace
}  // namespace gpuprim::test
