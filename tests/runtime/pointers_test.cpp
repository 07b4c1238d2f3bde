// Pointer checks: memory from every CUDA allocator is accepted, and nothing else.
#include <sys/mman.h>

#include <array>

#include "runtime/own_cuda.hpp"
#include "runtime/workload.hpp"

namespace gpuprim::test {
namespace {

using testing::AllOf;

// One reserved address range with pieces of physical memory mapped into it, as in PyTorch's expandable segments.
class MappedRange {
 public:
  // Starts at `hint` if the driver agrees.
  MappedRange(int reserved_pieces, int mapped_pieces, CUdeviceptr hint = 0) : mapped_pieces_(mapped_pieces) {
    const CUmemLocation gpu{CU_MEM_LOCATION_TYPE_DEVICE, 0};
    const CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = gpu};
    GPUPRIM_MUST_DRIVER(cuMemGetAllocationGranularity, &piece_, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    reserved_ = reserved_pieces * piece_;
    GPUPRIM_MUST_DRIVER(cuMemAddressReserve, &start_, reserved_, 0, hint, 0);
    for (int index = 0; index < mapped_pieces; ++index) {
      CUmemGenericAllocationHandle memory = 0;
      const CUmemAccessDesc access{gpu, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
      GPUPRIM_MUST_DRIVER(cuMemCreate, &memory, piece_, &properties, 0);
      GPUPRIM_MUST_DRIVER(cuMemMap, piece(index), piece_, 0, memory, 0);
      GPUPRIM_MUST_DRIVER(cuMemSetAccess, piece(index), piece_, &access, 1);
      GPUPRIM_MUST_DRIVER(cuMemRelease, memory);
    }
  }
  ~MappedRange() {
    for (int index = 0; index < mapped_pieces_; ++index) GPUPRIM_DRIVER(cuMemUnmap)(piece(index), piece_);
    GPUPRIM_DRIVER(cuMemAddressFree)(start_, reserved_);
  }
  MappedRange(const MappedRange&) = delete;
  MappedRange& operator=(const MappedRange&) = delete;

  uint64_t piece(int index) const { return start_ + index * piece_; }

 private:
  int mapped_pieces_;
  size_t piece_ = 0;
  size_t reserved_ = 0;
  CUdeviceptr start_ = 0;
};

class Pointers : public WorkloadTest {
 protected:
  void SetUp() override {
    WorkloadTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    must(cudaSetDevice(0));
    work_.emplace(queue(), operation());
    work_->prepare(queue(), 0);
  }

  const Workload& work() const { return *work_; }
  size_t bytes() const { return work_->input().bytes(); }
  cudaStream_t stream() const { return static_cast<cudaStream_t>(queue().stream()); }
  Outcome run_on(const void* input) const { return work_->run_on(queue(), reinterpret_cast<uint64_t>(input)); }

  void queue_work_on(uint64_t input) const {
    work_->prepare(queue(), 0);
    EXPECT_THAT(call(gpuprim_fill, queue(), input, Workload::byte_for(1), bytes()), Succeeds());
    EXPECT_THAT(work_->run_on(queue(), input), Succeeds());
  }

  void expect_usable(uint64_t input) const {
    queue_work_on(input);
    EXPECT_TRUE(work_->holds_result(queue(), 1));
  }

  // `allocation` has 256 bytes to spare.
  void expect_usable_to_its_end(void* allocation) const {
    const auto start = reinterpret_cast<uint64_t>(allocation);
    expect_usable(start);
    expect_usable(start + 256);
    EXPECT_THAT(work_->run_on(queue(), start + 256 + 16), IsRefusedWith("allocation ends"));
  }

 private:
  std::optional<Workload> work_;
};
GPUPRIM_WITH_EACH_OPERATION(Pointers, 0);

TEST_P(Pointers, HeapStackAndNullAreRefusedByName) {
  const std::string name = operation() == Operation::kGemm ? "a " : "input ";
  const std::vector<char> heap(bytes());
  alignas(16) const std::array<char, 64> stack{};
  EXPECT_THAT(run_on(heap.data()), AllOf(IsRefusedWith(name + "at 0x"), IsRefusedWith("not memory that the GPU")));
  EXPECT_THAT(run_on(stack.data()), AllOf(IsRefusedWith(name + "at 0x"), IsRefusedWith("not memory that the GPU")));
  EXPECT_THAT(run_on(nullptr), IsRefusedWith(name + "has a null address"));
  EXPECT_EQ(queue().plan(), "");
  EXPECT_TRUE(work().works(queue()));
}

TEST_P(Pointers, DeviceMemoryUntilItIsFreed) {
  void* memory = nullptr;
  must(cudaMalloc(&memory, bytes() + 256));
  expect_usable_to_its_end(memory);
  must(cudaFree(memory));
  EXPECT_THAT(run_on(memory), IsRefusedWith("not memory that the GPU"));
}

TEST_P(Pointers, PinnedMemory) {
  void* memory = nullptr;
  must(cudaMallocHost(&memory, bytes() + 256));
  expect_usable_to_its_end(memory);
  must(cudaFreeHost(memory));
}

TEST_P(Pointers, RegisteredMemory) {
  std::vector<char> heap(bytes() + 256);
  must(cudaHostRegister(heap.data(), heap.size(), cudaHostRegisterDefault));
  void* mapped = nullptr;
  must(cudaHostGetDevicePointer(&mapped, heap.data(), 0));
  expect_usable_to_its_end(mapped);
  must(cudaHostUnregister(heap.data()));
}

TEST_P(Pointers, ManagedMemory) {
  void* memory = nullptr;
  must(cudaMallocManaged(&memory, bytes() + 256));
  expect_usable_to_its_end(memory);
  must(cudaFree(memory));
}

TEST_P(Pointers, StreamOrderedMemory) {
  void* memory = nullptr;
  must(cudaMallocAsync(&memory, bytes() + 256, stream()));
  expect_usable_to_its_end(memory);
  must(cudaFreeAsync(memory, stream()));
}

TEST_P(Pointers, MemoryThatTheGraphBeingCapturedAllocates) {
  const OwnGraph graph = capture_globally(stream(), [&] {
    char* memory = nullptr;
    must(cudaMallocAsync(reinterpret_cast<void**>(&memory), bytes() + 256, stream()));
    queue_work_on(reinterpret_cast<uint64_t>(memory + 256));
    EXPECT_THAT(work().run_on(queue(), 0x1000), IsRefusedWith("not memory that the GPU"));
    EXPECT_THAT(run_on(std::vector<char>(bytes()).data()), IsRefusedWith("not memory that the GPU"));
    must(cudaFreeAsync(memory, stream()));
  });
  must(cudaGraphLaunch(graph.get(), stream()));
  EXPECT_TRUE(work().holds_result(queue(), 1));
}

TEST_P(Pointers, MemoryThatAnEarlierGraphAllocates) {
  void* memory = nullptr;
  const OwnGraph allocating = capture_globally(stream(), [&] { must(cudaMallocAsync(&memory, bytes(), stream())); });
  const OwnGraph using_it = capture_globally(stream(), [&] { queue_work_on(reinterpret_cast<uint64_t>(memory)); });
  must(cudaGraphLaunch(allocating.get(), stream()));
  must(cudaGraphLaunch(using_it.get(), stream()));
  EXPECT_TRUE(work().holds_result(queue(), 1));
  expect_usable(reinterpret_cast<uint64_t>(memory));
  must(cudaFreeAsync(memory, stream()));
  queue().synchronize();
}

TEST_P(Pointers, MappedMemoryAcrossItsPieces) {
  const MappedRange range(8, 3);
  expect_usable(range.piece(0));
  expect_usable(range.piece(1) - bytes() / 2);
  expect_usable(range.piece(3) - bytes());
  EXPECT_THAT(work().run_on(queue(), range.piece(4)), IsRefusedWith("not memory that the GPU"));
  EXPECT_THAT(work().run_on(queue(), range.piece(3) - bytes() / 2), IsRefusedWith("not mapped"));
}

TEST_P(Pointers, MappedMemoryAcrossAdjacentReservations) {
  const MappedRange first(16, 16);
  const MappedRange second(16, 1, first.piece(16));
  if (second.piece(0) != first.piece(16)) GTEST_SKIP() << "the driver placed the second reservation elsewhere";
  expect_usable(second.piece(0) - bytes() / 2);
  EXPECT_THAT(call(gpuprim_fill, queue(), first.piece(15), 0, second.piece(2) - first.piece(15)),
              IsRefusedWith("allocation ends"));
}

TEST_P(Pointers, TheHostBackEndRefusesDeviceMemory) {
  const TestQueue host(GPUPRIM_DEVICE_HOST);
  EXPECT_THAT(Workload(host, operation()).run_on(host, work().input().address()), IsRefusedWith("is not host memory"));
}

TEST_P(Pointers, AnUncheckedQueueStillRefusesNull) {
  const TestQueue unchecked(0, GPUPRIM_QUEUE_UNCHECKED_POINTERS);
  queue().synchronize();
  EXPECT_TRUE(work().works(unchecked));
  EXPECT_THAT(work().run_on(unchecked, 0), IsRefusedWith("null address"));
}

using CopyPointers = GpuTest;

TEST_F(CopyPointers, AreCheckedLikeTensors) {
  const Buffer buffer(queue(), 16);
  uint64_t word = 0;
  const auto stack = reinterpret_cast<uint64_t>(&word);
  EXPECT_THAT(call(gpuprim_copy, queue(), stack, buffer.address(), 8), IsRefusedWith("destination at"));
  EXPECT_THAT(call(gpuprim_copy, queue(), buffer.address(), stack, 8), IsRefusedWith("source at"));
  EXPECT_THAT(call(gpuprim_upload, queue(), stack, &word, 8), IsRefusedWith("destination at"));
  EXPECT_THAT(call(gpuprim_download, queue(), &word, stack, 8), IsRefusedWith("source at"));
  EXPECT_THAT(call(gpuprim_fill, queue(), buffer.address(), 0, 1 << 16), IsRefusedWith("allocation ends"));
}

TEST_F(CopyPointers, MaySpanThePiecesOfAPool) {
  constexpr size_t kBytes = 100 << 20;
  auto* stream = static_cast<cudaStream_t>(queue().stream());
  void* memory = nullptr;
  must(cudaMallocAsync(&memory, kBytes, stream));
  const auto start = reinterpret_cast<uint64_t>(memory);
  EXPECT_THAT(call(gpuprim_fill, queue(), start, 0, kBytes), Succeeds());
  EXPECT_THAT(call(gpuprim_fill, queue(), start, 0, kBytes + 1), IsRefusedWith("allocation ends"));
  must(cudaFreeAsync(memory, stream));
}

using HostPointers = HostTest;

TEST_F(HostPointers, MustBeReadableAtBothEnds) {
  constexpr size_t kBytes = 64 << 10;
  auto* pages =
      static_cast<char*>(mmap(nullptr, 2 * kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(pages + kBytes, kBytes, PROT_NONE), 0);
  const auto start = reinterpret_cast<uint64_t>(pages);
  EXPECT_THAT(call(gpuprim_fill, queue(), start, 1, kBytes), Succeeds());
  EXPECT_THAT(call(gpuprim_fill, queue(), start + 1, 1, kBytes), IsRefusedWith("past the end"));
  EXPECT_THAT(call(gpuprim_fill, queue(), start + kBytes, 1, 1), IsRefusedWith("is not host memory"));
  munmap(pages, 2 * kBytes);
}

}  // namespace
}  // namespace gpuprim::test
