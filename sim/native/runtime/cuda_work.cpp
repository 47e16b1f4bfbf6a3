// CUDA's calls that may name stream 0. cuda_work_per_thread.cpp compiles them a second time.
#include "cuda_call.h"
#include "locals.h"

using namespace streamsim;

namespace {

struct On {
  bool async;
  cudaStream_t stream;
};
constexpr On kBlocking = {false, nullptr};

ss_transfer rows(void *dst, size_t dstPitch, const void *src, size_t srcPitch, size_t width, size_t height, int kind,
                 On on) {
  return {uintptr_t(dst), uintptr_t(src), width, height, dstPitch, srcPitch, kind, on.async, uintptr_t(on.stream)};
}

ss_transfer bytes(void *dst, const void *src, size_t size, int kind, On on) {
  return rows(dst, size, src, size, size, 1, kind, on);
}

char *at(const ss_block &block, size_t offset) { return reinterpret_cast<char *>(block.base + offset); }

}  // namespace

#define REQUIRE_IN_SYMBOL(hostDirection)                                                                          \
  ss_block variable;                                                                                              \
  TRY(goSymbol, uintptr_t(symbol), &variable);                                                                    \
  REQUIRE_OR(cudaErrorInvalidMemcpyDirection,                                                                     \
             runtime.old_token || kind == hostDirection || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault, \
             "the direction puts the variable on the host");                                                      \
  REQUIRE(offset <= variable.size && size <= variable.size - offset, "the copy runs past the end of the variable")

cudaError_t cudaStreamQuery(cudaStream_t stream) { return QUERY(goStreamQuery, stream); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return CALL(goStreamSynchronize, uintptr_t(stream)); }

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long *id) {
  REQUIRE_OUTPUT(id);
  int device;
  return CALL(goStreamIdentity, uintptr_t(stream), id, &device);
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int *device) {
  REQUIRE_OUTPUT(device);
  unsigned long long id;
  return CALL(goStreamIdentity, uintptr_t(stream), &id, device);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  REQUIRE_FLAGS(cudaEventWaitExternal);
  return CALL(goStreamWait, uintptr_t(stream), uintptr_t(event), flags != 0);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return CALL(goEventRecord, uintptr_t(event), uintptr_t(stream));
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  REQUIRE_FLAGS(cudaEventRecordExternal);
  return CALL(flags ? goEventRecordNode : goEventRecord, uintptr_t(event), uintptr_t(stream));
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data) {
  REQUIRE_POINTER(function);
  Invoke invoke = [](const ss_task &t, int) { cudaHostFn_t(t.function)(reinterpret_cast<void *>(t.data)); };
  beginUncheckedFrames();
  return CALL(goCallback, makeTask(invoke, uintptr_t(function), data, stream), false);
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void *data, unsigned flags) {
  REQUIRE_POINTER(function);
  REQUIRE_FLAGS(0);
  Invoke invoke = [](const ss_task &t, int status) {
    cudaStreamCallback_t(t.function)(cudaStream_t(t.stream), cudaError_t(status), reinterpret_cast<void *>(t.data));
  };
  beginUncheckedFrames();
  return CALL(goCallback, makeTask(invoke, uintptr_t(function), data, stream), true);
}

cudaError_t cudaMallocAsync(void **pointer, size_t size, cudaStream_t stream) {
  REQUIRE_OUTPUT(pointer);
  return CALL(goAllocAsync, handleAt(pointer), size, 0, uintptr_t(stream));
}

cudaError_t cudaMallocFromPoolAsync(void **pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
  REQUIRE(pointer && pool, "an argument is null");
  OUTPUT(pointer);
  return CALL(goAllocAsync, handleAt(pointer), size, uintptr_t(pool), uintptr_t(stream));
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream) {
  return CALL(goFreeAsync, uintptr_t(pointer), uintptr_t(stream));
}

// A prefetch moves pages and changes no value, so it can race with nothing.
cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t size, int device, cudaStream_t stream) {
  if (device != cudaCpuDeviceId) TRY(goCheckDevice, device);
  REQUIRE_MIGRATABLE(pointer, size);
  if (size) return CALL(goEmptyItem, uintptr_t(stream));
  bool blocking;
  int priority;
  return CALL(goStreamInfo, uintptr_t(stream), &blocking, &priority);
}

// Attaching narrows who may touch the memory, which a device with concurrent managed access does not enforce.
cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *pointer, size_t size, unsigned flags) {
  REQUIRE(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost || flags == cudaMemAttachSingle, "unknown flags");
  ss_block block;
  TRY(goFindBlock, uintptr_t(pointer), &block);
  REQUIRE(block.kind == SS_MANAGED, "the memory is not managed");
  const bool onLegacy = stream == cudaStreamLegacy || (!stream && !PER_THREAD);
  REQUIRE(runtime.old_token || !onLegacy || flags != cudaMemAttachSingle, "memory cannot be attached to the legacy stream alone");
  REQUIRE(runtime.old_token || (uintptr_t(pointer) == block.base && (size == 0 || size == block.size)),
          "only a whole allocation can be attached");
  return CALL(goEmptyItem, uintptr_t(stream));
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t size, cudaMemcpyKind kind) {
  return CALL(goCopy, bytes(dst, src, size, kind, kBlocking));
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
  return CALL(goCopy, bytes(dst, src, size, kind, {true, stream}));
}

cudaError_t cudaMemcpy2D(void *dst, size_t dstPitch, const void *src, size_t srcPitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return CALL(goCopy, rows(dst, dstPitch, src, srcPitch, width, height, kind, kBlocking));
}

cudaError_t cudaMemcpy2DAsync(void *dst, size_t dstPitch, const void *src, size_t srcPitch, size_t width, size_t height,
                              cudaMemcpyKind kind, cudaStream_t stream) {
  return CALL(goCopy, rows(dst, dstPitch, src, srcPitch, width, height, kind, {true, stream}));
}

cudaError_t cudaMemcpyPeer(void *dst, int dstDevice, const void *src, int srcDevice, size_t size) {
  return CALL(goCopyPeer, bytes(dst, src, size, cudaMemcpyDeviceToDevice, kBlocking), dstDevice, srcDevice);
}

cudaError_t cudaMemcpyPeerAsync(void *dst, int dstDevice, const void *src, int srcDevice, size_t size,
                                cudaStream_t stream) {
  return CALL(goCopyPeer, bytes(dst, src, size, cudaMemcpyDeviceToDevice, {true, stream}), dstDevice, srcDevice);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *src, size_t size, size_t offset, cudaMemcpyKind kind) {
  REQUIRE_IN_SYMBOL(cudaMemcpyHostToDevice);
  return CALL(goCopy, bytes(at(variable, offset), src, size, kind, kBlocking));
}

cudaError_t cudaMemcpyFromSymbol(void *dst, const void *symbol, size_t size, size_t offset, cudaMemcpyKind kind) {
  REQUIRE_IN_SYMBOL(cudaMemcpyDeviceToHost);
  return CALL(goCopy, bytes(dst, at(variable, offset), size, kind, kBlocking));
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *src, size_t size, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  REQUIRE_IN_SYMBOL(cudaMemcpyHostToDevice);
  return CALL(goCopy, bytes(at(variable, offset), src, size, kind, {true, stream}));
}

cudaError_t cudaMemcpyFromSymbolAsync(void *dst, const void *symbol, size_t size, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  REQUIRE_IN_SYMBOL(cudaMemcpyDeviceToHost);
  return CALL(goCopy, bytes(dst, at(variable, offset), size, kind, {true, stream}));
}

cudaError_t cudaMemset(void *dst, int value, size_t size) {
  return CALL(goFill, bytes(dst, nullptr, size, 0, kBlocking), value);
}

cudaError_t cudaMemsetAsync(void *dst, int value, size_t size, cudaStream_t stream) {
  return CALL(goFill, bytes(dst, nullptr, size, 0, {true, stream}), value);
}

cudaError_t cudaMemset2D(void *dst, size_t pitch, int value, size_t width, size_t height) {
  return CALL(goFill, rows(dst, pitch, nullptr, pitch, width, height, 0, kBlocking), value);
}

cudaError_t cudaMemset2DAsync(void *dst, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return CALL(goFill, rows(dst, pitch, nullptr, pitch, width, height, 0, {true, stream}), value);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return CALL(goBeginCapture, uintptr_t(stream), int(mode));
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
  REQUIRE_OUTPUT(graph);
  return CALL(goEndCapture, uintptr_t(stream), handleAt(graph));
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *status) {
  REQUIRE_OUTPUT(status);
  unsigned long long id;
  return CALL(goCaptureInfo, uintptr_t(stream), reinterpret_cast<int *>(status), &id);
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus *status, unsigned long long *id) {
  REQUIRE_OUTPUT(status);
  unsigned long long unwanted;
  OUTPUT(id);
  return CALL(goCaptureInfo, uintptr_t(stream), reinterpret_cast<int *>(status), id ? id : &unwanted);
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return CALL(goGraphUpload, uintptr_t(executable), uintptr_t(stream));
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return CALL(goGraphLaunch, uintptr_t(executable), uintptr_t(stream));
}
