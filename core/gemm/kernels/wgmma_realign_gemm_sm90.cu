// Feeds the Hopper kernel from operands whose lines start anywhere, which TMA cannot load. Threads copy the aligned
// vectors around each line into a stage, several steps ahead, and shift them into place once they have landed.
#include "gemm/kernels/warm_up.cuh"
#include "gemm/kernels/wgmma_gemm.cuh"

namespace gpuprim::gemm {
namespace {

constexpr int kVectorBytes = sizeof(uint4);
constexpr int kPanelLineBytes = Panel<64>::kRowBytes;

__device__ const void* at(uint64_t address) { return reinterpret_cast<const void*>(address); }

// The first `bytes` of a vector that reaches outside its operand, and zeros for the rest.
__device__ void copy_edge(char* to, uint64_t from, int bytes, AddressRange span) {
#pragma unroll 1
  for (int byte = 0; byte < kVectorBytes; byte += 4, from += 4) {
    const auto element = [&](int offset) -> uint32_t {
      const bool exists = byte + offset < bytes && from + offset >= span.begin;
      return exists ? *reinterpret_cast<const uint16_t*>(from + offset) : 0;
    };
    if (from >= span.begin && byte + 4 <= bytes) {
      copy_async<4>(to + byte, at(from));
    } else {
      *reinterpret_cast<uint32_t*>(to + byte) = element(0) | element(2) << 16;
    }
  }
}

// One thread's share of an operand: the same vector of a few lines. Those lines, and its steps, are multiples of 16
// bytes apart, so one shift serves them all. A misaligned line ends in one more vector, which waits in the `overhang`.
template <int Rows, int Threads, bool KMajor>
class LineLoader {
 public:
  // The offsets are those of the operand's panels and overhang within a stage.
  __device__ LineLoader(const Operand& operand, unsigned thread, int panels, int overhang)
      : operand_(operand), line_(static_cast<int>(thread / kInLine)), vector_(static_cast<int>(thread % kInLine)) {
    const auto place = [&](unsigned vector) {
      return static_cast<int>(panels + vector / 8 * Panel<64>::kBytes + 2 * Panel<64>::index(line_, vector % 8 * 8));
    };
    const bool is_last = vector_ + 1 == kInLine;
    own_ = place(vector_);
    next_ = is_last ? overhang + line_ * kVectorBytes : place(vector_ + 1);
    next_stride_ = kLineStep * (is_last ? kVectorBytes : kPanelLineBytes);
    overhang_ = overhang + (line_ + vector_ * kLineStep) * kVectorBytes;
  }

  __device__ void begin(int matrix, int row, int row_end, int first_k, int k) {
    const int64_t offset = operand_.matrix.offset(matrix, row, first_k) + line_ * line_stride();
    const uint64_t start = reinterpret_cast<uint64_t>(operand_.matrix.data) + 2 * offset;
    shift_ = static_cast<int>(start % kVectorBytes);
    low_ = start - shift_;
    rows_ = min(row_end - row, Rows);
    depth_ = k - first_k;
    const int end = shift_ + 2 * (KMajor ? 64 : rows_);
    const int lines = KMajor ? lines_before(rows_) : kEach;
    inner_vectors_ = vector_ * kVectorBytes < end ? lines : 0;
    has_inner_overhang_ = vector_ < lines && end > kInLine * kVectorBytes;
  }

  // Whether every vector of the next step lies within K and within the operand.
  __device__ bool is_at_inner_step() const {
    return (depth_ >= 64 + 8) & (low_ >= operand_.span.begin) & (KMajor || line_stride() > 0);
  }

  __device__ void load_inner_step(char* stage) const {
    uint64_t from = low_ + vector_ * kVectorBytes;
#pragma unroll
    for (int i = 0; i < kEach; ++i, from += next_line()) {
      copy_async_fetching_run_if(i < inner_vectors_, own(stage, i), at(from));
    }
    copy_async_fetching_run_if(has_inner_overhang_, overhang(stage), at(overhang_source()));
  }

  __device__ void advance() {
    low_ += 2 * 64 * (KMajor ? 1 : line_stride());
    depth_ -= 64;
  }

  __device__ unsigned shift() const { return shift_; }

  // What lies beyond K becomes zeros.
  __device__ void load_any_step(char* stage) const {
    const int lines = lines_before(KMajor ? rows_ : depth_);
    const int end = shift_ + 2 * (KMajor ? min(depth_, 64) : rows_);
    const AddressRange span = operand_.span;
    // memcheck counts a partial vector as whole.
    if (low_ >= span.begin && low_ + (lines - 1) * next_line() + round_up(end, kVectorBytes) <= span.end) {
      for_each_vector<kEach>(stage, lines, end,
                             [](uint4* to, uint64_t from, int n) { copy_async_fetching_run(to, at(from), n); });
    } else {
      for_each_vector<1>(stage, lines, end, [&](uint4* to, uint64_t from, int n) {
        const bool inside = n == 0 || (from >= span.begin && from + kVectorBytes <= span.end);
        inside ? copy_async_fetching_run(to, at(from), n) : copy_edge(reinterpret_cast<char*>(to), from, n, span);
      });
    }
  }

  // The whole warp calls it, once all its copies into the stage have landed.
  __device__ void shift_into_place(char* stage, unsigned shift) const {
    if (operand_.layout.aligned) return;
    constexpr int kAtOnce = std::min(kEach, 4);
#pragma unroll
    for (int first = 0; first < kEach; first += kAtOnce) {
      uint4 vectors[kAtOnce];
#pragma unroll
      for (int i = first; i < first + kAtOnce; ++i) {
        const uint4 next = *reinterpret_cast<uint4*>(stage + next_ + i * next_stride_);
        vectors[i - first] = realign(*own(stage, i), next, shift);
      }
      __syncwarp();
#pragma unroll
      for (int i = first; i < first + kAtOnce; ++i) *own(stage, i) = vectors[i - first];
    }
  }

 private:
  static constexpr int kInLine = (KMajor ? 64 : Rows) / 8;  // Vectors.
  static constexpr int kLineStep = Threads / kInLine;
  static constexpr int kEach = Rows * kPanelLineBytes / kVectorBytes / Threads;

  __device__ int64_t line_stride() const { return KMajor ? operand_.matrix.row_stride : operand_.matrix.column_stride; }
  __device__ int64_t next_line() const { return 2 * kLineStep * line_stride(); }
  __device__ int lines_before(int end) const { return min(max(end - line_ + kLineStep - 1, 0) / kLineStep, kEach); }
  // The threads that share some lines each fetch the overhang of one.
  __device__ uint4* overhang(char* stage) const { return reinterpret_cast<uint4*>(stage + overhang_); }
  __device__ uint64_t overhang_source() const { return low_ + vector_ * next_line() + kInLine * kVectorBytes; }
  __device__ uint4* own(char* stage, int index) const {
    return reinterpret_cast<uint4*>(stage + own_ + index * kLineStep * kPanelLineBytes);
  }

  // Calls copy(to, from, bytes) for the thread's first `lines` lines, which end `end` bytes after their first vector
  // starts.
  template <int Unrolled, class Copy>
  __device__ void for_each_vector(char* stage, int lines, int end, Copy copy) const {
    const int bytes = min(max(end - vector_ * kVectorBytes, 0), kVectorBytes);
    uint64_t from = low_ + vector_ * kVectorBytes;
#pragma unroll Unrolled
    for (int i = 0; i < kEach; ++i, from += next_line()) {
      if (i < lines) copy(own(stage, i), from, bytes);
      if (!KMajor && i >= lines) *own(stage, i) = {};
    }
    if (vector_ < kEach && !operand_.layout.aligned) {
      copy(overhang(stage), overhang_source(), vector_ < lines ? max(end - kInLine * kVectorBytes, 0) : 0);
    }
  }

  const Operand& operand_;
  int line_;
  int vector_;
  int own_;  // Offsets within a stage.
  int next_;
  int next_stride_;
  int overhang_;
  uint64_t low_ = 0;  // The vector in which the thread's first line starts, at the next step.
  int shift_ = 0;
  int rows_ = 0;
  int depth_ = 0;  // What is left of K.
  int inner_vectors_ = 0;
  bool has_inner_overhang_ = false;
};

template <Member Of>
struct RealigningProducer {
  static constexpr Member kMember = Of;
  static constexpr int kThreads = 2 * Of.tile.m;
  static constexpr RegisterTrade kTrade{Of.tile.n > 64, 152, 104};
  // Steps that are on their way. The consumers hold a stage until they have the next.
  static constexpr int kPending = Of.fewest_stages() - 2;
  static_assert(kPending >= 1 && kPending <= 4, "their shifts share a word");

  struct Stage : Panels<Of.tile> {
    uint4 overhang[Of.tile.m + Of.tile.n];
  };

  __device__ void prefetch_maps() const {}

  template <class Shared>
  __device__ void run(const Job& job, Shared& shared, unsigned stages, Ring& /*ring*/, Pieces& pieces,
                      unsigned warp) const {
    const unsigned thread = warp * 32 + threadIdx.x % 32;
    pieces.peek([&](const Work& work) { warm_up(job, work, 64, thread, kThreads); });
    with_flags(job.a.layout.row_major, job.b.layout.row_major,
               [&]<bool AKMajor, bool BKMajor>() { produce<AKMajor, BKMajor>(job, shared, stages, pieces, thread); });
  }

  template <bool AKMajor, bool BKMajor, class Shared>
  __device__ static void produce(const Job& job, Shared& shared, unsigned stages, Pieces& pieces, unsigned thread) {
    constexpr int kOverhang = sizeof(Panels<Of.tile>);
    LineLoader<Of.tile.m, kThreads, AKMajor> a(job.a, thread, 0, kOverhang);
    LineLoader<Of.tile.n, kThreads, BKMajor> b(job.b, thread, Of.tile.m * kPanelLineBytes,
                                               kOverhang + Of.tile.m * kVectorBytes);
    PipelineState loading{.phase = 1};
    PipelineState finishing;
    int turns = 0;
    unsigned shifts = 0;  // A byte for each pending step, the latest lowest.

    const auto finish_oldest_step = [&] {
      if (turns < kPending) {
        ++turns;
        return;
      }
      wait_for_copies<kPending - 1>();
      __syncwarp();
      auto* stage = reinterpret_cast<char*>(&shared.stages[finishing.stage]);
      const unsigned both = shifts >> 8 * (kPending - 1);
      a.shift_into_place(stage, both % 16);
      b.shift_into_place(stage, both / 16 % 16);
      asm volatile("bar.sync 1, %0;" ::"n"(kThreads) : "memory");
      if (thread == 0) static_cast<void>(cuda::ptx::mbarrier_arrive(&shared.barriers.full[finishing.stage]));
      finishing.advance(stages);
    };
    pieces.for_each([&](const Work& work) {
      a.begin(work.batch, work.row, work.row_end, work.first_step * 64, job.k);
      b.begin(work.b_index, work.column, work.column_end, work.first_step * 64, job.k);
      pieces.open();
#pragma unroll 1
      for (int step = 0; step < work.steps; ++step) {
        finish_oldest_step();
        loading.wait(shared.barriers.empty);
        auto* stage = reinterpret_cast<char*>(&shared.stages[loading.stage]);
        shifts = shifts << 8 | b.shift() << 4 | a.shift();
        if (a.is_at_inner_step() & b.is_at_inner_step()) {
          b.load_inner_step(stage);
          a.load_inner_step(stage);
        } else {
          b.load_any_step(stage);
          a.load_any_step(stage);
        }
        commit_copies();
        a.advance();
        b.advance();
        loading.advance(stages);
      }
      pieces.look_ahead();
    });
#pragma unroll 1
    for (int i = 0; i < kPending; ++i, shifts <<= 8) {
      finish_oldest_step();
      commit_copies();
    }
  }
};

}  // namespace

void launch_wgmma_realign(GpuQueue& queue, const Plan& plan, const Job& job) {
  with_member<Kernel::kWgmmaRealign>(
      plan.member, [&]<size_t I>() { launch_wgmma_gemm(queue, plan, job, RealigningProducer<kFamily[I]>{}); });
}

}  // namespace gpuprim::gemm
