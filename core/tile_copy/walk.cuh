// Turns a flat index into a position in both tensors.
#pragma once

#include <array>

#include "tile_copy/layout.hpp"
#include "tile_copy/vectors.cuh"

namespace gpuprim::tile_copy {

// An axis whose indices fit 32 bits.
struct ShortAxis {
  uint64_t source_stride = 0;
  uint64_t destination_stride = 0;
  int size = 1;
  int first = 0;
  int last = 1;

  static ShortAxis of(const Axis& axis) {
    return {axis.source_stride, axis.destination_stride, static_cast<int>(axis.size), static_cast<int>(axis.first),
            static_cast<int>(axis.last)};
  }
};

struct Position {
  uint64_t source;
  uint64_t destination;
  bool inside;  // The source. Only then is that address meaningful.

  __device__ void advance(const ShortAxis& axis, int index) {
    source += static_cast<unsigned>(index) * axis.source_stride;
    destination += static_cast<unsigned>(index) * axis.destination_stride;
    inside &= index >= axis.first && index < axis.last;
  }
};

// Over the axes that a kernel does not tile: all but the first, and but `also_tiled`.
class Walk {
 public:
  explicit Walk(const Layout& layout, int also_tiled = 0) : source_(layout.source), destination_(layout.destination) {
    for (int index = 1; index < layout.rank; ++index) {
      if (index == also_tiled) continue;
      const Axis& axis = layout.axes[index];
      if (inner_rank_ >= 0) {
        inner_[inner_rank_] = outermost_;
        digits_[inner_rank_] = Digit(outermost_.size);
      }
      ++inner_rank_;
      outermost_ = ShortAxis::of(axis);
      count_ *= outermost_.size;
    }
  }

  __device__ int count() const { return count_; }

  __device__ Position at(int index) const {
    Position position{source_, destination_, true};
#pragma unroll
    for (int i = 0; i < kMaxInnerRank; ++i) {
      if (i >= inner_rank_) break;
      position.advance(inner_[i], digits_[i].take(index));
    }
    position.advance(outermost_, index);
    return position;
  }

 private:
  static constexpr int kMaxInnerRank = kMaxRank - 2;

  uint64_t source_;
  uint64_t destination_;
  int count_ = 1;
  int inner_rank_ = -1;
  ShortAxis outermost_;  // Apart, since it needs no division.
  std::array<ShortAxis, kMaxInnerRank> inner_{};
  std::array<Digit, kMaxInnerRank> digits_{};
};

}  // namespace gpuprim::tile_copy
