// A benchmark that copies bytes, and goes wrong in whichever way its axes ask for.
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "kit/benchmark.hpp"
#include "kit/loops.cuh"
#include "kit/peer.hpp"
#include "kit/random.cuh"

namespace gpuprim::cli {
namespace {

struct CopyArgs {
  void copy(int64_t count) const { call(gpuprim_copy, queue, destination, source, count); }

  gpuprim_queue* queue;
  uint64_t destination;
  uint64_t source;
  int64_t bytes;
};

// Never 0xFF, the poison.
__host__ __device__ uint8_t byte_at(Random random, int64_t index) { return random.below(index, 255); }

void fill(const Device& device, uint8_t* bytes, int64_t count, Random random) {
  for_each_index(device, count, [=] __host__ __device__(int64_t index) { bytes[index] = byte_at(random, index); });
}

std::optional<int64_t> first_mistake(Device& device, const uint8_t* bytes, int64_t count, Random random) {
  return find_first(device, count, [=] __host__ __device__(int64_t i) { return bytes[i] != byte_at(random, i); });
}

__global__ void trap_kernel() { __trap(); }

class StandIn final : public Workload {
 public:
  StandIn(Device& device, const Point& point, uint64_t seed)
      : device_(&device), act_(point.choice("act")), seed_(seed), args_{device.queue(), 0, 0, point.integer("n")} {
    args_.source = to_address(device.allocate<uint8_t>(args_.bytes));
    args_.destination = to_address(device.allocate<uint8_t>(args_.bytes));
    fill(device, to_pointer<uint8_t>(args_.source), args_.bytes, Random(seed));
  }

  void run() override {
    ++calls_;
    if (act_ == "refuse") throw Failure(GPUPRIM_ERROR_UNSUPPORTED, "refused, with seed " + std::to_string(seed_));
    if (act_ == "fail" || (act_ == "fail_in_capture" && calls_ > 2)) throw Failure(GPUPRIM_ERROR_CUDA, "it failed");
    if (act_ == "crash") std::raise(SIGKILL);
    if (act_ == "trap" && !device_->is_host()) trap_kernel<<<1, 1, 0, device_->stream()>>>();
    while (act_ == "hang") pause();
    // An output that was right once must not pass for the output of the timed calls.
    const bool short_by_one = act_ == "wrong" || (act_ == "right_once" && calls_ > 1);
    args_.copy(args_.bytes - (short_by_one ? 1 : 0));
  }

  [[nodiscard]] const void* args() const override { return &args_; }

  void poison() override { call(gpuprim_fill, args_.queue, args_.destination, uint8_t{0xFF}, args_.bytes); }

  std::optional<std::string> verify(Author /*author*/) override {
    const auto index = first_mistake(*device_, to_pointer<uint8_t>(args_.destination), args_.bytes, Random(seed_));
    return index ? std::optional("byte " + std::to_string(*index) + " differs") : std::nullopt;
  }

 private:
  Device* device_;
  std::string act_;
  uint64_t seed_;
  CopyArgs args_;
  int calls_ = 0;
};

// It copies four times over, so that it is the slower by far. When wrong, it does next to nothing.
PeerCall prepare_peer(const PeerContext& context) {
  if (context.point->is("peer", "none")) return {};
  if (context.point->is("peer", "refuse")) throw Failure(GPUPRIM_ERROR_UNSUPPORTED, "the peer refused");
  return [wrong = context.point->is("peer", "wrong")](const void* opaque) {
    const auto& args = *static_cast<const CopyArgs*>(opaque);
    for (int i = 0; i < 4; ++i) args.copy(wrong ? 1 : args.bytes);
  };
}

Benchmark describe_stand_in() {
  return {
      .name = "copy",
      .description = "Copies bytes",
      .axes = {integer_axis("n", "Bytes", 4096, 2),
               choice_axis(
                   "act", "What a call does",
                   {"right", "wrong", "right_once", "refuse", "fail", "fail_in_capture", "crash", "hang", "trap"}),
               choice_axis("peer", "What the peer does", {"right", "wrong", "refuse", "none"}),
               shape_axis("some_shape", "Not used", {2, 3})},
      .cost = [](const Point& point) { return Cost{.bytes = 2 * static_cast<double>(point.integer("n"))}; },
      .prepare = make_workload<StandIn>,
  };
}

const bool kRegistered = register_benchmark(describe_stand_in) &&
                         register_peer({.benchmark = "copy", .name = "four copies", .prepare = prepare_peer});

}  // namespace
}  // namespace gpuprim::cli
