// Shared-memory tiles, and the tensor maps that move them. A tile's type carries its swizzle, so its map, its indexing
// and its wgmma descriptor cannot disagree. Compiles as plain C++ too.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <array>
#include <cstdint>

namespace gpuprim {

// The span within which 16-byte chunks are permuted, by row, to spread a column over the banks.
enum class Swizzle : uint8_t { kNone = 16, k32B = 32, k64B = 64, k128B = 128 };

// A pattern repeats every 8 spans, and is tied to the shared-memory address.
constexpr unsigned tile_alignment(Swizzle swizzle) { return 8 * static_cast<unsigned>(swizzle); }

template <class T, unsigned Rows, unsigned Columns, Swizzle Pattern = Swizzle::kNone>
struct alignas(tile_alignment(Pattern)) Tile {
  using Element = T;
  static constexpr unsigned kRows = Rows;
  static constexpr unsigned kColumns = Columns;
  static constexpr Swizzle kSwizzle = Pattern;
  static constexpr unsigned kRowBytes = Columns * sizeof(T);
  static constexpr unsigned kBytes = Rows * kRowBytes;

  static_assert(sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8, "TMA moves 1 to 8 bytes apiece");
  static_assert(Rows >= 1 && Rows <= 256 && Columns >= 1 && Columns <= 256, "a TMA box has 1 to 256 elements a side");
  static_assert(kRowBytes % 16 == 0, "a row is a multiple of 16 bytes");
  static_assert(Pattern == Swizzle::kNone || kRowBytes == static_cast<unsigned>(Pattern),
                "a swizzled row is exactly as wide as its pattern");

  // Elements stay adjacent within each aligned 16 bytes.
  __host__ __device__ static constexpr unsigned index(unsigned row, unsigned column) {
    const unsigned byte = row * kRowBytes + column * sizeof(T);
    return (byte ^ (byte >> 3 & (static_cast<unsigned>(Pattern) - 16))) / sizeof(T);
  }
  __host__ __device__ T& operator()(unsigned row, unsigned column) { return elements[index(row, column)]; }
  __host__ __device__ const T& operator()(unsigned row, unsigned column) const { return elements[index(row, column)]; }

  T elements[Rows * Columns];
};

// A tensor in global memory, innermost axis first. That axis is contiguous, and runs along a tile's rows.
template <unsigned Rank>
struct TiledTensor {
  static_assert(Rank >= 2 && Rank <= 5, "tiles come from tensors of rank 2 to 5");

  const void* data;                             // A multiple of 16.
  std::array<uint64_t, Rank> shape;             // Each from 1 to 2^32.
  std::array<uint64_t, Rank - 1> stride_bytes;  // Of the outer axes. Multiples of 16, below 2^40.
};

// Pass it to a kernel as (part of) a `const __grid_constant__` parameter.
template <class TileType, unsigned Rank = 2>
struct TileMap {
  CUtensorMap descriptor;

  // Needs a current CUDA context. Each transfer moves `rows` rows: fewer than the tile has when blocks share its
  // loading, or when the tensor is shorter.
  CUresult encode(const TiledTensor<Rank>& tensor, unsigned rows = TileType::kRows) {
    static const auto encode_tiled = [] {
      void* function = nullptr;
      cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, cudaEnableDefault, nullptr);
      return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function);
    }();
    if (encode_tiled == nullptr) return CUDA_ERROR_NOT_FOUND;
    if (rows > TileType::kRows) return CUDA_ERROR_INVALID_VALUE;
    const std::array<uint32_t, 5> box{TileType::kColumns, rows, 1, 1, 1};
    const std::array<uint32_t, 5> every_element{1, 1, 1, 1, 1};
    return encode_tiled(&descriptor, data_type(), Rank, const_cast<void*>(tensor.data), tensor.shape.data(),
                        tensor.stride_bytes.data(), box.data(), every_element.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
                        swizzle(), CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  }

 private:
  // Copies and zero fill only care about the size.
  static constexpr CUtensorMapDataType data_type() {
    switch (sizeof(typename TileType::Element)) {
      case 1:
        return CU_TENSOR_MAP_DATA_TYPE_UINT8;
      case 2:
        return CU_TENSOR_MAP_DATA_TYPE_UINT16;
      case 4:
        return CU_TENSOR_MAP_DATA_TYPE_UINT32;
      default:
        return CU_TENSOR_MAP_DATA_TYPE_UINT64;
    }
  }

  static constexpr CUtensorMapSwizzle swizzle() {
    switch (TileType::kSwizzle) {
      case Swizzle::k32B:
        return CU_TENSOR_MAP_SWIZZLE_32B;
      case Swizzle::k64B:
        return CU_TENSOR_MAP_SWIZZLE_64B;
      case Swizzle::k128B:
        return CU_TENSOR_MAP_SWIZZLE_128B;
      default:
        return CU_TENSOR_MAP_SWIZZLE_NONE;
    }
  }
};

}  // namespace gpuprim
