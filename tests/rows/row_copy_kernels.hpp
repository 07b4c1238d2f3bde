// Kernels that use <gpuprim/row_copy.cuh> as its users would.
#pragma once

#include <vector>

namespace gpuprim::test {

struct Upsert {
  const char* values;
  const int* slots;  // Negative for a key that was refused.
  int count;
  char* table;
  unsigned row_bytes;
};

struct UpsertKernel {
  const char* name;
  int word_bytes;
  void (*launch)(void* stream, const Upsert& upsert);
};

std::vector<UpsertKernel> upsert_kernels();

}  // namespace gpuprim::test
