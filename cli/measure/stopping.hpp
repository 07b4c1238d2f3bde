#pragma once

#include <vector>

#include "measure/settings.hpp"

namespace gpuprim::cli {

// Why sampling should stop ("samples", "precision", "time" or "sample_limit"), or null to go on. `series` holds the
// samples of the library and of each peer, equally many of each.
const char* reason_to_stop(const Settings& settings, const std::vector<const std::vector<double>*>& series,
                           double seconds);

}  // namespace gpuprim::cli
