// The three-dimensional memory that CUDA's 3D copies describe.
#pragma once

#include "cuda_runtime_api.h"

namespace streamsim {

// Returns the first byte that a copy has of one of its slices.
inline char *firstByte(const cudaPitchedPtr &memory, const cudaPos &at, size_t slice = 0) {
  return static_cast<char *>(memory.ptr) + ((at.z + slice) * memory.ysize + at.y) * memory.pitch + at.x;
}

}  // namespace streamsim
