// The rules for structs, handles and errors that all calls share, and the calls that need no queue.
#include <array>
#include <cstring>

#include "support/fixtures.hpp"

namespace gpuprim::test {
namespace {

using testing::Each;

// As a later header would declare it.
template <class Known>
struct Grown {
  Known known;
  std::array<uint8_t, 16> tail;
};

Outcome create_and_destroy(const gpuprim_queue_args& args) {
  gpuprim_queue* queue = nullptr;
  Outcome outcome = call(gpuprim_queue_create, &args, &queue);
  EXPECT_EQ(queue != nullptr, outcome.status == GPUPRIM_OK);
  must(gpuprim_queue_destroy, queue);
  return outcome;
}

constexpr gpuprim_queue_args kOnHost{.struct_size = sizeof(gpuprim_queue_args), .device = GPUPRIM_DEVICE_HOST};

TEST(StructSize, MustBePlausible) {
  for (const uint32_t size : {0U, 4U, 20U, 25U, 1U << 20, ~0U}) {
    gpuprim_queue_args args = kOnHost;
    args.struct_size = size;
    EXPECT_THAT(create_and_destroy(args), IsRefusedWith("args.struct_size is " + std::to_string(size)));
  }
}

TEST(StructSize, LongerIsAcceptedOnlyWithAZeroTail) {
  Grown<gpuprim_queue_args> args{kOnHost};
  args.known.struct_size = sizeof(args);
  EXPECT_THAT(create_and_destroy(args.known), Succeeds());
  for (uint8_t& byte : args.tail) {
    byte = 1;
    EXPECT_THAT(create_and_destroy(args.known), FailsWith(GPUPRIM_ERROR_UNSUPPORTED, "newer library"));
    byte = 0;
  }
}

TEST(StructSize, ShorterIsNotReadPastItsEnd) {
  const TestQueue queue(GPUPRIM_DEVICE_HOST);
  const Buffer three(queue, std::vector<uint16_t>{0x4040});
  const Buffer product(queue, sizeof(float));
  gpuprim_gemm_args args;
  std::memset(&args, 0xff, sizeof(args));
  args.struct_size = offsetof(gpuprim_gemm_args, alpha);
  args.flags = 0;
  args.a = args.b = three.view(GPUPRIM_DTYPE_BF16, {1, 1});
  args.c = {};
  args.d = product.view(GPUPRIM_DTYPE_F32, {1, 1});
  ASSERT_THAT(call(gpuprim_gemm, queue, &args), Succeeds());
  EXPECT_EQ(product.read<float>(), std::vector{9.0F});
}

TEST(StructSize, AnOutputIsWrittenExactlyToItsSize) {
  constexpr uint32_t kShort = offsetof(gpuprim_device_info, memory_bytes);
  Grown<gpuprim_device_info> info;
  std::memset(&info, 0xff, sizeof(info));
  info.known.struct_size = kShort;
  ASSERT_THAT(call(gpuprim_device_get_info, GPUPRIM_DEVICE_HOST, &info.known), Succeeds());
  EXPECT_EQ(info.known.struct_size, kShort);
  EXPECT_GE(info.known.toolkit_version, 13000);
  EXPECT_EQ(info.known.memory_bytes, UINT64_MAX);

  info.known.struct_size = sizeof(info);
  ASSERT_THAT(call(gpuprim_device_get_info, GPUPRIM_DEVICE_HOST, &info.known), Succeeds());
  EXPECT_EQ(info.known.struct_size, sizeof(info));
  EXPECT_STREQ(info.known.name, "host back end");
  EXPECT_THAT(info.tail, Each(0));

  info.known.struct_size = 0;
  EXPECT_THAT(call(gpuprim_device_get_info, GPUPRIM_DEVICE_HOST, &info.known), IsRefusedWith("info.struct_size is 0"));
}

TEST(QueueArgs, RefusesWhatWouldBeIgnored) {
  const auto with = [](uint32_t flags, uint64_t stream, uint32_t reserved) {
    return create_and_destroy({kOnHost.struct_size, flags, stream, kOnHost.device, reserved});
  };
  EXPECT_THAT(with(0x40, 0, 0), IsRefusedWith("args.flags has unknown bits 0x40"));
  EXPECT_THAT(with(0, 0x1000, 0), IsRefusedWith("GPUPRIM_QUEUE_BORROW_STREAM is not set"));
  EXPECT_THAT(with(GPUPRIM_QUEUE_BORROW_STREAM, 0, 0), IsRefusedWith("no streams"));
  EXPECT_THAT(with(0, 0, 5), IsRefusedWith("args.reserved is 5"));
}

TEST(QueueArgs, RefusesThePerThreadStream) {
  constexpr uint64_t kPerThread = 2;
  EXPECT_THAT(create_and_destroy({sizeof(gpuprim_queue_args), GPUPRIM_QUEUE_BORROW_STREAM, kPerThread}),
              IsRefusedWith("per-thread default stream"));
}

TEST(QueueArgs, RefusesADeviceThatIsNotThere) {
  GPUPRIM_NEED_GPU();
  int32_t count = 0;
  must(gpuprim_device_count, &count);
  for (const int32_t device : {count, -2}) {
    EXPECT_THAT(create_and_destroy({.struct_size = sizeof(gpuprim_queue_args), .device = device}),
                IsRefusedWith("device is " + std::to_string(device)));
  }
}

TEST(QueueArgs, NullGivesAStreamOnTheFirstGpu) {
  GPUPRIM_NEED_GPU();
  gpuprim_queue* queue = nullptr;
  ASSERT_THAT(call(gpuprim_queue_create, nullptr, &queue), Succeeds());
  uint64_t stream = 0;
  must(gpuprim_queue_get_stream, queue, &stream);
  EXPECT_NE(stream, 0U);
  must(gpuprim_queue_destroy, queue);
}

TEST(NullArguments, AreRefusedByName) {
  const TestQueue queue(GPUPRIM_DEVICE_HOST);
  uint64_t word = 0;
  const std::pair<Outcome, const char*> cases[] = {
      {call(gpuprim_device_count, nullptr), "count"},
      {call(gpuprim_device_get_info, GPUPRIM_DEVICE_HOST, nullptr), "info"},
      {call(gpuprim_queue_create, &kOnHost, nullptr), "queue"},
      {call(gpuprim_queue_synchronize, nullptr), "queue"},
      {call(gpuprim_queue_get_stream, queue, nullptr), "stream"},
      {call(gpuprim_queue_set_option, queue, nullptr, "auto"), "name"},
      {call(gpuprim_queue_set_option, queue, "portable", nullptr), "value"},
      {call(gpuprim_queue_get_plan, queue, nullptr, 8), "text"},
      {call(gpuprim_option_get_info, 0, nullptr), "info"},
      {call(gpuprim_allocate, queue, GPUPRIM_MEMORY_DEVICE, 8, nullptr), "address"},
      {call(gpuprim_memory_info, queue, &word, nullptr), "total_bytes"},
      {call(gpuprim_upload, queue, reinterpret_cast<uint64_t>(&word), nullptr, 8), "source"},
      {call(gpuprim_download, queue, nullptr, reinterpret_cast<uint64_t>(&word), 8), "destination"},
      {call(gpuprim_event_create, queue, nullptr), "event"},
      {call(gpuprim_event_record, queue, nullptr), "event"},
      {call(gpuprim_queue_wait_event, queue, nullptr), "event"},
      {call(gpuprim_event_synchronize, nullptr), "event"},
      {call(gpuprim_event_elapsed, nullptr, nullptr, nullptr), "start"},
      {call(gpuprim_capture_end, queue, nullptr), "graph"},
      {call(gpuprim_graph_launch, queue, nullptr), "graph"},
      {call(gpuprim_gemm, queue, nullptr), "args"},
  };
  for (const auto& [outcome, name] : cases) EXPECT_THAT(outcome, IsRefusedWith(std::string(name) + " is NULL"));
}

TEST(NullArguments, AreIgnoredByDestructors) {
  gpuprim_event_destroy(nullptr);
  gpuprim_graph_destroy(nullptr);
  EXPECT_THAT(call(gpuprim_queue_destroy, nullptr), Succeeds());
}

TEST(Errors, AreOptionalAndWrittenOnlyOnFailure) {
  EXPECT_EQ(gpuprim_queue_synchronize(nullptr, nullptr), GPUPRIM_ERROR_INVALID_ARGUMENT);
  const TestQueue queue(GPUPRIM_DEVICE_HOST);
  gpuprim_error error{77, 78, "earlier"};
  EXPECT_EQ(gpuprim_queue_synchronize(queue, &error), GPUPRIM_OK);
  EXPECT_EQ(error.status, 77);
  EXPECT_STREQ(error.message, "earlier");
  EXPECT_EQ(gpuprim_queue_synchronize(nullptr, &error), GPUPRIM_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(error.status, GPUPRIM_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(error.cuda_error, 0);
}

TEST(Errors, ALongMessageIsCutAndTerminated) {
  const TestQueue queue(GPUPRIM_DEVICE_HOST);
  Grown<gpuprim_error> error{};
  gpuprim_queue_set_option(queue, std::string(2000, 'x').c_str(), "auto", &error.known);
  EXPECT_EQ(std::strlen(error.known.message), sizeof(error.known.message) - 1);
  EXPECT_THAT(error.tail, Each(0));
}

TEST(Names, CoverKnownAndUnknownValues) {
  EXPECT_EQ(gpuprim_version(), GPUPRIM_VERSION_MAJOR * 1000000U + GPUPRIM_VERSION_MINOR * 1000 + GPUPRIM_VERSION_PATCH);
  for (int status = GPUPRIM_ERROR_INVALID_ARGUMENT; status <= GPUPRIM_ERROR_INTERNAL; ++status) {
    EXPECT_THAT(gpuprim_status_name(status), testing::StartsWith("GPUPRIM_ERROR_"));
  }
  for (int status = GPUPRIM_FAULT_INDEX_OUT_OF_RANGE; status <= GPUPRIM_FAULT_BARRIER_MISMATCH; ++status) {
    EXPECT_THAT(gpuprim_status_name(status), testing::StartsWith("GPUPRIM_FAULT_"));
  }
  EXPECT_STREQ(gpuprim_status_name(-1), "unknown status");

  std::string dtypes;
  for (int dtype = -1; dtype <= GPUPRIM_DTYPE_F64 + 1; ++dtype) {
    dtypes += gpuprim_dtype_name(dtype) + (":" + std::to_string(gpuprim_dtype_size(dtype))) + " ";
  }
  EXPECT_EQ(dtypes,
            "unknown:0 none:0 u8:1 i8:1 u16:2 i16:2 u32:4 i32:4 u64:8 i64:8 f16:2 bf16:2 f32:4 f64:8 unknown:0 ");
}

}  // namespace
}  // namespace gpuprim::test
