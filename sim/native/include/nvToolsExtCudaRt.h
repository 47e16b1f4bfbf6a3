/* NVTX's names for the runtime's objects, which reports show. */
#pragma once
#pragma GCC system_header

#include "cuda_runtime_api.h"
#include "nvToolsExt.h"

#define STREAMSIM_NAMES(form, Char)                                                    \
  static inline void nvtxNameCudaDevice##form(int device, const Char *name) {}         \
  static inline void nvtxNameCudaStream##form(cudaStream_t stream, const Char *name) { \
    streamsimNameHandle(0, stream, STREAMSIM_TEXT_##form(name));                       \
  }                                                                                    \
  static inline void nvtxNameCudaEvent##form(cudaEvent_t event, const Char *name) {    \
    streamsimNameHandle(1, event, STREAMSIM_TEXT_##form(name));                        \
  }
STREAMSIM_NAMES(A, char)
STREAMSIM_NAMES(W, wchar_t)
#undef STREAMSIM_NAMES

#define nvtxNameCudaDevice nvtxNameCudaDeviceA
#define nvtxNameCudaStream nvtxNameCudaStreamA
#define nvtxNameCudaEvent nvtxNameCudaEventA
