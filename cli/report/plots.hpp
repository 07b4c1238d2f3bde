#pragma once

#include "report/markup.hpp"
#include "report/slices.hpp"

namespace gpuprim::cli {

// Throughput and speed-up along a slice's axis, beside the fastest peer and the hardware's limit.
Markup plot_slice(const Slice& slice, const Environment& environment);

}  // namespace gpuprim::cli
