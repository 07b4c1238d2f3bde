// The CUDA back end: a context, a stream, its scratch, and kernel launches.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <type_traits>
#include <unordered_map>

#include "runtime/device.hpp"
#include "runtime/queue.hpp"
#include "runtime/scratch.hpp"

namespace gpuprim {

struct LaunchShape {
  dim3 grid;
  dim3 block;
  size_t shared_bytes = 0;  // Dynamic.
  dim3 cluster{1, 1, 1};
  // Programmatic dependent launch: the kernel must call wait_for_previous_kernel(). Get it from GpuQueue::dependent.
  bool dependent = false;
};

class GpuQueue final : public Queue {
 public:
  static std::unique_ptr<GpuQueue> create(int device, std::optional<cudaStream_t> borrowed, bool check_pointers);

  cudaStream_t stream() const { return stream_; }
  DeviceProperties properties();
  // Whether to use dependent launch, given the plan's wish, the card, whose capture this is and the `pdl` option.
  bool dependent(bool planned);

  // An operation's control words: zero at first, and then as its kernels leave them, which must be ready for the next
  // launch. Any epoch has to live in there, since one counted on the host is frozen by graph capture.
  template <class State>
  State* control_words() {
    return static_cast<State*>(scratch().control(typeid(State), sizeof(State)));
  }
  // Ask once per call, for all that it needs, before its first launch. Aligned to 256 bytes; contents arbitrary.
  void* bulk_scratch(size_t bytes) { return scratch().bulk(bytes); }
  FaultWord fault_word(const FaultSource& source);

  template <class... Parameters>
  void launch(void (*kernel)(Parameters...), const LaunchShape& shape,
              const std::type_identity_t<Parameters>&... arguments) {
    std::array<void*, sizeof...(Parameters)> pointers{const_cast<Parameters*>(&arguments)...};
    launch_erased(reinterpret_cast<const void*>(kernel), shape, pointers.data());
  }

  // How many blocks of this shape (its grid aside) an idle GPU holds at once, in whole clusters.
  template <class... Parameters>
  int resident_blocks(void (*kernel)(Parameters...), const LaunchShape& shape) {
    return resident_blocks_erased(reinterpret_cast<const void*>(kernel), shape);
  }

  uint64_t stream_handle() const override { return reinterpret_cast<uint64_t>(stream_); }
  void synchronize() override;
  MemoryInfo memory_info() override;
  void copy(uint64_t destination, uint64_t source, uint64_t bytes) override;
  void fill(uint64_t destination, uint8_t value, uint64_t bytes) override;
  std::unique_ptr<Event> create_event() override;
  void record(Event& event) override;
  void wait_for(Event& event) override;

 private:
  GpuQueue(CUcontext context, int device, const DeviceProperties& properties, std::optional<cudaStream_t> borrowed,
           bool check_pointers);

  Scratch& scratch();
  CUfunction prepare(const void* kernel);
  void launch_erased(const void* kernel, const LaunchShape& shape, void** arguments);
  int resident_blocks_erased(const void* kernel, const LaunchShape& shape);

  bool capturing() override;
  void check_reachable(std::string_view name, uint64_t address, uint64_t bytes) override;
  void* allocate_block(MemoryKind kind, uint64_t bytes) override;
  void free_block(MemoryKind kind, void* block) override;
  void start_recording() override;
  std::unique_ptr<Graph> finish_recording(std::shared_ptr<FaultSlot> faults) override;
  void replay(Graph& graph) override;
  void release_resources() override;

  int device_;
  DeviceProperties properties_;
  bool owns_stream_;
  cudaStream_t stream_;
  std::optional<Scratch> direct_scratch_;
  // The graph being captured owns this; it is only used while the capture with this id is under way.
  Scratch* capture_scratch_ = nullptr;
  unsigned long long capture_id_ = 0;

  std::unordered_map<const void*, CUfunction> prepared_;
  std::map<std::tuple<const void*, unsigned, size_t, unsigned>, int> resident_blocks_;
};

}  // namespace gpuprim
