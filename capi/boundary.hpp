// What every entry point does at the edge of the ABI: decode structs and handles, and turn exceptions into a status.
#pragma once

#include <span>
#include <string_view>

#include "gpuprim.h"
#include "runtime/error.hpp"
#include "runtime/queue.hpp"

namespace gpuprim::capi {

// Call inside a catch block.
gpuprim_status report_current_exception(gpuprim_error* error) noexcept;

// Cuts `text` to fit, and terminates it.
void copy_text(std::span<char> destination, std::string_view text) noexcept;

// Copy between our struct and a caller's that may be from an older or newer header.
void read_sized(const void* theirs, void* ours, size_t our_size);
void write_sized(const void* ours, size_t our_size, void* theirs);

template <class Body>
gpuprim_status guarded(gpuprim_error* error, Body body) noexcept {
  try {
    body();
    return GPUPRIM_OK;
  } catch (...) {
    return report_current_exception(error);
  }
}

template <class T>
T& required(T* pointer, std::string_view name) {
  require(pointer != nullptr, name, " is NULL");
  return *pointer;
}

// The object behind an opaque handle.
template <class Object, class Handle>
Object& unwrap(Handle* handle, std::string_view name) {
  return required(reinterpret_cast<Object*>(handle), name);
}

template <class Args>
Args decode(const Args* args) {
  Args ours{};
  read_sized(args, &ours, sizeof(ours));
  return ours;
}

// For calls that queue no work and must get through, such as clean-up: a pending fault stays pending.
template <class Body>
gpuprim_status with_queue(gpuprim_queue* handle, gpuprim_error* error, Body body) noexcept {
  return guarded(error, [&] {
    Queue& queue = unwrap<Queue>(handle, "queue");
    const Queue::Call call(queue);
    body(queue);
  });
}

// For calls that queue or wait for work: a pending fault is returned instead.
template <class Body>
gpuprim_status use_queue(gpuprim_queue* handle, gpuprim_error* error, Body body) noexcept {
  return with_queue(handle, error, [&](Queue& queue) {
    queue.report_faults();
    body(queue);
  });
}

template <class Args>
gpuprim_status run_operation(void (*run)(Queue&, const Args&), gpuprim_queue* handle, const Args* args,
                             gpuprim_error* error) noexcept {
  return use_queue(handle, error, [&](Queue& queue) { run(queue, decode(args)); });
}

}  // namespace gpuprim::capi
