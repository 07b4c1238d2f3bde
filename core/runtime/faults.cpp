#include "runtime/faults.hpp"

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "runtime/driver.hpp"
#include "runtime/error.hpp"

namespace gpuprim {
namespace {

static_assert(static_cast<int>(Fault::kIndexOutOfRange) == GPUPRIM_FAULT_INDEX_OUT_OF_RANGE &&
              static_cast<int>(Fault::kBadOffsets) == GPUPRIM_FAULT_BAD_OFFSETS &&
              static_cast<int>(Fault::kBadLength) == GPUPRIM_FAULT_BAD_LENGTH &&
              static_cast<int>(Fault::kOutputTooSmall) == GPUPRIM_FAULT_OUTPUT_TOO_SMALL &&
              static_cast<int>(Fault::kBarrierTimeout) == GPUPRIM_FAULT_BARRIER_TIMEOUT &&
              static_cast<int>(Fault::kBarrierMismatch) == GPUPRIM_FAULT_BARRIER_MISMATCH);

constexpr size_t kPageBytes = 4096;

struct alignas(kPageBytes) Page {
  std::array<unsigned long long, kPageBytes / sizeof(unsigned long long)> words{};
};

// Words are reused and their pages kept for good, because unpinning memory waits for the whole GPU.
struct WordPool {
  std::mutex mutex;
  std::map<CUcontext, std::vector<unsigned long long*>> unused;
};

WordPool& pool() {
  static auto* const words = new WordPool;
  return *words;
}

constinit std::array<const char*, 256> source_names{};
constinit unsigned source_count = 0;

// Asked for every slot, since a context that was reset has forgotten the page.
unsigned long long* map_into_current_context(unsigned long long* word) {
  cudaPointerAttributes known{};
  check(cudaPointerGetAttributes(&known, word), "look up the queue's fault word");
  if (known.type == cudaMemoryTypeUnregistered) {
    void* page = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(word) / kPageBytes * kPageBytes);
    check(cudaHostRegister(page, kPageBytes, cudaHostRegisterMapped), "pin the queue's fault word");
  }
  void* mapped = nullptr;
  check(cudaHostGetDevicePointer(&mapped, word, 0), "map the queue's fault word");
  return static_cast<unsigned long long*>(mapped);
}

std::string describe(Fault fault, long long detail) {
  const std::string value = concat(detail, detail / FaultWord::kMaxDetail != 0 ? " or beyond" : "");
  switch (fault) {
    case Fault::kIndexOutOfRange:
      return concat("met an index or key, ", value, ", that is out of range");
    case Fault::kBadOffsets:
      return concat("met offsets that decrease or leave the data, at position ", value);
    case Fault::kBadLength:
      return concat("read a length or count, ", value, ", that is negative or beyond the shape");
    case Fault::kOutputTooSmall:
      return concat("filled its output and needed room for ", value, " elements");
    case Fault::kBarrierTimeout:
      return concat("timed out in block ", value, "; reset the barrier before using it again");
    case Fault::kBarrierMismatch:
      return concat("was used by ", value, " blocks but created for another number; set args.blocks to match");
  }
  return "raised an unknown fault";
}

}  // namespace

FaultSource::FaultSource(const char* operation) : index_(++source_count) { source_names.at(index_) = operation; }

FaultSlot::FaultSlot(CUcontext context) : context_(context) {
  const std::scoped_lock lock(pool().mutex);
  auto& unused = pool().unused[context];
  if (unused.empty()) {
    for (unsigned long long& word : (new Page)->words) unused.push_back(&word);
  }
  word_ = unused.back();
  mapped_ = context != nullptr ? map_into_current_context(word_) : word_;
  *word_ = 0;
  unused.pop_back();
}

FaultSlot::~FaultSlot() {
  const std::scoped_lock lock(pool().mutex);
  pool().unused[context_].push_back(word_);
}

bool FaultSlot::raised() const { return std::atomic_ref(*word_).load(std::memory_order_relaxed) != 0; }

void FaultSlot::report() {
  const unsigned long long bits = raised() ? std::atomic_ref(*word_).exchange(0) : 0;
  if (bits == 0) return;
  const auto fault = static_cast<Fault>(bits & 0xff);
  const char* source = source_names.at(bits >> 8 & 0xff);
  fail(static_cast<gpuprim_status>(fault), "earlier work on this queue (", source != nullptr ? source : "a kernel",
       ") ", describe(fault, static_cast<long long>(bits) >> 16));
}

}  // namespace gpuprim
