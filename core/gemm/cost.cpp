#include "gemm/cost.hpp"

#include <algorithm>
#include <cmath>

namespace gpuprim::gemm {
namespace {

constexpr double kClock = 1700;
constexpr double kDram = 3.0e6;
constexpr double kL2 = 5.5e6;

double overlap(double first, double second) { return std::max(first, second) + 0.08 * std::min(first, second); }

}  // namespace

double estimate_microseconds(const Plan& plan, const Shape& shape, const DeviceProperties& device) {
  const Member& member = plan.member;
  const Schedule schedule = plan.schedule(shape);
  const double m = shape.size.m, n = shape.size.n, k = shape.size.k;
  const double rows = std::min<double>(m, member.tile.m), columns = std::min<double>(n, member.tile.n);
  const bool split = member.kernel == Kernel::kWgmmaSplit;
  const double bytes = split ? 6 : shape.f32 ? 4 : 2;
  double cycles = member.tile.area() / 32.0;
  if (member.uses_tma())
    cycles = std::max({cycles, member.tile.m / 64 * (80.0 + member.tile.n), 180.0}) * (split ? 6 : 1);
  if (member.kernel == Kernel::kMma) cycles = cycles * 2.5 + 200;
  if (member.kernel == Kernel::kFma) cycles = cycles * 12 + 200;
  const double load = (rows / plan.cluster.n + columns / plan.cluster.m) * member.depth() * bytes;
  const auto waves = [&](double pieces, double steps, bool fast) {
    if (pieces == 0) return 0.0;
    const double blocks = pieces * plan.cluster.area();
    const double rounds = std::ceil(blocks / device.multiprocessors);
    const double latency = member.uses_tma() ? 0 : std::ceil(pieces / plan.wave) * (steps + 1) * 0.8;
    const double compute = rounds * (steps * cycles + 300 + rows * columns * (fast ? 0.015 : 0.1)) / kClock;
    return overlap(overlap(compute, latency), blocks * steps * load / kL2);
  };
  const int sliced = schedule.sliced_tiles();
  const bool fast = shape.d.aligned && shape.d.row_major && shape.output_bytes == 2 && member.tile.n >= 64;
  double time = waves(schedule.tiles() - sliced, schedule.steps, fast) +
                waves(sliced * schedule.slices, ceil_div(schedule.steps, schedule.slices), false);
  const double a = m * k * shape.a_count, b = n * k * shape.b_count;
  const double active = std::min<double>(schedule.pieces() * plan.cluster.area(), device.multiprocessors);
  time =
      overlap(time, ((a + b) * bytes + m * n * shape.size.batch * shape.output_bytes) / std::min(kDram, active * 5e4));
  if (sliced > 0) time += 2 + sliced * schedule.slices * plan.cluster.area() * rows * columns * 4 / kDram;
  if (split) return time + 4 + (a + b) * 10 / kDram;
  if (plan.copies(shape.a)) time += 1.5 + a * 4 / kDram;
  if (plan.copies(shape.b)) time += 1.5 + b * 4 / kDram;
  return time + (plan.cluster.area() > 1 ? 0.3 : 0);
}

}  // namespace gpuprim::gemm
