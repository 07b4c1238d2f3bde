// The route of a program without nvcc: compile with NVRTC, load with the driver, launch through the C ABI.
#include <nvrtc.h>

#include <numeric>
#include <string>
#include <thread>

#include "barrier/harness.hpp"
#include "runtime/driver.hpp"

namespace gpuprim::test {
namespace {

// The example of docs/barrier.md.
constexpr const char* kSource = R"(
#include <gpuprim/grid_barrier.cuh>

// Passes each block's value to its neighbour `steps` times, then divides it by the sum of them all.
extern "C" __global__ void rotate(gpuprim::BarrierHandle handle, float* values, int steps) {
  gpuprim::GridBarrier barrier(handle);
  float value = values[blockIdx.x];
  for (int step = 0; step < steps; ++step) {
    if (!barrier.sync()) return;  // Everyone has read.
    if (threadIdx.x == 0) values[(blockIdx.x + 1) % gridDim.x] = value;
    if (!barrier.sync()) return;  // Everyone has written.
    value = values[blockIdx.x];
  }
  float sum = value;
  if (!barrier.all_reduce<gpuprim::GridOp::kSum>(sum)) return;
  if (threadIdx.x == 0) values[blockIdx.x] = value / sum;
}
)";

// A cubin for an sm_ architecture, PTX for a compute_ one. Any warning fails the test.
std::string compile(const std::string& architecture) {
  nvrtcProgram program = nullptr;
  EXPECT_EQ(nvrtcCreateProgram(&program, kSource, "rotate.cu", 0, nullptr, nullptr), NVRTC_SUCCESS);
  const std::string include = "-I" + (program_folder().parent_path() / "include").string();
  const std::string target = "-arch=" + architecture;
  const char* options[] = {include.c_str(), target.c_str()};
  EXPECT_EQ(nvrtcCompileProgram(program, 2, options), NVRTC_SUCCESS);
  const auto fetch = [&](auto get_size, auto get) {
    size_t size = 0;
    get_size(program, &size);
    std::string bytes(size, '\0');
    get(program, bytes.data());
    return bytes;
  };
  EXPECT_STREQ(fetch(nvrtcGetProgramLogSize, nvrtcGetProgramLog).c_str(), "");
  const std::string image =
      architecture.starts_with("sm_") ? fetch(nvrtcGetCUBINSize, nvrtcGetCUBIN) : fetch(nvrtcGetPTXSize, nvrtcGetPTX);
  nvrtcDestroyProgram(&program);
  return image;
}

TEST(NvrtcCompile, NeedsOnlyOurHeadersAndKeepsTheFences) {
  using testing::HasSubstr;
  EXPECT_THAT(compile("compute_90"), testing::AllOf(HasSubstr("fence.release.gpu"), HasSubstr("fence.acquire.gpu")));
  EXPECT_THAT(compile("compute_80"), testing::AllOf(HasSubstr("fence.acq_rel.gpu"), HasSubstr("ld.acquire.gpu")));
}

class Nvrtc : public GpuTest {
 protected:
  void expect_rotation(const std::string& architecture) const {
    constexpr unsigned kBlocks = 50;
    constexpr int kSteps = 123;
    const std::string image = compile(architecture);
    CUlibrary library = nullptr;
    CUkernel kernel = nullptr;
    std::vector<float> values(kBlocks);
    std::iota(values.begin(), values.end(), 1.0F);
    const Buffer buffer(queue(), values);
    const TestBarrier barrier(queue(), kBlocks);
    // A new thread has no current context, like a goroutine's.
    std::thread([&] {
      ASSERT_EQ(GPUPRIM_DRIVER(cuLibraryLoadData)(&library, image.data(), nullptr, nullptr, 0, nullptr, nullptr, 0), 0);
      ASSERT_EQ(GPUPRIM_DRIVER(cuLibraryGetKernel)(&kernel, library, "rotate"), 0);
      auto args = launch_args(reinterpret_cast<uint64_t>(kernel), {kBlocks}, {64});
      args.flags = GPUPRIM_BARRIER_CUKERNEL;
      const struct {
        uint64_t handle;
        uint64_t values;
        int32_t steps;
      } parameters{barrier.handle(), buffer.address(), kSteps};
      EXPECT_THAT(launch(queue(), args, parameters), Succeeds());
    }).join();
    const std::vector<float> got = buffer.read<float>();
    for (unsigned block = 0; block < kBlocks; ++block) EXPECT_EQ(got[(block + kSteps) % kBlocks], values[block] / 1275);
    EXPECT_EQ(GPUPRIM_DRIVER(cuLibraryUnload)(library), 0);
  }
};

TEST_F(Nvrtc, RunsAKernelCompiledForThisCard) {
  auto info = sized<gpuprim_device_info>();
  must(gpuprim_device_get_info, 0, &info);
  expect_rotation("sm_" + std::to_string(info.compute_capability));
}

TEST_F(Nvrtc, RunsTheCodeOfOlderCards) { expect_rotation("compute_80"); }

}  // namespace
}  // namespace gpuprim::test
