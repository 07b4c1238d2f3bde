// A span of items in shared memory. It arrives by aligned 16-byte copies, whatever the rows inside it look like, and
// takes no registers while it is under way.
#pragma once

#include <gpuprim/async_copy.cuh>

#include "reduce/kernels/operators.cuh"

namespace gpuprim::reduce {

// Items keep their place within a vector: the span's first one is at position `skew`.
template <class Raw, bool kSwizzled = true>
class Stage {
 public:
  static constexpr int kWidth = kPerVector<Raw>;

  __device__ explicit Stage(void* shared) : bytes_(static_cast<unsigned char*>(shared)) {}

  __device__ static int skew_of(const Raw* source) { return elements_past_boundary(source); }

  // `members` threads call this, and then synchronise. It reads nothing but the `count` items. With kStreaming they
  // are the first to leave L2, and the stage must start on a line.
  template <bool kStreaming = false>
  __device__ void fill(const Raw* source, int count, int member, int members, int64_t stride = 1) const {
    const int skew = skew_of(source);
    const int head = stride == 1 ? min(elements_to_boundary(source), count) : count;
    const int vectors = (count - head) / kWidth;
    const int first = (skew + head) / kWidth;
    const auto* body = reinterpret_cast<const uint4*>(source + head);
#pragma unroll 4
    for (int i = member; i < vectors; i += members) copy<kStreaming>((first + i) * kVectorBytes, body + i);
#pragma unroll 1
    for (int edge = member; edge < count - vectors * kWidth; edge += members) {
      const int item = edge < head ? edge : edge + vectors * kWidth;
      element(skew + item) = source[item * stride];
    }
    commit_copies();
    wait_for_copies();
  }

  __device__ Raw& element(int position) const {
    return *reinterpret_cast<Raw*>(at(position * static_cast<int>(sizeof(Raw))));
  }
  __device__ uint4& vector(int position) const {
    return *reinterpret_cast<uint4*>(at(position * static_cast<int>(sizeof(Raw))));
  }

  // Adds this lane's share of the positions [begin, end). An item's index is its position plus `index_base`.
  template <class Op>
  __device__ void fold(const Op& op, typename Op::State& state, int begin, int end, int lane, int lanes,
                       int64_t index_base) const {
    constexpr int kItems = kFoldItems<Op, Raw>;
#pragma unroll 1
    for (int position = (begin & -kWidth) + lane * kItems; position < end; position += lanes * kItems) {
      uint4 vectors[kItems / kWidth] = {};
#pragma unroll
      for (int i = 0; i < kItems / kWidth; ++i) {
        if (i == 0 || position + i * kWidth < end) vectors[i] = vector(position + i * kWidth);
      }
      const uint32_t mask = low_bits(min(end - position, kItems)) & ~low_bits(max(begin - position, 0));
      fold_vectors<kItems, Raw>(op, state, vectors, mask, [&](int i) { return index_base + (position + i); });
    }
  }

  // As fold, by one lane, for at most kCount items.
  template <int kCount = kFewItems, class Op>
  __device__ void fold_few(const Op& op, typename Op::State& state, int begin, int end, int64_t index_base) const {
    Raw raw[kCount];
#pragma unroll
    for (int i = 0; i < kCount; ++i) raw[i] = element(begin + i);
    fold_elements<kCount>(op, state, raw, low_bits(end - begin), [&](int i) { return index_base + (begin + i); });
  }

 private:
  // Permutes the vectors of each line, so that rows a power of two apart start in different banks.
  __device__ static int swizzle(int byte) { return kSwizzled ? byte >> 3 & 0x70 : 0; }
  __device__ unsigned char* at(int byte) const { return bytes_ + (byte ^ swizzle(byte)); }

  template <bool kStreaming>
  __device__ void copy(int byte, const uint4* source) const {
    if constexpr (kStreaming) {
      copy_async_streaming(shared_address(bytes_ + byte) ^ swizzle(byte), source);
    } else {
      copy_async<kVectorBytes>(at(byte), source);
    }
  }

  unsigned char* bytes_;
};

}  // namespace gpuprim::reduce
