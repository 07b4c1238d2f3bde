// All the tensors of a call, laid out in one block of bytes with poison between them. Comparing whole images checks at
// once what was written, what was not, and that the inputs survived.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <random>
#include <span>
#include <vector>

#include "support/busy_gpu.hpp"
#include "support/fixtures.hpp"

namespace gpuprim::test {

class Image {
 public:
  // Starts `offset` elements past a 256-byte boundary. The view's address is relative to the image.
  gpuprim_tensor add(gpuprim_dtype dtype, const std::vector<int64_t>& shape, int64_t offset = 0,
                     const std::vector<int64_t>& strides = {}) {
    int64_t elements = 1;
    for (const int64_t size : shape) elements *= size;
    if (!strides.empty()) elements = std::max(elements, shape[0] * strides[0]);
    const size_t address = bytes_.size() + (offset * gpuprim_dtype_size(dtype));
    const size_t end = address + (elements * gpuprim_dtype_size(dtype));
    bytes_.resize((end + (2 * kGap)) / kGap * kGap, Buffer::kPoison);
    spans_.emplace_back(address, end);
    return view_of(address, dtype, shape, strides);
  }

  template <class T>
  gpuprim_tensor add_values(gpuprim_dtype dtype, std::initializer_list<T> values) {
    const gpuprim_tensor tensor = add(dtype, {static_cast<int64_t>(values.size())});
    std::ranges::copy(values, elements<T>(tensor).begin());
    return tensor;
  }

  gpuprim_tensor add_count(int64_t value) { return add_values<int64_t>(GPUPRIM_DTYPE_I64, {value}); }

  // The memory that was added for the tensor, until the next is added.
  template <class T>
  std::span<T> elements(const gpuprim_tensor& tensor) {
    const auto [first, end] = *std::ranges::find(spans_, tensor.address, &Span::first);
    return {reinterpret_cast<T*>(&bytes_[first]), (end - first) / sizeof(T)};
  }

  template <class T>
  std::vector<T> read(const gpuprim_tensor& tensor) {
    const std::span<T> found = elements<T>(tensor);
    return {found.begin(), found.end()};
  }

  // Stores the low bytes of `bits`.
  void store(const gpuprim_tensor& tensor, int64_t offset, uint64_t bits) {
    const size_t size = gpuprim_dtype_size(tensor.dtype);
    std::memcpy(&bytes_[tensor.address + (offset * size)], &bits, size);
  }

  std::vector<uint8_t>& bytes() { return bytes_; }

 private:
  using Span = std::pair<size_t, size_t>;
  static constexpr size_t kGap = 256;

  std::vector<uint8_t> bytes_ = std::vector<uint8_t>(kGap, Buffer::kPoison);
  std::vector<Span> spans_;
};

// Runs an operation, whose tensors are the members listed, on images.
template <auto kOperation, class Args, gpuprim_tensor Args::*... kTensors>
class ImageRunner {
 public:
  explicit ImageRunner(const TestQueue& queue) : queue_(queue) {}

  // Copies the image to the queue's memory, and returns `args` pointing there.
  Args load(Image& image, Args args) {
    if (!memory_ || memory_->bytes() < image.bytes().size()) {
      memory_ = std::make_unique<Buffer>(queue_, 2 * image.bytes().size());
    }
    memory_->write(image.bytes());
    (((args.*kTensors).address += (args.*kTensors).dtype != GPUPRIM_DTYPE_NONE ? memory_->address() : 0), ...);
    return args;
  }

  // Waits, copies the image back, and returns any fault.
  Outcome fetch(Image& image) {
    Outcome outcome = call(gpuprim_queue_synchronize, queue_);
    must(gpuprim_download, queue_, image.bytes().data(), memory_->address(), image.bytes().size());
    return outcome;
  }

  Outcome run(Image& image, const Args& args) {
    const Args loaded = load(image, args);
    const Outcome queued = call(kOperation, queue_, &loaded);
    const Outcome finished = fetch(image);
    return queued.status != GPUPRIM_OK ? queued : finished;
  }

  // Whether the queue's work, which `work` adds for the loaded args, does what the host back end does.
  testing::AssertionResult matches_host(Image image, const Args& args, const std::function<void(const Args&)>& work) {
    Image expected = image;
    const TestQueue host(GPUPRIM_DEVICE_HOST);
    const Outcome wanted = ImageRunner(host).run(expected, args);
    work(load(image, args));
    const Outcome found = fetch(image);
    if (found.status != wanted.status) return failure() << found << " instead of " << wanted;
    if (image.bytes() == expected.bytes()) return testing::AssertionSuccess();

    const auto byte = std::ranges::mismatch(image.bytes(), expected.bytes()).in1 - image.bytes().begin();
    testing::AssertionResult result = failure() << "byte " << byte << " differs; the tensors start at";
    ((result << " " << (args.*kTensors).address), ...);
    return result;
  }

  testing::AssertionResult matches_host(const Image& image, const Args& args) {
    return matches_host(image, args, [&](const Args& loaded) { must(kOperation, queue_, &loaded); });
  }

  // Captures the call once, and replays it on each image that `refill` makes.
  testing::AssertionResult replays_match_host(Image image, const Args& args, int replays,
                                              const std::function<void(Image&)>& refill) {
    const Args loaded = load(image, args);
    const TestGraph graph = queue_.capture([&] { must(kOperation, queue_, &loaded); });
    for (int replay = 0; replay < replays; ++replay) {
      refill(image);
      auto result = matches_host(image, args, [&](const Args&) { must(gpuprim_graph_launch, queue_, graph.get()); });
      if (!result) return result << " in replay " << replay;
    }
    return testing::AssertionSuccess();
  }

  // The same as matches_host, with one multiprocessor left to run on.
  testing::AssertionResult matches_host_beside_a_hog(const Image& image, const Args& args) {
    if (auto alone = matches_host(image, args); !alone) return alone;
    bool held = false;
    auto result = matches_host(image, args, [&](const Args& loaded) {
      const GpuHog hog(1);
      must(kOperation, queue_, &loaded);
      queue_.synchronize();
      held = hog.holding();
    });
    return held ? result : failure() << "it waited for the other stream";
  }

 private:
  testing::AssertionResult failure() const { return testing::AssertionFailure() << "[" << queue_.plan() << "] "; }

  const TestQueue& queue_;
  std::unique_ptr<Buffer> memory_;
};

// Seeded choices for property tests.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  int64_t between(int64_t lowest, int64_t highest) {
    return lowest + static_cast<int64_t>(bits() % (highest - lowest + 1));
  }
  bool chance(double probability) { return static_cast<double>(bits() >> 11) * 0x1p-53 < probability; }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[bits() % choices.size()];
  }

  // Up to 2^most_bits or just past it: any magnitude, and often at or beside a multiple of a power of two.
  int64_t size(int most_bits) {
    const int64_t step = int64_t{1} << between(0, most_bits);
    if (chance(0.5)) return between(0, step);
    return (step * between(1, std::min<int64_t>(3, (int64_t{1} << most_bits) / step))) + between(-1, 1);
  }

  gpuprim_dtype index_dtype() {
    return one_of({GPUPRIM_DTYPE_I32, GPUPRIM_DTYPE_U32, GPUPRIM_DTYPE_I64, GPUPRIM_DTYPE_U64});
  }

  // Forces one of `values` half the time.
  void force(const TestQueue& queue, const char* option, std::initializer_list<const char*> values) {
    queue.set_option(option, chance(0.5) ? "auto" : one_of(values));
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace gpuprim::test
