// A checked tensor view, and the requirements that operations place on one.
#pragma once

#include <array>
#include <initializer_list>
#include <string>

#include "gpuprim.h"
#include "runtime/dtype.hpp"

namespace gpuprim {

struct Tensor {
  const char* name = "";  // The args field, for messages.
  uint64_t address = 0;
  Dtype dtype = Dtype::kNone;
  int rank = 0;
  std::array<int64_t, GPUPRIM_MAX_RANK> shape{};
  std::array<int64_t, GPUPRIM_MAX_RANK> strides{};  // Always filled in, row-major if the caller gave none.
  int64_t elements = 0;
  int64_t span_bytes = 0;  // From the first element to the end of the last.

  // Both refuse a malformed view. They cannot see whether its memory exists: Queue::check_memory does.
  static Tensor required(const char* name, const gpuprim_tensor& view);
  static Tensor optional(const char* name, const gpuprim_tensor& view);

  bool present() const { return dtype != Dtype::kNone; }
  bool empty() const { return elements == 0; }
  bool contiguous() const;
  bool same_view_as(const Tensor& other) const;

  template <class T = void>
  T* data() const {
    return reinterpret_cast<T*>(address);
  }

  void require_rank(int expected) const;
  void require_dtype(std::initializer_list<Dtype> allowed) const;
  void require_contiguous() const;
};

// "a (bf16 4x8, strides 8, 1)"
std::string to_text(const Tensor& tensor);

}  // namespace gpuprim
