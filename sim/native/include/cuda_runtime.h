/* The CUDA runtime, simulated: the C calls, their C++ overloads, and what kernels use. */
#pragma once
#pragma GCC system_header /* a program's warning options are not meant for us, nor for what we include */
#define __CUDA_RUNTIME_H__

#include "cuda_runtime_api.h"

#ifdef __cplusplus

// Inlining lets a report name the caller's line, not ours.
#define STREAMSIM_INLINE static inline __attribute__((always_inline))

#ifdef __CUDA__
#include "streamsim/atomics.h"
#include "streamsim/device.h"
#include "streamsim/integers.h"
#include "streamsim/math.h"
#include "streamsim/rounded.h"
#endif
#include "streamsim/launch.h"

template <class... P>
STREAMSIM_INLINE cudaError_t cudaLaunchKernel(void (*kernel)(P...), dim3 grid, dim3 block, void **values, size_t shared = 0,
                                              cudaStream_t stream = 0) {
  return cudaLaunchKernel((const void *)kernel, grid, block, values, shared, stream);
}

template <class T>
STREAMSIM_INLINE cudaError_t cudaMalloc(T **pointer, size_t size) {
  return cudaMalloc((void **)pointer, size);
}
template <class T>
STREAMSIM_INLINE cudaError_t cudaMallocPitch(T **pointer, size_t *pitch, size_t width, size_t height) {
  return cudaMallocPitch((void **)pointer, pitch, width, height);
}
template <class T>
STREAMSIM_INLINE cudaError_t cudaMallocManaged(T **pointer, size_t size, unsigned flags = cudaMemAttachGlobal) {
  return cudaMallocManaged((void **)pointer, size, flags);
}
template <class T>
STREAMSIM_INLINE cudaError_t cudaMallocAsync(T **pointer, size_t size, cudaStream_t stream) {
  return cudaMallocAsync((void **)pointer, size, stream);
}
template <class T>
STREAMSIM_INLINE cudaError_t cudaMallocFromPoolAsync(T **pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
  return cudaMallocFromPoolAsync((void **)pointer, size, pool, stream);
}
template <class T>
STREAMSIM_INLINE cudaError_t cudaHostAlloc(T **pointer, size_t size, unsigned flags) {
  return cudaHostAlloc((void **)pointer, size, flags);
}
template <class T>
STREAMSIM_INLINE cudaError_t cudaMallocHost(T **pointer, size_t size, unsigned flags = 0) {
  return cudaHostAlloc((void **)pointer, size, flags);
}
template <class T>
STREAMSIM_INLINE cudaError_t cudaHostGetDevicePointer(T **device, void *host, unsigned flags) {
  return cudaHostGetDevicePointer((void **)device, host, flags);
}

template <class... P>
STREAMSIM_INLINE cudaError_t cudaFuncSetCacheConfig(void (*kernel)(P...), cudaFuncCache preference) {
  return cudaFuncSetCacheConfig((const void *)kernel, preference);
}
template <class... P>
STREAMSIM_INLINE cudaError_t cudaFuncSetAttribute(void (*kernel)(P...), cudaFuncAttribute attribute, int value) {
  return cudaFuncSetAttribute((const void *)kernel, attribute, value);
}
template <class... P>
STREAMSIM_INLINE cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, void (*kernel)(P...)) {
  return cudaFuncGetAttributes(attributes, (const void *)kernel);
}
template <class... P>
STREAMSIM_INLINE cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, void (*kernel)(P...),
                                                                           int threads, size_t shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads, shared);
}
template <class Kernel>
STREAMSIM_INLINE cudaError_t cudaOccupancyMaxPotentialBlockSize(int *blocks, int *threads, Kernel kernel,
                                                                size_t shared = 0, int limit = 0) {
  int processors = 0;
  const int most = streamsimMostThreads((const void *)kernel);
  *threads = limit > 0 && limit < most ? limit : most;
  cudaError_t error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, *threads, shared);
  if (!error) error = cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0);
  if (!error) *blocks *= processors;
  return error;
}

STREAMSIM_INLINE cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned flags) {
  return cudaEventCreateWithFlags(event, flags);
}
STREAMSIM_INLINE cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph, cudaGraphNode_t *,
                                                  char *, size_t) {
  return cudaGraphInstantiateWithFlags(executable, graph, 0);
}

template <class T>
STREAMSIM_INLINE cudaError_t cudaGetSymbolAddress(void **pointer, const T &symbol) {
  return cudaGetSymbolAddress(pointer, (const void *)&symbol);
}
template <class T>
STREAMSIM_INLINE cudaError_t cudaGetSymbolSize(size_t *size, const T &symbol) {
  return cudaGetSymbolSize(size, (const void *)&symbol);
}
template <class T>
STREAMSIM_INLINE cudaError_t cudaMemcpyToSymbol(const T &symbol, const void *src, size_t size, size_t offset = 0,
                                                cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpyToSymbol((const void *)&symbol, src, size, offset, kind);
}
template <class T>
STREAMSIM_INLINE cudaError_t cudaMemcpyFromSymbol(void *dst, const T &symbol, size_t size, size_t offset = 0,
                                                  cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpyFromSymbol(dst, (const void *)&symbol, size, offset, kind);
}
template <class T>
STREAMSIM_INLINE cudaError_t cudaMemcpyToSymbolAsync(const T &symbol, const void *src, size_t size, size_t offset = 0,
                                                     cudaMemcpyKind kind = cudaMemcpyHostToDevice,
                                                     cudaStream_t stream = 0) {
  return cudaMemcpyToSymbolAsync((const void *)&symbol, src, size, offset, kind, stream);
}
template <class T>
STREAMSIM_INLINE cudaError_t cudaMemcpyFromSymbolAsync(void *dst, const T &symbol, size_t size, size_t offset = 0,
                                                       cudaMemcpyKind kind = cudaMemcpyDeviceToHost,
                                                       cudaStream_t stream = 0) {
  return cudaMemcpyFromSymbolAsync(dst, (const void *)&symbol, size, offset, kind, stream);
}

#include "streamsim/overloads.h"

#endif
