#include "gemm/plan_cache.hpp"

#include <array>
#include <mutex>

namespace gpuprim::gemm {
namespace {

struct Key {
  Shape shape;
  DeviceProperties device;
  Choices forced;

  bool operator==(const Key&) const = default;
};

struct Entry {
  std::mutex mutex;
  Key key;  // Starts as an empty shape, which nobody asks for.
  Plan plan;
};

constexpr int kIndexBits = 9;

size_t index_of(const Shape& shape) {
  const int64_t layouts = (shape.a.row_major ? 1 : 0) + (shape.b.row_major ? 2 : 0) + (shape.f32 ? 4 : 0);
  uint64_t hash = 0;
  for (const int64_t part : {shape.size.batch, shape.size.m, shape.size.n, shape.size.k, layouts}) {
    hash = (hash ^ hash >> 29 ^ part) * 0x9e3779b97f4a7c15U;
  }
  return hash >> (64 - kIndexBits);
}

}  // namespace

Plan cached_plan(const Shape& shape, const DeviceProperties& device, const Choices& forced) {
  static std::array<Entry, 1 << kIndexBits> entries;
  const Key key{shape, device, forced};
  Entry& entry = entries.at(index_of(shape));
  const std::scoped_lock lock(entry.mutex);
  if (entry.key != key) {
    entry.plan = make_plan(shape, device, forced);
    entry.key = key;
  }
  return entry.plan;
}

}  // namespace gpuprim::gemm
