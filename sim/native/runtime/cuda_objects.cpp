// CUDA's calls that make, query and destroy streams, events, memory and graphs.
#include "cuda_call.h"

using namespace streamsim;

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
  REQUIRE_OUTPUT(stream);
  return CALL(goStreamCreate, handleAt(stream), true, 0);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
  REQUIRE_OUTPUT(stream);
  REQUIRE_FLAGS(cudaStreamNonBlocking);
  return CALL(goStreamCreate, handleAt(stream), !flags, 0);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority) {
  REQUIRE_OUTPUT(stream);
  REQUIRE_FLAGS(cudaStreamNonBlocking);
  return CALL(goStreamCreate, handleAt(stream), !flags, priority);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) { return CALL(goStreamDestroy, uintptr_t(stream)); }

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags) {
  REQUIRE_OUTPUT(flags);
  bool blocking;
  int priority;
  TRY(goStreamInfo, uintptr_t(stream), &blocking, &priority);
  *flags = blocking ? cudaStreamDefault : cudaStreamNonBlocking;
  return cudaSuccess;
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority) {
  REQUIRE_OUTPUT(priority);
  bool blocking;
  return CALL(goStreamInfo, uintptr_t(stream), &blocking, priority);
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
  REQUIRE_OUTPUT(event);
  return CALL(goEventCreate, handleAt(event), true);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
  REQUIRE_OUTPUT(event);
  REQUIRE_FLAGS(cudaEventBlockingSync | cudaEventDisableTiming);
  return CALL(goEventCreate, handleAt(event), !(flags & cudaEventDisableTiming));
}

cudaError_t cudaEventDestroy(cudaEvent_t event) { return CALL(goEventDestroy, uintptr_t(event)); }
cudaError_t cudaEventQuery(cudaEvent_t event) { return QUERY(goEventQuery, event); }
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return CALL(goEventSynchronize, uintptr_t(event)); }

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end) {
  REQUIRE_OUTPUT(ms);
  return CALL(goEventElapsed, ms, uintptr_t(start), uintptr_t(end));
}

cudaError_t cudaMalloc(void **pointer, size_t size) {
  REQUIRE_OUTPUT(pointer);
  return CALL(goAlloc, handleAt(pointer), size, SS_DEVICE);
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
  REQUIRE(pointer && pitch, "an argument is null");
  OUTPUT(pointer), OUTPUT(pitch);
  constexpr size_t kAlignment = 512;
  size_t row = (width + kAlignment - 1) / kAlignment * kAlignment, size;
  if (row < width || __builtin_mul_overflow(row, height, &size)) size = SIZE_MAX;
  *pitch = row;
  return CALL(goAlloc, handleAt(pointer), size, SS_DEVICE);
}

cudaError_t cudaMallocManaged(void **pointer, size_t size, unsigned flags) {
  REQUIRE_OUTPUT(pointer);
  REQUIRE(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost, "unknown flags");
  TRY(goAlloc, handleAt(pointer), size, SS_MANAGED);
  REQUIRE(size || runtime.old_token, "the size is 0");
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void **pointer, size_t size) {
  REQUIRE_OUTPUT(pointer);
  return CALL(goAlloc, handleAt(pointer), size, SS_PINNED);
}

cudaError_t cudaHostAlloc(void **pointer, size_t size, unsigned flags) {
  REQUIRE_OUTPUT(pointer);
  REQUIRE_FLAGS(cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined);
  return CALL(goAlloc, handleAt(pointer), size, SS_PINNED);
}

cudaError_t cudaFree(void *pointer) { return CALL(goFree, uintptr_t(pointer), false); }
cudaError_t cudaFreeHost(void *pointer) { return CALL(goFree, uintptr_t(pointer), true); }

cudaError_t cudaHostRegister(void *pointer, size_t size, unsigned flags) {
  REQUIRE(pointer && size, "the range is null or empty");
  REQUIRE_FLAGS(cudaHostRegisterPortable | cudaHostRegisterMapped);
  return CALL(goRegister, uintptr_t(pointer), size);
}

cudaError_t cudaHostUnregister(void *pointer) { return CALL(goUnregister, uintptr_t(pointer)); }

cudaError_t cudaHostGetDevicePointer(void **device, void *host, unsigned flags) {
  REQUIRE_OUTPUT(device);
  REQUIRE_FLAGS(0);
  ss_block block;
  TRY(goFindBlock, uintptr_t(host), &block);
  REQUIRE(block.kind == SS_PINNED || block.kind == SS_MANAGED, "the memory is not pinned");
  *device = host;
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer) {
  REQUIRE_OUTPUT(attributes);
  ss_block block;
  TRY(goFindBlock, uintptr_t(pointer), &block);
  bool inReach = block.kind != SS_PAGEABLE || runtime.system_memory;
  if (block.kind == SS_DEVICE) TRY(goInReach, uintptr_t(pointer), &inReach);
  attributes->type = cudaMemoryType(block.kind);
  attributes->device = block.kind == SS_PAGEABLE ? cudaInvalidDeviceId : block.device;
  attributes->devicePointer = inReach ? const_cast<void *>(pointer) : nullptr;
  attributes->hostPointer = block.kind == SS_DEVICE ? nullptr : const_cast<void *>(pointer);
  return cudaSuccess;
}

// Advice moves pages and changes no value.
cudaError_t cudaMemAdvise(const void *pointer, size_t size, cudaMemoryAdvise advice, int) {
  REQUIRE(cudaMemAdviseSetReadMostly <= advice && advice <= cudaMemAdviseUnsetAccessedBy, "unknown advice");
  REQUIRE_MIGRATABLE(pointer, size);
  return cudaSuccess;
}

cudaError_t cudaGetSymbolAddress(void **pointer, const void *symbol) {
  REQUIRE_OUTPUT(pointer);
  ss_block variable;
  TRY(goSymbol, uintptr_t(symbol), &variable);
  *handleAt(pointer) = variable.base;
  return cudaSuccess;
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol) {
  REQUIRE_OUTPUT(size);
  ss_block variable;
  TRY(goSymbol, uintptr_t(symbol), &variable);
  *size = variable.size;
  return cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *mode) {
  REQUIRE_OUTPUT(mode);
  return CALL(goExchangeCaptureMode, *mode, mode);
}
