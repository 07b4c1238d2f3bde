#include "support/queue.hpp"

#include <array>

#include "support/outcome.hpp"

namespace gpuprim::test {

TestQueue::TestQueue(int device, uint32_t flags, void* stream) : device_(device) {
  auto args = sized<gpuprim_queue_args>();
  args.flags = flags;
  args.stream = reinterpret_cast<uint64_t>(stream);
  args.device = device;
  must(gpuprim_queue_create, &args, &queue_);
}

TestQueue::~TestQueue() { EXPECT_THAT(call(gpuprim_queue_destroy, queue_), Succeeds()); }

void* TestQueue::stream() const {
  uint64_t stream = 0;
  must(gpuprim_queue_get_stream, queue_, &stream);
  return reinterpret_cast<void*>(stream);
}

void TestQueue::set_option(const std::string& name, const std::string& value) const {
  must(gpuprim_queue_set_option, queue_, name.c_str(), value.c_str());
}

std::string TestQueue::plan() const {
  std::array<char, GPUPRIM_PLAN_CAPACITY> text{};
  must(gpuprim_queue_get_plan, queue_, text.data(), text.size());
  return text.data();
}

void TestQueue::synchronize() const { must(gpuprim_queue_synchronize, queue_); }

TestGraph TestQueue::capture(const std::function<void()>& calls) const {
  must(gpuprim_capture_begin, queue_);
  calls();
  gpuprim_graph* graph = nullptr;
  must(gpuprim_capture_end, queue_, &graph);
  return {graph, gpuprim_graph_destroy};
}

}  // namespace gpuprim::test
