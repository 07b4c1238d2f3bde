#pragma once

namespace gpuprim {

// The 16 bytes that start `shift` bytes into two adjacent vectors. Selects, since registers cannot be indexed.
__device__ inline uint4 realign(uint4 low, uint4 high, unsigned shift) {
  unsigned words[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
  for (int i = 0; i < 6; ++i) words[i] = (shift & 8) != 0 ? words[i + 2] : words[i];
#pragma unroll
  for (int i = 0; i < 5; ++i) words[i] = (shift & 4) != 0 ? words[i + 1] : words[i];
#pragma unroll
  for (int i = 0; i < 4; ++i) words[i] = __funnelshift_r(words[i], words[i + 1], shift * 8);
  return {words[0], words[1], words[2], words[3]};
}

}  // namespace gpuprim
