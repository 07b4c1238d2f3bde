#pragma once

#include <cstdint>

#include "support/cuda_check.hpp"

namespace gpuprim::test {

template <class... Parameters>
uint64_t function_of(void (*kernel)(Parameters...)) {
  cudaFunction_t function = nullptr;
  must(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(kernel)));
  return reinterpret_cast<uint64_t>(function);
}

}  // namespace gpuprim::test
