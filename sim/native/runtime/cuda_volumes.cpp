// CUDA's copies in three dimensions, which go slice by slice. cuda_volumes_per_thread.cpp compiles them a second time.
#include "cuda_call.h"
#include "volumes.h"

using namespace streamsim;

namespace {

template <class Copy>
ss_transfer sliceOf(const Copy &copy, size_t slice, cudaMemcpyKind kind, bool async, cudaStream_t stream) {
  const auto dst = uintptr_t(firstByte(copy.dstPtr, copy.dstPos, slice));
  const auto src = uintptr_t(firstByte(copy.srcPtr, copy.srcPos, slice));
  return {dst, src, copy.extent.width, copy.extent.height, copy.dstPtr.pitch, copy.srcPtr.pitch, kind, async, uintptr_t(stream)};
}

}  // namespace

#define FOR_EACH_SLICE(...)                                                                                     \
  REQUIRE_POINTER(copy);                                                                                        \
  REQUIRE_OR(cudaErrorNotSupported, copy->srcArray == nullptr && copy->dstArray == nullptr, "arrays are not simulated"); \
  for (size_t slice = 0; slice < copy->extent.depth; slice++) TRY(__VA_ARGS__);                                 \
  return cudaSuccess

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *copy) { FOR_EACH_SLICE(goCopy, sliceOf(*copy, slice, copy->kind, false, nullptr)); }

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *copy, cudaStream_t stream) {
  FOR_EACH_SLICE(goCopy, sliceOf(*copy, slice, copy->kind, true, stream));
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms *copy) {
  FOR_EACH_SLICE(goCopyPeer, sliceOf(*copy, slice, cudaMemcpyDeviceToDevice, false, nullptr), copy->dstDevice, copy->srcDevice);
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms *copy, cudaStream_t stream) {
  FOR_EACH_SLICE(goCopyPeer, sliceOf(*copy, slice, cudaMemcpyDeviceToDevice, true, stream), copy->dstDevice, copy->srcDevice);
}
