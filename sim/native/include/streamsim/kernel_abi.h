// What a launch and a running kernel ask of the runtime.
#pragma once

#include <stdint.h>

#include "types.h"

// What stands between <<< and >>>.
struct streamsimConfig {
  const char *name;
  bool perThread;
  dim3 grid, block;
  size_t shared;
  cudaStream_t stream;

  // The rest is the runtime's.
  streamsimConfig *outer = nullptr;
  uintptr_t pc = 0;
  int exceptions = 0;
  cudaError_t result = cudaSuccess;
};

#pragma GCC visibility push(default)
extern "C" {

void streamsimBeginLaunch(streamsimConfig *config);
// Launches with the latest configuration that has begun. The runtime copies the size
// bytes at closure, and has each thread of the grid call run with the copy.
void streamsimSubmit(const char *kernel, void (*run)(void *), const void *closure, size_t size);
// Returns what the launch came to. It is an error if nothing was submitted.
cudaError_t streamsimEndLaunch(streamsimConfig *config);

// Waits for the block's other threads, and returns how many passed a true vote.
// live is set to how many took part.
int streamsimSyncBlock(int vote, int *live);

// Waits for the lanes in mask, and returns the 32 values that the warp's lanes passed.
// present is set to the lanes that took part.
const uint64_t *streamsimSyncWarp(unsigned mask, uint64_t value, unsigned *present);

void *streamsimDynamicShared();
[[noreturn]] void streamsimTrap();
}
#pragma GCC visibility pop

#define STREAMSIM_COORDINATES(X) X(threadIdx) X(blockIdx) X(blockDim) X(gridDim)
