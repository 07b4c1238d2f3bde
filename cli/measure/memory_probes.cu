#include "measure/memory_probes.hpp"

#include <algorithm>

#include "kit/loops.cuh"
#include "kit/random.cuh"

namespace gpuprim::cli {
namespace {

using Word = ulonglong2;  // The widest that one instruction moves.

void copy_words(const Device& device, Word* destination, const Word* source, int64_t count) {
  if (device.is_host()) {  // There a graph records only the library's calls.
    call(gpuprim_copy, device.queue(), to_address(destination), to_address(source), count * sizeof(Word));
    return;
  }
  for_each_index(device, count, [=] __host__ __device__(int64_t index) { destination[index] = source[index]; });
}

}  // namespace

CacheEvictor::CacheEvictor(const Device& device)
    : device_(&device),
      arena_(device.queue()),
      bytes_(device.is_host() ? 0 : std::max<uint64_t>(5 * device.info().l2_bytes, 128 << 20)) {
  if (bytes_ == 0) return;
  address_ = arena_.allocate(bytes_);
  call(gpuprim_fill, device.queue(), address_, uint8_t{0}, bytes_);
}

void CacheEvictor::evict() const {
  Word* words = to_pointer<Word>(address_);
  for_each_index(*device_, static_cast<int64_t>(bytes_ / sizeof(Word)), [=] __host__ __device__(int64_t index) {
    const Word word = words[index];
    if ((word.x | word.y) != 0) words[index] = {};  // Never, but it keeps the load.
  });
}

PlainCopy prepare_plain_copy(Device& device) {
  const uint64_t bytes = device.is_host() ? 4 << 20 : std::min<uint64_t>(1 << 30, device.total_bytes() / 16);
  const auto count = static_cast<int64_t>(bytes / 256 * 256 / sizeof(Word));
  Word* source = device.allocate<Word>(2 * count);
  const Random random(0);
  for_each_index(device, count, [=] __host__ __device__(int64_t index) {
    source[index] = {random.bits(2 * index), random.bits((2 * index) + 1)};
  });
  return {2.0 * static_cast<double>(count * sizeof(Word)),
          [&device, source, count] { copy_words(device, source + count, source, count); }};
}

}  // namespace gpuprim::cli
