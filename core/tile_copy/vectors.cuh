// Moving bytes between any two addresses with aligned 16-byte accesses.
#pragma once

#include <cstdint>
#include <cuda/cmath>

#include "runtime/realign.cuh"
#include "tile_copy/vectors.hpp"

namespace gpuprim {

// Calls `body` with a zero of the type that moves `bytes` bytes in one access.
template <class Body>
auto with_word(int bytes, Body body) {
  if (bytes == 1) return body(uint8_t{});
  if (bytes == 2) return body(uint16_t{});
  if (bytes == 4) return body(uint32_t{});
  if (bytes == 8) return body(uint2{});
  return body(uint4{});
}

// One digit of a flat index.
class Digit {
 public:
  Digit() = default;
  explicit Digit(int64_t count) : base_(static_cast<int>(count)) {}

  __device__ int count() const { return base_; }

  // Removes the digit from `index` and returns it.
  __device__ int take(int& index) const {
    const auto [rest, digit] = cuda::div(index, base_);
    index = rest;
    return digit;
  }

 private:
  cuda::fast_mod_div<int> base_{1};
};

// Says that the address is global, which an integer leaves open.
template <class Word>
__device__ Word& global_word(uint64_t address) {
  return *static_cast<Word*>(__cvta_global_to_generic(address));
}

// A vector in registers, as elements of up to 4 bytes. Index it with constants only.
template <class Element>
class Elements {
 public:
  Elements() = default;
  __device__ explicit Elements(uint4 vector) : words_{vector.x, vector.y, vector.z, vector.w} {}

  __device__ Element at(int i) const { return static_cast<Element>(words_[i / kPerWord] >> shift_of(i)); }
  // The element is still zero.
  __device__ void set(int i, Element value) { words_[i / kPerWord] += unsigned{value} << shift_of(i); }
  __device__ uint4 vector() const { return {words_[0], words_[1], words_[2], words_[3]}; }

 private:
  static constexpr int kPerWord = 4 / sizeof(Element);

  __device__ static int shift_of(int i) { return i % kPerWord * 32 / kPerWord; }

  unsigned words_[4] = {};
};

// Bytes [first, last) of a vector.
struct VectorPart {
  int first = 0;
  int last = 0;

  // What a vector that starts at `position` has in common with [begin, end).
  __device__ static VectorPart of(int position, int begin, int end) {
    return {__viaddmin_s32_relu(begin, -position, kVectorBytes), __viaddmin_s32_relu(end, -position, kVectorBytes)};
  }

  __device__ bool empty() const { return first >= last; }
  __device__ bool whole() const { return last - first == kVectorBytes; }
};

// Sixteen bytes from any address, with zeros outside a part. Start several before finishing any, so that they overlap.
class UnalignedLoad {
 public:
  // May read up to 15 bytes on either side of the part, but never outside `readable`.
  __device__ void start(uint64_t address, VectorPart part, AddressRange readable) {
    if (part.empty()) return;
    const int shift = static_cast<int>(address % kVectorBytes);
    const uint64_t low = address - shift;
    const uint64_t high = low + kVectorBytes;
    const bool needs_low = shift + part.first < kVectorBytes;
    const bool needs_high = shift + part.last > kVectorBytes;
    kept_and_shift_ = (1U << part.last) - (1U << part.first);
    if ((needs_low ? low : high) < readable.begin || (needs_high ? high + kVectorBytes : high) > readable.end) {
      low_ = load_bytes(address, part);
      return;
    }
    kept_and_shift_ |= shift << 16;
    if (needs_low) low_ = global_word<uint4>(low);
    if (needs_high) high_ = global_word<uint4>(high);
  }

  __device__ uint4 finish() const {
    const uint4 all = realign(low_, high_, kept_and_shift_ >> 16);
    if ((kept_and_shift_ & 0xffff) == 0xffff) return all;
    const auto kept = [&](int word) { return bits_to_bytes(kept_and_shift_ >> 4 * word & 0xf); };
    return {all.x & kept(0), all.y & kept(1), all.z & kept(2), all.w & kept(3)};
  }

 private:
  // 0b0101 becomes 0x00ff00ff.
  __device__ static unsigned bits_to_bytes(unsigned nibble) { return (nibble * 0x00204081 & 0x01010101) * 0xff; }

  __device__ static uint4 load_bytes(uint64_t address, VectorPart part) {
    uint4 bytes{};
#pragma unroll 1
    for (int i = 0; i < kVectorBytes; ++i) {
      const unsigned next = i >= part.first && i < part.last ? global_word<uint8_t>(address + i) : 0;
      bytes = {__funnelshift_r(bytes.x, bytes.y, 8), __funnelshift_r(bytes.y, bytes.z, 8),
               __funnelshift_r(bytes.z, bytes.w, 8), __funnelshift_r(bytes.w, next, 8)};
    }
    return bytes;
  }

  uint4 low_{};
  uint4 high_{};
  unsigned kept_and_shift_ = 0;  // A bit for each byte kept, and above those the distance from the aligned address.
};

// Writes exactly the part's bytes. `address` is a multiple of 16.
__device__ inline void store_part(uint64_t address, uint4 vector, VectorPart part) {
  if (part.whole()) {
    global_word<uint4>(address) = vector;
    return;
  }
  if (part.empty()) return;
  int at = part.first;
  const auto store_if = [&]<class Word>(Word, bool wanted) {
    if (!wanted || at + static_cast<int>(sizeof(Word)) > part.last) return;
    const uint64_t half = at < 8 ? uint64_t{vector.y} << 32 | vector.x : uint64_t{vector.w} << 32 | vector.z;
    global_word<Word>(address + at) = static_cast<Word>(half >> at % 8 * 8);
    at += sizeof(Word);
  };
  // Wider and wider up to an aligned position, then narrower and narrower.
  store_if(uint8_t{}, (at & 1) != 0);
  store_if(uint16_t{}, (at & 2) != 0);
  store_if(uint32_t{}, (at & 4) != 0);
  store_if(uint64_t{}, true);
  store_if(uint32_t{}, true);
  store_if(uint16_t{}, true);
  store_if(uint8_t{}, true);
}

// A run of bytes to copy. Those outside [first, last) become zeros, and are not read.
struct Run {
  uint64_t source;
  uint64_t destination;
  int bytes;  // At most kLongestRunBytes.
  int first;
  int last;
};

// Copies what a run has in one aligned vector of its destination. They are numbered from the one where it starts.
class VectorCopy {
 public:
  __device__ void start(const Run& run, int vector, AddressRange readable) {
    const int position = vector * kVectorBytes - static_cast<int>(run.destination % kVectorBytes);
    load_.start(run.source + position, VectorPart::of(position, run.first, run.last), readable);
    address_ = run.destination + position;
    written_ = VectorPart::of(position, 0, run.bytes);
  }

  // Does nothing unless started.
  __device__ void finish() const { store_part(address_, load_.finish(), written_); }

 private:
  UnalignedLoad load_;
  uint64_t address_ = 0;
  VectorPart written_;
};

}  // namespace gpuprim
