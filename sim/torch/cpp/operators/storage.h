// The operators that make, resize and hold a device's memory.
#pragma once

#include <ATen/core/Tensor.h>
#include <torch/library.h>

namespace streamsim {

// Gives a storage a new block on the current stream, and copies what fits.
void resizeStorage(const c10::Storage &storage, size_t size);

// The same, unless it is large enough.
void growStorage(const c10::Storage &storage, size_t size);

void registerStorageKernels(torch::Library &aten);

}  // namespace streamsim
