// Every entry point that is not an operation, with mutated arguments and in any order.
#include <dlpack/dlpack.h>

#include <algorithm>
#include <cstring>

#include "abuse/fuzz/library/mutations.hpp"
#include "abuse/fuzz/watched_case.hpp"
#include "support/fixtures.hpp"

namespace gpuprim::test {
namespace {

// Runs `attempt` once for each seed. It must both succeed and fail now and then.
void for_each_seed(int short_run, const std::function<bool(Dice&)>& attempt) {
  int succeeded = 0;
  for (int seed = 0; seed < fuzz_cases(short_run); ++seed) {
    Dice dice(seed);
    const WatchedCase watched([&] { return "seed " + std::to_string(seed); });
    succeeded += attempt(dice) ? 1 : 0;
    ASSERT_FALSE(testing::Test::HasFailure()) << watched.description();
  }
  EXPECT_GT(succeeded, 0);
  EXPECT_LT(succeeded, fuzz_cases(short_run));
}

bool succeeded(const Outcome& outcome) {
  EXPECT_NE(outcome.status, GPUPRIM_ERROR_INTERNAL) << outcome;
  EXPECT_EQ(outcome.status == GPUPRIM_OK, outcome.message.empty()) << outcome;
  return outcome.status == GPUPRIM_OK;
}

template <class Struct>
class Mutant {
 public:
  Mutant(Dice& dice, Struct valid) : words_(sizeof(Struct) / sizeof(uint64_t)) {
    valid.struct_size = sizeof(Struct);
    std::memcpy(words_.data(), &valid, sizeof(Struct));
    mutate_word(dice, words_[dice.one_in(4) ? 0 : dice.between(0, std::ssize(words_) - 1)]);
    mutate_struct_size(dice, words_);
    words_ = as_stated(words_);
  }

  Struct* get() { return reinterpret_cast<Struct*>(words_.data()); }
  const Args& words() const { return words_; }

 private:
  Args words_;
};

TEST(MutatedStructs, CreateAQueueOrLeaveTheHandleAlone) {
  for_each_seed(500, [](Dice& dice) {
    Mutant args(dice, gpuprim_queue_args{.device = GPUPRIM_DEVICE_HOST});
    // Nothing can check a stream's handle.
    if (args.words().size() > 1 && args.get()->stream != 0 && (args.get()->flags & GPUPRIM_QUEUE_BORROW_STREAM) != 0) {
      args.get()->stream = 0;
    }
    gpuprim_queue* queue = nullptr;
    const bool created = succeeded(call(gpuprim_queue_create, args.get(), &queue));
    EXPECT_EQ(queue != nullptr, created);
    EXPECT_THAT(call(gpuprim_queue_destroy, queue), Succeeds());
    return created;
  });
}

template <class Info, class Index>
void fuzz_info(gpuprim_status (*get_info)(Index, Info*, gpuprim_error*), Index valid) {
  for_each_seed(500, [&](Dice& dice) {
    Mutant info(dice, Info{});
    const Args before = info.words();
    const bool filled = succeeded(call(get_info, dice.one_in(2) ? valid : mutated(dice, valid), info.get()));
    EXPECT_TRUE(filled ? static_cast<uint32_t>(info.words()[0] ^ before[0]) == 0 : info.words() == before);
    return filled;
  });
}

TEST(MutatedStructs, ReceiveDeviceInfoOrNothing) { fuzz_info(gpuprim_device_get_info, GPUPRIM_DEVICE_HOST); }
TEST(MutatedStructs, ReceiveOptionInfoOrNothing) { fuzz_info(gpuprim_option_get_info, 0U); }

TEST(MutatedStructs, GiveAViewOfADlpackTensorOrNothing) {
  for_each_seed(2000, [](Dice& dice) {
    const auto maybe = [&](int64_t value) { return dice.one_in(10) ? mutated(dice, value) : value; };
    DLTensor source{.data = reinterpret_cast<void*>(maybe(4096)),
                    .device = {static_cast<DLDeviceType>(dice.one_in(10) ? dice.between(0, 17) : 1)},
                    .ndim = static_cast<int32_t>(maybe(dice.between(0, GPUPRIM_MAX_RANK))),
                    .dtype = {static_cast<uint8_t>(maybe(kDLFloat)), static_cast<uint8_t>(maybe(32)),
                              static_cast<uint16_t>(maybe(1))},
                    .byte_offset = static_cast<uint64_t>(maybe(0))};
    std::vector<int64_t> shape(std::clamp(source.ndim, 0, 16));
    std::vector<int64_t> strides(shape.size());
    std::ranges::generate(shape, [&] { return maybe(dice.between(0, 4)); });
    std::ranges::generate(strides, [&] { return maybe(dice.between(0, 9)); });
    source.shape = dice.one_in(30) ? nullptr : shape.data();
    source.strides = dice.one_in(3) ? nullptr : strides.data();
    gpuprim_tensor view{};
    const bool filled = succeeded(call(gpuprim_tensor_from_dlpack, &source, &view));
    EXPECT_EQ(view.dtype != GPUPRIM_DTYPE_NONE, filled);
    EXPECT_TRUE(!filled || std::ranges::equal(shape, std::span(view.shape, view.rank)));
    return filled;
  });
}

class MutatedBarriers : public BackEndTest {};
GPUPRIM_ON_BOTH_BACK_ENDS(MutatedBarriers);

TEST_P(MutatedBarriers, AreCreatedOrRefusedAndLaunchNothingWithoutAFunction) {
  for (int seed = 0; seed < fuzz_cases(200); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    gpuprim_barrier* barrier = nullptr;
    const bool created = succeeded(
        call(gpuprim_barrier_create, queue(), Mutant(dice, gpuprim_barrier_args{.blocks = 8}).get(), &barrier));
    uint64_t handle = 0;
    EXPECT_EQ(succeeded(call(gpuprim_barrier_get_handle, barrier, &handle)), created);
    EXPECT_EQ(succeeded(call(gpuprim_barrier_reset, queue(), barrier)), created);
    EXPECT_THAT(call(gpuprim_barrier_destroy, queue(), barrier), Succeeds());

    Mutant launch(dice, gpuprim_barrier_launch_args{.grid = {2}, .block = {32}});
    if (launch.words().size() > 1) launch.get()->function = 0;  // Nothing can check a function's handle.
    int32_t blocks = 0;
    EXPECT_FALSE(succeeded(call(gpuprim_barrier_max_blocks, queue(), launch.get(), &blocks)));
    EXPECT_FALSE(succeeded(call(gpuprim_barrier_launch, queue(), launch.get(), &handle, sizeof(handle))));
  }
}

// Two host queues and their objects, any of which may be missing.
class Session {
 public:
  explicit Session(Dice& dice) : dice_(dice) {}
  ~Session() {
    for (gpuprim_event* event : events_) gpuprim_event_destroy(event);
    for (gpuprim_graph* graph : graphs_) gpuprim_graph_destroy(graph);
    for (gpuprim_queue* queue : queues_) EXPECT_THAT(call(gpuprim_queue_destroy, queue), Succeeds());
    for (const uint64_t block : blocks_)
      EXPECT_THAT(call(gpuprim_free, TestQueue(GPUPRIM_DEVICE_HOST), block), Succeeds());
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  bool step() {
    gpuprim_queue*& queue = dice_.pick(queues_);
    if (queue == nullptr ? dice_.one_in(2) : dice_.one_in(30)) {
      const gpuprim_queue_args args{.struct_size = sizeof(args), .device = GPUPRIM_DEVICE_HOST};
      must(gpuprim_queue_destroy, queue);
      must(gpuprim_queue_create, &args, &queue);
    }
    const Bytes before = memory_;
    const auto kind = dice_.pick({&Session::use_memory, &Session::use_event, &Session::use_graph, &Session::tune});
    const bool done = succeeded((this->*kind)(queue));
    EXPECT_TRUE(done || memory_ == before);
    return done;
  }

 private:
  template <class T>
  T* or_null(T* pointer) {
    return dice_.one_in(10) ? nullptr : pointer;
  }

  // With bytes(), inside memory_ or in no memory at all.
  uint64_t address() {
    const auto inside = reinterpret_cast<uint64_t>(&memory_[dice_.between(0, 63)]);
    return dice_.one_in(5) ? dice_.pick<uint64_t>({0, 8, UINT64_MAX, uint64_t{1} << 63}) : inside;
  }
  uint64_t bytes() { return dice_.one_in(5) ? UINT64_MAX >> dice_.between(0, 6) : dice_.between(0, 64); }

  Outcome use_memory(gpuprim_queue* queue) {
    uint64_t& block = dice_.pick(blocks_);
    uint64_t unused = 0;
    Bytes ordinary(dice_.between(0, 64));
    switch (dice_.between(0, 5)) {
      case 0:
        return call(gpuprim_copy, queue, address(), address(), bytes());
      case 1:
        return call(gpuprim_fill, queue, address(), dice_.bits(), bytes());
      case 2:
        return call(gpuprim_upload, queue, address(), or_null(ordinary.data()), ordinary.size());
      case 3:
        return call(gpuprim_download, queue, or_null(ordinary.data()), address(), ordinary.size());
      case 4:
        return call(gpuprim_memory_info, queue, or_null(&unused), or_null(&unused));
      default:
        if (block == 0)
          return call(gpuprim_allocate, queue, dice_.between(-1, 2), dice_.between(0, 64), or_null(&block));
        if (dice_.one_in(3)) return call(gpuprim_free, queue, address());
        Outcome freed = call(gpuprim_free, queue, block);
        if (freed.status == GPUPRIM_OK) block = 0;
        return freed;
    }
  }

  Outcome use_event(gpuprim_queue* queue) {
    gpuprim_event*& event = dice_.pick(events_);
    double microseconds = 0;
    switch (dice_.between(0, 4)) {
      case 0:
        return call(gpuprim_event_record, queue, event);
      case 1:
        return call(gpuprim_queue_wait_event, queue, event);
      case 2:
        return call(gpuprim_event_synchronize, event);
      case 3:
        return call(gpuprim_event_elapsed, event, dice_.pick(events_), or_null(&microseconds));
      default:
        gpuprim_event_destroy(std::exchange(event, nullptr));
        return call(gpuprim_event_create, queue, or_null(&event));
    }
  }

  Outcome use_graph(gpuprim_queue* queue) {
    gpuprim_graph*& graph = dice_.pick(graphs_);
    switch (dice_.between(0, 3)) {
      case 0:
        return call(gpuprim_capture_begin, queue);
      case 1:
        return call(gpuprim_graph_launch, queue, graph);
      case 2:
        return call(gpuprim_queue_synchronize, queue);
      default:
        gpuprim_graph_destroy(std::exchange(graph, nullptr));
        return call(gpuprim_capture_end, queue, or_null(&graph));
    }
  }

  Outcome tune(gpuprim_queue* queue) {
    std::vector<char> plan(dice_.between(0, 3));
    uint64_t stream = 0;
    if (dice_.one_in(4)) return call(gpuprim_queue_get_plan, queue, or_null(plan.data()), plan.size());
    if (dice_.one_in(4)) return call(gpuprim_queue_get_stream, queue, or_null(&stream));
    auto option = sized<gpuprim_option_info>();
    must(gpuprim_option_get_info, dice_.between(0, gpuprim_option_count() - 1), &option);
    const std::string value = dice_.pick<std::string>(
        {"auto", "true", "", option.values, std::to_string(mutated(dice_, 4)), std::string(2000, '9')});
    return call(gpuprim_queue_set_option, queue, or_null(dice_.one_in(5) ? value.c_str() : option.name),
                or_null(value.c_str()));
  }

  Dice& dice_;
  Bytes memory_ = Bytes(128);
  std::array<gpuprim_queue*, 2> queues_{};
  std::array<gpuprim_event*, 2> events_{};
  std::array<gpuprim_graph*, 2> graphs_{};
  std::array<uint64_t, 2> blocks_{};
};

TEST(RandomSessions, FailCleanlyAndLeakNothing) {
  for_each_seed(100, [](Dice& dice) {
    Session session(dice);
    for (int step = 0; step < 100; ++step) session.step();
    return session.step();
  });
}

TEST(Names, ExistForAnyNumber) {
  for_each_seed(200, [](Dice& dice) {
    const auto number = static_cast<int32_t>(mutated(dice, dice.pick({0, 12, 106})));
    EXPECT_STRNE(gpuprim_status_name(number), "");
    EXPECT_STRNE(gpuprim_dtype_name(number), "");
    return gpuprim_dtype_size(number) != 0;
  });
}

}  // namespace
}  // namespace gpuprim::test
