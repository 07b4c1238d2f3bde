// What a benchmark implements. docs/benchmarking.md walks through adding one.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kit/axis.hpp"
#include "kit/device.hpp"
#include "kit/point.hpp"

namespace gpuprim::cli {

// What one call takes, known before anything is allocated. Doubles, so that absurd sizes cannot overflow.
struct Cost {
  double bytes = 0;       // That any implementation must read and write.
  double idle_bytes = 0;  // Allocated besides, such as the rest of a table.
  double flops = 0;
  double units = 1;  // Times are reported per unit: per round, for a call that runs many rounds.
};

// Whose output is being checked. A peer may promise less accuracy than the library does.
enum class Author : uint8_t { kLibrary, kPeer };

// One set of inputs and outputs for a point. The runner makes several, so that calls rotate through more memory than
// L2 holds. The constructor takes (Device&, const Point&, uint64_t seed), allocates from the device and fills the
// inputs; it throws a Failure with GPUPRIM_ERROR_UNSUPPORTED for axes that make no sense together.
class Workload {
 public:
  Workload() = default;
  Workload(const Workload&) = delete;
  Workload(Workload&&) = delete;
  Workload& operator=(const Workload&) = delete;
  Workload& operator=(Workload&&) = delete;
  virtual ~Workload() = default;

  // Queues one call. It is captured into graphs and replayed, so it must neither allocate nor wait.
  virtual void run() = 0;

  // The args struct of that call, which is all that a peer gets to see of the workload.
  [[nodiscard]] virtual const void* args() const = 0;

  // Queues overwriting every output with something that `verify` rejects.
  virtual void poison() = 0;

  // What is wrong with the outputs, if anything. The call has run at least once since `poison`, and has finished.
  virtual std::optional<std::string> verify(Author author) = 0;
};

struct Benchmark {
  std::string name;
  std::string description;
  std::vector<Axis> axes;
  Cost (*cost)(const Point&) = nullptr;
  std::unique_ptr<Workload> (*prepare)(Device&, const Point&, uint64_t seed) = nullptr;
};

template <class SomeWorkload>
std::unique_ptr<Workload> make_workload(Device& device, const Point& point, uint64_t seed) {
  return std::make_unique<SomeWorkload>(device, point, seed);
}

// At namespace scope: `const bool kRegistered = register_benchmark(describe_it);`. The function runs after start-up.
bool register_benchmark(Benchmark (*describe)()) noexcept;

// Every registered benchmark by name, with the library's tuning options as further axes.
const std::vector<Benchmark>& benchmarks();

}  // namespace gpuprim::cli
