// Cases that need a process of their own: loading, missing drivers, first calls, forks and exits.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "runtime/own_cuda.hpp"
#include "runtime/workload.hpp"

namespace gpuprim::test {
namespace {

using testing::FieldsAre;
using testing::HasSubstr;

struct Ending {
  int status;
  std::string output;  // With the standard error.
};

std::ostream& operator<<(std::ostream& out, const Ending& ending) {
  return out << "status " << ending.status << ", output:\n" << ending.output;
}

std::string quote(const std::filesystem::path& path) { return "'" + path.string() + "'"; }
std::filesystem::path library_folder() { return program_folder().parent_path() / "lib"; }
std::string library() { return quote(library_folder() / "libgpuprim.so.0"); }

// `settings` are shell assignments.
Ending run(const std::string& settings, const std::string& program, const std::string& arguments) {
  FILE* pipe = popen((settings + " " + quote(program_folder() / program) + " " + arguments + " 2>&1").c_str(), "r");
  if (pipe == nullptr) throw std::runtime_error("cannot start " + program);
  std::string output;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) output += static_cast<char>(c);
  const int status = pclose(pipe);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, output};
}

// Starts the current test again, alone, and runs `body` there before anything has touched CUDA.
void in_new_process(bool needs_gpu, const std::function<void()>& body, const std::string& settings = "") {
  if (std::getenv("GPUPRIM_TEST_ALONE") != nullptr) return body();
  if (needs_gpu) {
    GPUPRIM_NEED_GPU();
    if (small_run()) GTEST_SKIP() << "compute-sanitizer starts CUDA in every process";
  }
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  const std::string filter =
      std::string("--gtest_color=no --gtest_filter=") + test.test_suite_name() + "." + test.name();
  const Ending ending =
      run("env -u GTEST_TOTAL_SHARDS -u GTEST_SHARD_INDEX GPUPRIM_TEST_ALONE=1 " + settings, "test_runtime", filter);
  EXPECT_THAT(ending, FieldsAre(0, HasSubstr("[  PASSED  ] 1 test")));
}

void in_forked_child(const std::function<void()>& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    EXPECT_NO_THROW(body());
    std::fflush(nullptr);
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

Outcome open_gpu() {
  gpuprim_queue* queue = nullptr;
  return call(gpuprim_queue_create, nullptr, &queue);
}

void expect_working_queue(int device) {
  const TestQueue queue(device);
  EXPECT_TRUE(Workload(queue).works(queue));
}

class Loading : public BackEndTest {};
GPUPRIM_ON_BOTH_BACK_ENDS(Loading);

TEST_P(Loading, TheExampleMultiplies) {
  EXPECT_THAT(run("", "example_dlopen", library() + (queue().on_host() ? " host" : "")),
              FieldsAre(0, "58 64\n139 154\n"));
}

TEST_P(Loading, AHundredTimesLeaksNothing) {
  if (small_run()) GTEST_SKIP() << "slow under compute-sanitizer";
  EXPECT_THAT(run("", "reload_library", library() + " " + std::to_string(GetParam())), FieldsAre(0, ""));
}

TEST(Driver, WhenMissingOnlyTheCallerPrints) {
  // An empty file hides a real driver from the loader.
  const std::filesystem::path folder = testing::TempDir() + "gpuprim-no-driver-" + std::to_string(getpid());
  std::filesystem::create_directory(folder);
  std::ofstream(folder / "libcuda.so.1").close();
  const std::string hidden = "LD_LIBRARY_PATH=" + quote(folder);
  EXPECT_THAT(run(hidden, "example_dlopen", library()),
              FieldsAre(1, testing::MatchesRegex("there is no NVIDIA driver[^\n]*GPUPRIM_DEVICE_HOST\n")));
  EXPECT_EQ(run(hidden, "example_dlopen", library() + " host").status, 0);
  std::filesystem::remove_all(folder);
}

void expect_from_fake_driver(const std::string& settings, gpuprim_status status, const char* message) {
  const auto body = [&] {
    EXPECT_GT(gpuprim_version(), 0U);
    int32_t count = -1;
    EXPECT_THAT(call(gpuprim_device_count, &count), FailsWith(status, message));
    EXPECT_EQ(count, -1);
    EXPECT_THAT(open_gpu(), FailsWith(status, message));
    expect_working_queue(GPUPRIM_DEVICE_HOST);
  };
  in_new_process(false, body, "LD_LIBRARY_PATH=" + quote(library_folder() / "fake-driver") + " " + settings);
}

TEST(Driver, TheToolkitsStubCountsAsNone) {
  expect_from_fake_driver("FAKE_VERSION_RESULT=34", GPUPRIM_ERROR_NO_DRIVER, "stub");
}

TEST(Driver, TooOld) { expect_from_fake_driver("FAKE_VERSION=12040", GPUPRIM_ERROR_DRIVER_TOO_OLD, "CUDA 12.4"); }

TEST(Driver, WithoutAGpu) {
  expect_from_fake_driver("FAKE_VERSION=99000 FAKE_INIT_RESULT=100", GPUPRIM_ERROR_NO_DEVICE, "sees no GPU");
}

TEST(Driver, FailingForAReasonOfItsOwn) {
  expect_from_fake_driver("FAKE_VERSION=99000 FAKE_INIT_RESULT=803", GPUPRIM_ERROR_CUDA, "the fake driver's reason");
}

TEST(Driver, WithItsGpusHidden) {
  in_new_process(
      true, [] { EXPECT_THAT(open_gpu(), FailsWith(GPUPRIM_ERROR_NO_DEVICE, "CUDA_VISIBLE_DEVICES")); },
      "CUDA_VISIBLE_DEVICES=");
}

TEST(Fork, WorksBeforeTheFirstGpuQueueAndIsNamedAfterIt) {
  in_new_process(true, [] {
    expect_working_queue(GPUPRIM_DEVICE_HOST);
    in_forked_child([] { expect_working_queue(0); });

    const TestQueue queue(0);
    const Workload work(queue);
    TestGraph graph = queue.capture([] {});
    in_forked_child([&] {
      EXPECT_THAT(work.run(queue), FailsWith(GPUPRIM_ERROR_FORKED, "fork"));
      EXPECT_THAT(open_gpu(), FailsWith(GPUPRIM_ERROR_FORKED, "fork"));
      graph.reset();
      EXPECT_THAT(call(gpuprim_queue_destroy, queue), Succeeds());
      expect_working_queue(GPUPRIM_DEVICE_HOST);
    });
    EXPECT_TRUE(work.works(queue));
  });
}

TEST(Fork, IsNamedWhenOnlyTheHostProgramHadUsedCuda) {
  in_new_process(true, [] {
    int count = 0;
    must(cudaGetDeviceCount(&count));
    in_forked_child([] { EXPECT_THAT(open_gpu(), FailsWith(GPUPRIM_ERROR_FORKED, "fork")); });
  });
}

TEST(Exit, WithALiveQueueGraphAndWork) {
  in_new_process(true, [] {
    static const auto& queue = *new TestQueue(0);
    static const auto& work = *new Workload(queue);
    gpuprim_graph* graph = queue.capture([] { EXPECT_THAT(work.run(queue), Succeeds()); }).release();
    for (int i = 0; i < 100; ++i) must(gpuprim_graph_launch, queue, graph);
  });
}

TEST(Exit, WithAQueueThatAnExitHandlerDestroys) {
  in_new_process(true, [] {
    // Constructed first, so destroyed after the library's CUDA runtime has shut down.
    static std::optional<TestQueue> queue;
    static TestGraph graph(nullptr, gpuprim_graph_destroy);
    queue.emplace(0);
    const Workload work(*queue);
    EXPECT_TRUE(work.works(*queue));
    graph = queue->capture([&] { EXPECT_THAT(work.run(*queue), Succeeds()); });
  });
}

TEST(DeviceReset, ByTheHostProgramSparesLaterQueues) {
  in_new_process(true, [] {
    expect_working_queue(0);
    must(cudaSetDevice(0));
    must(cudaDeviceReset());
    const TestQueue queue(0);
    const Workload work(queue);
    EXPECT_TRUE(work.works(queue));
    EXPECT_THAT(work.run_into_fault(queue), Succeeds());
    EXPECT_THAT(call(gpuprim_queue_synchronize, queue), IsTheFault());
  });
}

TEST(FirstCall, MayBeCapturedInGlobalMode) {
  in_new_process(true, [] {
    const OwnStream stream = new_stream();
    const TestQueue queue(0, GPUPRIM_QUEUE_BORROW_STREAM, stream.get());
    const Workload works[] = {Workload(queue, Operation::kGemm), Workload(queue, Operation::kSum)};
    const Workload direct[] = {Workload(queue, Operation::kGemm), Workload(queue, Operation::kSum)};
    const OwnGraph graph = capture_globally(stream.get(), [&] {
      for (const Workload& work : works) EXPECT_THAT(work.run(queue), Succeeds());
    });
    for (int round = 0; round < 1000; ++round) {
      for (const Workload& work : works) work.prepare(queue, round);
      must(cudaGraphLaunch(graph.get(), stream.get()));
      ASSERT_TRUE(direct[round % 2].works(queue, round + 1)) << "round " << round;
      for (const Workload& work : works) ASSERT_TRUE(work.holds_result(queue, round)) << "round " << round;
    }
  });
}

}  // namespace
}  // namespace gpuprim::test
