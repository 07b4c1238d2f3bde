#include "boundary.hpp"

#include <algorithm>
#include <cstring>
#include <new>

namespace gpuprim::capi {
namespace {

// Larger sizes are taken for uninitialised memory.
constexpr uint32_t kLargestStruct = 8192;

uint32_t stated_size(const void* theirs, std::string_view name) {
  require(theirs != nullptr, name, " is NULL");
  uint32_t size = 0;
  std::memcpy(&size, theirs, sizeof(size));
  // Every struct is a whole number of 8-byte words, so no other size ends between two fields.
  require(size != 0 && size % 8 == 0 && size <= kLargestStruct, name, ".struct_size is ", size,
          "; set it to the sizeof the struct");
  return size;
}

gpuprim_status report(gpuprim_error* error, gpuprim_status status, const char* message, int cuda_error = 0) noexcept {
  if (error != nullptr) {
    error->status = status;
    error->cuda_error = cuda_error;
    copy_text(error->message, message);
  }
  return status;
}

}  // namespace

gpuprim_status report_current_exception(gpuprim_error* error) noexcept {
  try {
    throw;
  } catch (const Error& failure) {
    return report(error, failure.status(), failure.what(), failure.cuda_error());
  } catch (const std::bad_alloc&) {
    return report(error, GPUPRIM_ERROR_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception& failure) {
    return report(error, GPUPRIM_ERROR_INTERNAL, failure.what());
  } catch (...) {
    return report(error, GPUPRIM_ERROR_INTERNAL, "unknown exception");
  }
}

void copy_text(std::span<char> destination, std::string_view text) noexcept {
  const size_t length = std::min(text.size(), destination.size() - 1);
  *std::copy_n(text.begin(), length, destination.begin()) = '\0';
}

void read_sized(const void* theirs, void* ours, size_t our_size) {
  const size_t size = stated_size(theirs, "args");
  const auto* bytes = static_cast<const unsigned char*>(theirs);
  for (size_t at = our_size; at < size; ++at) {
    require_supported(bytes[at] == 0, "args sets byte ", at, ", beyond the ", our_size,
                      " that this library knows; use a newer library");
  }
  std::memcpy(ours, theirs, std::min(size, our_size));
}

void write_sized(const void* ours, size_t our_size, void* theirs) {
  const uint32_t size = stated_size(theirs, "info");
  std::memset(theirs, 0, size);
  std::memcpy(theirs, ours, std::min<size_t>(size, our_size));
  std::memcpy(theirs, &size, sizeof(size));
}

}  // namespace gpuprim::capi
