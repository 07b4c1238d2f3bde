#include <cstddef>
#include <cstring>

#include "tile_copy/problem.hpp"

namespace gpuprim::tile_copy {

void run_on_host(const Problem& problem) {
  const Tensor& source = problem.source;
  const Tensor& destination = problem.destination;
  const int size = size_of(source.dtype);
  for (int64_t element = 0; element < destination.elements; ++element) {
    int64_t from = 0;
    int64_t to = 0;
    bool inside = true;
    int64_t rest = element;
    for (int axis = destination.rank - 1; axis >= 0; --axis) {
      const int64_t index = rest % destination.shape[axis];
      const int64_t source_index = problem.origin[axis] + index;
      rest /= destination.shape[axis];
      inside = inside && source_index >= 0 && source_index < source.shape[axis];
      if (inside) from += source_index * source.strides[axis];
      to += index * destination.strides[axis];
    }
    std::byte* target = destination.data<std::byte>() + to * size;
    if (inside) {
      std::memcpy(target, source.data<std::byte>() + from * size, size);
    } else {
      std::memset(target, 0, size);
    }
  }
}

}  // namespace gpuprim::tile_copy
