// The host's side of a fault word.
#pragma once

#include <cuda.h>

#include <gpuprim/fault.cuh>

namespace gpuprim {

// Names an operation in fault messages. Define one at namespace scope beside the operation.
class FaultSource {
 public:
  explicit FaultSource(const char* operation);
  unsigned index() const { return index_; }

 private:
  unsigned index_;
};

// Owns one word. Whatever may still write to it (a queue, a graph, a barrier) shares ownership. The destructor does not
// call CUDA, so it may run anywhere.
class FaultSlot {
 public:
  // Maps the word into `context`, which must be current. Null is the host back end.
  explicit FaultSlot(CUcontext context);
  ~FaultSlot();
  FaultSlot(const FaultSlot&) = delete;
  FaultSlot& operator=(const FaultSlot&) = delete;

  FaultWord word(const FaultSource& source) const { return {mapped_, source.index()}; }
  bool raised() const;
  // Clears the word and throws what it held, if anything.
  void report();

 private:
  CUcontext context_;
  unsigned long long* word_;
  unsigned long long* mapped_;
};

}  // namespace gpuprim
