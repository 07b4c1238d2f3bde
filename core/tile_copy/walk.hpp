// Turns a flat index into a position in both tensors.
#pragma once

#include <array>
#include <cuda/cmath>

#include "tile_copy/layout.hpp"

namespace gpuprim::tile_copy {

// One digit of a flat index.
struct Digit {
  cuda::fast_mod_div<int64_t> base{1};

  Digit() = default;
  explicit Digit(int64_t count) : base(count) {}

  // Removes the digit from `index` and returns it.
  GPUPRIM_HOST_DEVICE int64_t take(int64_t& index) const {
    const int64_t rest = index / base;
    const int64_t digit = index - rest * static_cast<int64_t>(base);
    index = rest;
    return digit;
  }
};

struct Position {
  uint64_t source;
  uint64_t destination;
  bool inside;

  GPUPRIM_HOST_DEVICE void advance(const Axis& axis, int64_t index) {
    source += index * axis.source_stride;
    destination += index * axis.destination_stride;
    inside = inside && axis.inside(index);
  }
};

// Over the axes that a kernel does not tile: all but the first, and but `also_tiled`.
class Walk {
 public:
  explicit Walk(const Layout& layout, int also_tiled = 0) : source_(layout.source), destination_(layout.destination) {
    for (int index = 1; index < layout.rank; ++index) {
      if (index == also_tiled) continue;
      axes_[rank_] = layout.axes[index];
      digits_[rank_++] = Digit(layout.axes[index].size);
      count_ *= layout.axes[index].size;
    }
  }

  GPUPRIM_HOST_DEVICE int64_t count() const { return count_; }

#ifdef __CUDACC__
  __device__ Position at(int64_t index) const {
    Position position{source_, destination_, true};
#pragma unroll
    for (int i = 0; i < kMaxRank - 1; ++i) {
      if (i + 1 >= rank_) {
        position.advance(axes_[i], index);
        break;
      }
      position.advance(axes_[i], digits_[i].take(index));
    }
    return position;
  }
#endif

 private:
  uint64_t source_;
  uint64_t destination_;
  int64_t count_ = 1;
  int rank_ = 0;
  std::array<Axis, kMaxRank - 1> axes_{};
  std::array<Digit, kMaxRank - 1> digits_{};
};

}  // namespace gpuprim::tile_copy
