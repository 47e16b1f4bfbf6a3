// The C++ forms of the calls about launches and graphs. Only cuda_runtime.h includes this.
#pragma once

namespace streamsim {

template <class T>
struct Same {
  using Type = T;
};

// Its parameters are the kernel's, so the arguments have been converted as for a launch.
template <class... P>
STREAMSIM_INLINE cudaError_t launchEx(const cudaLaunchConfig_t *config, void (*kernel)(P...), typename Same<P>::Type... values) {
  void *addresses[] = {const_cast<void *>(static_cast<const volatile void *>(__builtin_addressof(values)))..., nullptr};
  return cudaLaunchKernelExC(config, (const void *)kernel, addresses);
}

}  // namespace streamsim

template <class... P, class... A>
STREAMSIM_INLINE cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(P...), A &&...arguments) {
  return streamsim::launchEx(config, kernel, static_cast<A &&>(arguments)...);
}

// This is the form from before CUDA 12.
STREAMSIM_INLINE cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphNode_t *errorNode,
                                                 cudaGraphExecUpdateResult *result) {
  cudaGraphExecUpdateResultInfo info = {};
  const cudaError_t error = cudaGraphExecUpdate(executable, graph, &info);
  if (errorNode) *errorNode = info.errorNode;
  if (result) *result = info.result;
  return error;
}

// Returns the largest block, of whole warps, whose shared memory fits.
template <class SharedBytes, class Kernel>
STREAMSIM_INLINE cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int *blocks, int *threads, Kernel kernel, SharedBytes sharedBytes,
                                                                            int limit = 0) {
  const int warp = 32;
  for (int size = limit > 0 && limit < 1024 ? limit : 1024;; size = (size - 1) / warp * warp) {
    const cudaError_t error = cudaOccupancyMaxPotentialBlockSize(blocks, threads, kernel, sharedBytes(size), size);
    if (error || *blocks > 0 || size <= warp) return error;
  }
}
