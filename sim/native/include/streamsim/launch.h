// What clang makes of a launch. It calls __cudaPushCallConfiguration with what stands between <<< and >>>,
// and then a stub that has the kernel's signature. That calls __cudaPopCallConfiguration and cudaLaunchKernel.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "../cuda_runtime_api.h"

struct streamsimConfig {
  bool perThread;
  dim3 grid, block;
  size_t shared;
  cudaStream_t stream;
  streamsimConfig *outer;
  uintptr_t pc;
  int exceptions;
};

#pragma GCC visibility push(default)
extern "C" {
// Fills in the configuration. Stated is how many of shared and stream the source gives, leaving out zeros at the end.
void streamsimBeginLaunch(streamsimConfig *config, dim3 grid, dim3 block, size_t shared, cudaStream_t stream, bool perThread, int stated);
// It is an error if no stub has taken the launch.
void streamsimEndLaunch(streamsimConfig *config);
// Returns how many threads a block of the kernel may have.
int streamsimMostThreads(const void *kernel);
}
#pragma GCC visibility pop

#ifdef __CUDA__

namespace streamsim {

// As a default argument, a Launch lives until the stub has returned.
struct Launch {
  union {
    streamsimConfig config;
  };

  __attribute__((always_inline)) Launch() {}
  __attribute__((always_inline)) ~Launch() { streamsimEndLaunch(&config); }
};

}  // namespace streamsim

// Inlining lets a report name the caller's line, not ours.
static inline __attribute__((always_inline)) unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0,
                                                                                  cudaStream_t stream = 0,
                                                                                  streamsim::Launch &&launch = streamsim::Launch()) {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  const bool perThread = true;
#else
  const bool perThread = false;
#endif
  const int stated = !__builtin_constant_p(!stream) || stream ? 2 : !__builtin_constant_p(shared) || shared;
  streamsimBeginLaunch(&launch.config, grid, block, shared, stream, perThread, stated);
  return 0;
}

#endif
