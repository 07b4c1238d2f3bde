#include "support/buffer.hpp"

#include <algorithm>

#include "support/outcome.hpp"

namespace gpuprim::test {
namespace {

constexpr size_t kGuardBytes = 1024;

void expect_guard_intact(gpuprim_queue* queue, uint64_t address, size_t bytes, const char* side) {
  std::vector<uint8_t> guard(bytes);
  ASSERT_THAT(call(gpuprim_download, queue, guard.data(), address, bytes), Succeeds());
  EXPECT_EQ(static_cast<size_t>(std::ranges::count(guard, Buffer::kPoison)), bytes)
      << "bytes were written " << side << " a buffer";
}

}  // namespace

gpuprim_tensor view_of(uint64_t address, gpuprim_dtype dtype, const std::vector<int64_t>& shape,
                       const std::vector<int64_t>& strides) {
  gpuprim_tensor view{};
  view.address = address;
  view.dtype = dtype;
  view.rank = static_cast<int32_t>(shape.size());
  view.flags = strides.empty() ? 0 : GPUPRIM_TENSOR_STRIDED;
  std::ranges::copy(shape, view.shape);
  std::ranges::copy(strides, view.strides);
  return view;
}

Buffer::Buffer(gpuprim_queue* queue, size_t bytes, size_t offset, int32_t kind) : queue_(queue), bytes_(bytes) {
  const size_t total = kGuardBytes + offset + bytes + kGuardBytes;
  must(gpuprim_allocate, queue, kind, total, &allocation_);
  must(gpuprim_fill, queue, allocation_, kPoison, total);
  address_ = allocation_ + kGuardBytes + offset;
}

Buffer::~Buffer() {
  expect_guard_intact(queue_, allocation_, address_ - allocation_, "before");
  expect_guard_intact(queue_, address_ + bytes_, kGuardBytes, "after");
  EXPECT_THAT(call(gpuprim_free, queue_, allocation_), Succeeds());
}

void Buffer::fill(uint8_t value) const { must(gpuprim_fill, queue_, address_, value, bytes_); }

void Buffer::upload(size_t offset, const void* source, size_t bytes) const {
  must(gpuprim_upload, queue_, address_ + offset, source, bytes);
}

void Buffer::download(void* destination, uint64_t source, size_t bytes) const {
  must(gpuprim_download, queue_, destination, source, bytes);
}

}  // namespace gpuprim::test
