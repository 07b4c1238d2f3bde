#include "gemm/options.hpp"

#include <algorithm>
#include <span>

#include "runtime/error.hpp"

namespace gpuprim::gemm {
namespace {

constexpr int kDefaultScratchKib = 1 << 20;

std::vector<TileShape> distinct_tiles() {
  std::vector<TileShape> tiles;
  for (const Member& member : kFamily) {
    if (std::ranges::find(tiles, member.tile) == tiles.end()) tiles.push_back(member.tile);
  }
  return tiles;
}

std::vector<std::string> names_of(std::span<const TileShape> shapes) {
  std::vector<std::string> names;
  for (const TileShape& shape : shapes) names.push_back(concat(shape.m, "x", shape.n));
  return names;
}

const std::vector<TileShape> kTiles = distinct_tiles();

const Option kKernel{"gemm.kernel", "The main kernel", {kKernelNames.begin(), kKernelNames.end()}};
const Option kTile{"gemm.tile", "Rows and columns of D for each block", names_of(kTiles)};
const Option kCluster{"gemm.cluster", "Blocks along M and N that share their loads", names_of(kClusters)};
const Option kStages{"gemm.stages", "Depth of the wgmma pipeline", 2, kMaxStages};
const Option kSlices{"gemm.slices", "Pieces of K for each tile of a last wave that is not full", 1, 512};
const Option kGather{"gemm.gather", "Add the slices of a tile within a cluster", {"false", "true"}};
const Option kBand{"gemm.band", "Rows of tiles that are walked together", {"1", "2", "4", "8", "16", "32"}};
const Option kSwap{"gemm.swap", "Compute the transposed product", {"false", "true"}};
const Option kScratch{"gemm.scratch_kib", "Most memory for copies of the operands", 1, 16 << 20};

}  // namespace

Choices forced_choices(const OptionValues& options) {
  Choices forced{.stages = options.get(kStages), .slices = options.get(kSlices), .band_shift = options.get(kBand)};
  if (const auto kernel = options.get(kKernel)) forced.kernel = static_cast<Kernel>(*kernel);
  if (const auto tile = options.get(kTile)) forced.tile = kTiles.at(*tile);
  if (const auto cluster = options.get(kCluster)) forced.cluster = kClusters.at(*cluster);
  if (const auto swap = options.get(kSwap)) forced.swapped = *swap == 1;
  if (const auto gather = options.get(kGather)) forced.gathered = *gather == 1;
  return forced;
}

int64_t scratch_limit_bytes(const OptionValues& options) {
  return int64_t{options.get(kScratch).value_or(kDefaultScratchKib)} << 10;
}

}  // namespace gpuprim::gemm
