// A block's share of the schedule. Placing a piece takes as long as a trip to memory, so it is done ahead of time.
#pragma once

#include <gpuprim/dependent_launch.cuh>

#include "gemm/schedule.hpp"

namespace gpuprim::gemm {

class Pieces {
 public:
  __device__ Pieces(const Schedule& schedule, unsigned first, unsigned stride)
      : schedule_(schedule), next_(static_cast<int>(first)), stride_(static_cast<int>(stride)) {}

  // Once, before for_each(). It touches no memory, so it overlaps the previous kernel.
  __device__ void prepare() {
    if (schedule_.known_on_host()) look_ahead();
  }

  // After prepare(): the block's first piece, unless an earlier kernel decides it.
  template <class Body>
  __device__ void peek(Body body) const {
    if (has_ahead_) body(ahead_);
  }

  // `body` calls open() before it touches global memory, and look_ahead() once, when it has time to spare.
  template <class Body>
  __device__ void for_each(Body body) {
    resolve();
    while (has_ahead_) body(Work(ahead_));
    open();
  }

  // The same without look_ahead(), for a grid that has a block for every piece.
  template <class Body>
  __device__ void for_one(Body body) {
    resolve();
    if (has_ahead_) body(ahead_);
    open();
  }

  // The later this is called, the more of the first piece's set-up overlaps the previous kernel.
  __device__ void open() {
    if (is_open_) return;
    is_open_ = true;
    wait_for_previous_kernel();
    allow_next_kernel();
  }

  __device__ bool is_open() const { return is_open_; }

  __device__ void look_ahead() {
    has_ahead_ = next_ < schedule_.pieces();
    ahead_ = has_ahead_ ? schedule_.work(next_) : Work{};
    next_ += stride_;
  }

 private:
  __device__ void resolve() {
    if (schedule_.known_on_host()) return;
    open();
    schedule_ = schedule_.resolve();
    look_ahead();
  }

  Schedule schedule_;
  int next_;
  int stride_;
  bool is_open_ = false;
  bool has_ahead_ = false;
  Work ahead_{};
};

}  // namespace gpuprim::gemm
