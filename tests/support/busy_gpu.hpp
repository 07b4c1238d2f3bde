// Other work on the GPU, for tests of ordering and of progress.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gpuprim::test {

// Queues a kernel on `stream` that idles for `microseconds`, then sets every byte to `value`.
void slow_fill(void* stream, void* data, uint8_t value, size_t bytes, int microseconds);

// While it lives, a stream of its own fills all but `spared` multiprocessors of GPU 0. Freeing memory and loading a
// kernel wait for the whole GPU, so allocate and run everything once beforehand. Gives up after ten seconds.
class GpuHog {
 public:
  explicit GpuHog(int spared);
  ~GpuHog();
  GpuHog(const GpuHog&) = delete;
  GpuHog& operator=(const GpuHog&) = delete;

  // False once it has given up, which means that the work under test was waiting for it.
  bool holding() const;

 private:
  struct Signals;
  Signals* signals_ = nullptr;
  void* stream_ = nullptr;
};

}  // namespace gpuprim::test
