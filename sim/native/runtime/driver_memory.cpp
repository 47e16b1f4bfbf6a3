// The driver API's allocations, copies and fills.
#include "driver_call.h"

using namespace streamsim;

namespace {

// Where a copy or a fill goes. One that is not asynchronous has the default stream.
struct On {
  bool isAsync;
  CUstream stream;
};

cudaError_t copyBytes(On on, void *dst, const void *src, size_t size, cudaMemcpyKind kind) {
  return on.isAsync ? cudaMemcpyAsync(dst, src, size, kind, on.stream) : cudaMemcpy(dst, src, size, kind);
}

cudaError_t copyToPeer(On on, CUdeviceptr dst, CUcontext dstContext, CUdeviceptr src, CUcontext srcContext, size_t size) {
  int to = 0;
  int from = 0;
  CHECK(deviceOf(dstContext, &to));
  CHECK(deviceOf(srcContext, &from));
  if (on.isAsync) return cudaMemcpyPeerAsync(pointerAt(dst), to, pointerAt(src), from, size, on.stream);
  return cudaMemcpyPeer(pointerAt(dst), to, pointerAt(src), from, size);
}

cudaError_t copyRows(On on, const CUDA_MEMCPY2D *copy) {
  REQUIRE_POINTER(copy);
  const CUDA_MEMCPY2D &c = *copy;
  REQUIRE_OR(cudaErrorNotSupported, c.srcMemoryType != CU_MEMORYTYPE_ARRAY && c.dstMemoryType != CU_MEMORYTYPE_ARRAY, "arrays are not simulated");
  const uintptr_t src = (c.srcMemoryType == CU_MEMORYTYPE_HOST ? uintptr_t(c.srcHost) : c.srcDevice) + c.srcY * c.srcPitch + c.srcXInBytes;
  const uintptr_t dst = (c.dstMemoryType == CU_MEMORYTYPE_HOST ? uintptr_t(c.dstHost) : c.dstDevice) + c.dstY * c.dstPitch + c.dstXInBytes;
  if (c.Height == 1) return copyBytes(on, pointerAt(dst), pointerAt(src), c.WidthInBytes, cudaMemcpyDefault);  // One row needs no pitch.
  return CALL(goCopy, ss_transfer{dst, src, c.WidthInBytes, c.Height, c.dstPitch, c.srcPitch, cudaMemcpyDefault, on.isAsync, uintptr_t(on.stream)});
}

template <class Value>
cudaError_t fillRows(On on, CUdeviceptr dst, size_t pitch, Value value, size_t count, size_t height) {
  REQUIRE(count <= SIZE_MAX / sizeof value, "the fill is larger than memory");
  const size_t width = count * sizeof value;
  if (height == 1) pitch = width;
  return CALL(goFillWith, ss_transfer{dst, 0, width, height, pitch, pitch, 0, on.isAsync, uintptr_t(on.stream)}, value, sizeof value);
}

template <class T>
cudaError_t give(void *output, T value) {
  T *const typed = static_cast<T *>(output);
  OUTPUT(typed);
  *typed = value;
  return cudaSuccess;
}

}  // namespace

CONTEXT_CALL(cuMemGetInfo, (size_t * available, size_t *total), (available, total)) { return cudaMemGetInfo(available, total); }
CONTEXT_CALL(cuMemAllocHost, (void **pointer, size_t size), (pointer, size)) { return cudaMallocHost(pointer, size); }
CONTEXT_CALL(cuMemHostAlloc, (void **pointer, size_t size, unsigned flags), (pointer, size, flags)) { return cudaHostAlloc(pointer, size, flags); }
CONTEXT_CALL(cuMemHostRegister, (void *pointer, size_t size, unsigned flags), (pointer, size, flags)) { return cudaHostRegister(pointer, size, flags); }
CONTEXT_CALL(cuMemHostUnregister, (void *pointer), (pointer)) { return cudaHostUnregister(pointer); }
CONTEXT_CALL(cuMemFree, (CUdeviceptr address), (address)) { return cudaFree(pointerAt(address)); }
CONTEXT_CALL(cuMemFreeAsync, (CUdeviceptr address, CUstream stream), (address, stream)) { return cudaFreeAsync(pointerAt(address), stream); }
CONTEXT_CALL(cuMemFreeHost, (void *pointer), (pointer)) { return cudaFreeHost(pointer); }

CONTEXT_CALL(cuMemAlloc, (CUdeviceptr * address, size_t size), (address, size)) {
  REQUIRE(size != 0, "the size is 0");
  return cudaMalloc(pointerIn(address), size);
}

CONTEXT_CALL(cuMemAllocPitch, (CUdeviceptr * address, size_t *pitch, size_t width, size_t height, unsigned elementSize),
             (address, pitch, width, height, elementSize)) {
  REQUIRE(elementSize == 4 || elementSize == 8 || elementSize == 16, "an element must have 4, 8 or 16 bytes");
  return cudaMallocPitch(pointerIn(address), pitch, width, height);
}

CONTEXT_CALL(cuMemAllocManaged, (CUdeviceptr * address, size_t size, unsigned flags), (address, size, flags)) {
  return cudaMallocManaged(pointerIn(address), size, flags);
}

CONTEXT_CALL(cuMemAllocAsync, (CUdeviceptr * address, size_t size, CUstream stream), (address, size, stream)) {
  return cudaMallocAsync(pointerIn(address), size, stream);
}

CONTEXT_CALL(cuMemHostGetDevicePointer, (CUdeviceptr * address, void *pointer, unsigned flags), (address, pointer, flags)) {
  return cudaHostGetDevicePointer(pointerIn(address), pointer, flags);
}

CONTEXT_CALL(cuMemAdvise, (CUdeviceptr address, size_t size, CUmem_advise advice, CUdevice device), (address, size, advice, device)) {
  return cudaMemAdvise(pointerAt(address), size, cudaMemoryAdvise(advice), device);
}

CONTEXT_CALL(cuMemPrefetchAsync, (CUdeviceptr address, size_t size, CUdevice device, CUstream stream), (address, size, device, stream)) {
  return cudaMemPrefetchAsync(pointerAt(address), size, device, stream);
}

// That an address is not CUDA's is an answer to these two, and no misuse.
CONTEXT_CALL(cuMemGetAddressRange, (CUdeviceptr * base, size_t *size, CUdeviceptr address), (base, size, address)) {
  ss_block block = {};
  TRY(goFindBlock, address, &block);
  if (block.kind == SS_PAGEABLE) return cudaError_t(CUDA_ERROR_NOT_FOUND);
  if (base != nullptr) give<CUdeviceptr>(base, block.base);
  if (size != nullptr) give<size_t>(size, block.size);
  return cudaSuccess;
}

DRIVER_CALL(cuPointerGetAttribute, (void *value, CUpointer_attribute attribute, CUdeviceptr address), (value, attribute, address)) {
  REQUIRE_POINTER(value);
  ss_block block = {};
  TRY(goFindBlock, address, &block);
  if (block.kind == SS_PAGEABLE) return cudaErrorInvalidValue;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: return give(value, block.kind == SS_PINNED ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return give(value, address);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER: return block.kind == SS_DEVICE ? cudaErrorInvalidValue : give(value, address);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return give<unsigned>(value, block.kind == SS_MANAGED ? 1 : 0);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return give(value, int(block.device));
    default: return CALL(goReject, int(cudaErrorNotSupported), "that attribute is not simulated");
  }
}

// Defines a copy or a fill, and its asynchronous form.
#define EXPAND(...) __VA_ARGS__
#define TRANSFER(name, parameters, arguments, serve, ...)                                              \
  CONTEXT_CALL(name, parameters, arguments) { return serve({false, nullptr}, __VA_ARGS__); }           \
  CONTEXT_CALL(name##Async, (EXPAND parameters, CUstream stream), (EXPAND arguments, stream)) { return serve({true, stream}, __VA_ARGS__); }

TRANSFER(cuMemcpy, (CUdeviceptr dst, CUdeviceptr src, size_t size), (dst, src, size),
         copyBytes, pointerAt(dst), pointerAt(src), size, cudaMemcpyDefault)
TRANSFER(cuMemcpyHtoD, (CUdeviceptr dst, const void *src, size_t size), (dst, src, size),
         copyBytes, pointerAt(dst), src, size, cudaMemcpyHostToDevice)
TRANSFER(cuMemcpyDtoH, (void *dst, CUdeviceptr src, size_t size), (dst, src, size),
         copyBytes, dst, pointerAt(src), size, cudaMemcpyDeviceToHost)
TRANSFER(cuMemcpyDtoD, (CUdeviceptr dst, CUdeviceptr src, size_t size), (dst, src, size),
         copyBytes, pointerAt(dst), pointerAt(src), size, cudaMemcpyDeviceToDevice)
TRANSFER(cuMemcpyPeer, (CUdeviceptr dst, CUcontext to, CUdeviceptr src, CUcontext from, size_t size), (dst, to, src, from, size),
         copyToPeer, dst, to, src, from, size)
TRANSFER(cuMemcpy2D, (const CUDA_MEMCPY2D *copy), (copy), copyRows, copy)
CONTEXT_CALL(cuMemcpy2DUnaligned, (const CUDA_MEMCPY2D *copy), (copy)) { return copyRows({false, nullptr}, copy); }

#define FILLS(bits)                                                                                                       \
  TRANSFER(cuMemsetD##bits, (CUdeviceptr dst, uint##bits##_t value, size_t count), (dst, value, count),                   \
           fillRows, dst, 0, value, count, 1)                                                                             \
  TRANSFER(cuMemsetD2D##bits, (CUdeviceptr dst, size_t pitch, uint##bits##_t value, size_t width, size_t height),         \
           (dst, pitch, value, width, height), fillRows, dst, pitch, value, width, height)                                \
  SECOND_VERSION(cuMemsetD##bits);                                                                                        \
  SECOND_VERSION(cuMemsetD2D##bits)
FILLS(8);
FILLS(16);
FILLS(32);

SECOND_VERSION(cuMemGetInfo);
SECOND_VERSION(cuMemAlloc);
SECOND_VERSION(cuMemAllocPitch);
SECOND_VERSION(cuMemAllocHost);
SECOND_VERSION(cuMemHostRegister);
SECOND_VERSION(cuMemHostGetDevicePointer);
SECOND_VERSION(cuMemFree);
SECOND_VERSION(cuMemGetAddressRange);
SECOND_VERSION(cuMemcpyHtoD);
SECOND_VERSION(cuMemcpyHtoDAsync);
SECOND_VERSION(cuMemcpyDtoH);
SECOND_VERSION(cuMemcpyDtoHAsync);
SECOND_VERSION(cuMemcpyDtoD);
SECOND_VERSION(cuMemcpyDtoDAsync);
SECOND_VERSION(cuMemcpy2D);
SECOND_VERSION(cuMemcpy2DAsync);
SECOND_VERSION(cuMemcpy2DUnaligned);
