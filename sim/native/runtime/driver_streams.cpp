// The driver API's streams, events and graphs.
#include "driver_call.h"

using namespace streamsim;

namespace {

cudaError_t writeValue(CUstream stream, CUdeviceptr flag, size_t size, uint64_t value, unsigned flags) {
  REQUIRE_FLAGS(CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER);
  return CALL(goWriteValue, uintptr_t(stream), flag, size, value, flags == CU_STREAM_WRITE_VALUE_DEFAULT);
}

cudaError_t waitValue(CUstream stream, CUdeviceptr flag, size_t size, uint64_t value, unsigned flags) {
  REQUIRE_OR(cudaErrorNotSupported, flags <= CU_STREAM_WAIT_VALUE_NOR, "the flags are unknown, or ask for a flush");
  return CALL(goWaitValue, uintptr_t(stream), flag, size, value, flags);
}

cudaPitchedPtr pitched(CUmemorytype type, const void *host, CUdeviceptr device, size_t pitch, size_t height) {
  return {type == CU_MEMORYTYPE_HOST ? const_cast<void *>(host) : pointerAt(device), pitch, pitch, height};
}

}  // namespace

CONTEXT_CALL(cuStreamCreate, (CUstream * stream, unsigned flags), (stream, flags)) { return cudaStreamCreateWithFlags(stream, flags); }
CONTEXT_CALL(cuStreamDestroy, (CUstream stream), (stream)) { return cudaStreamDestroy(stream); }
CONTEXT_CALL(cuStreamGetFlags, (CUstream stream, unsigned *flags), (stream, flags)) { return cudaStreamGetFlags(stream, flags); }
CONTEXT_CALL(cuStreamGetPriority, (CUstream stream, int *priority), (stream, priority)) { return cudaStreamGetPriority(stream, priority); }
CONTEXT_CALL(cuStreamQuery, (CUstream stream), (stream)) { return cudaStreamQuery(stream); }
CONTEXT_CALL(cuStreamSynchronize, (CUstream stream), (stream)) { return cudaStreamSynchronize(stream); }

CONTEXT_CALL(cuStreamCreateWithPriority, (CUstream * stream, unsigned flags, int priority), (stream, flags, priority)) {
  return cudaStreamCreateWithPriority(stream, flags, priority);
}

CONTEXT_CALL(cuStreamWaitEvent, (CUstream stream, CUevent event, unsigned flags), (stream, event, flags)) {
  return cudaStreamWaitEvent(stream, event, flags);
}

CONTEXT_CALL(cuStreamAttachMemAsync, (CUstream stream, CUdeviceptr address, size_t size, unsigned flags), (stream, address, size, flags)) {
  return cudaStreamAttachMemAsync(stream, pointerAt(address), size, flags);
}

CONTEXT_CALL(cuLaunchHostFunc, (CUstream stream, CUhostFn function, void *data), (stream, function, data)) {
  return cudaLaunchHostFunc(stream, function, data);
}

#define VALUE_CALL(name, Value, serve)                                                                                \
  CONTEXT_CALL(name, (CUstream stream, CUdeviceptr flag, Value value, unsigned flags), (stream, flag, value, flags)) { \
    return serve(stream, flag, sizeof value, value, flags);                                                           \
  }                                                                                                                   \
  SECOND_VERSION(name)
VALUE_CALL(cuStreamWriteValue32, cuuint32_t, writeValue);
VALUE_CALL(cuStreamWriteValue64, cuuint64_t, writeValue);
VALUE_CALL(cuStreamWaitValue32, cuuint32_t, waitValue);
VALUE_CALL(cuStreamWaitValue64, cuuint64_t, waitValue);

CONTEXT_CALL(cuEventCreate, (CUevent * event, unsigned flags), (event, flags)) { return cudaEventCreateWithFlags(event, flags); }
CONTEXT_CALL(cuEventDestroy, (CUevent event), (event)) { return cudaEventDestroy(event); }
CONTEXT_CALL(cuEventRecord, (CUevent event, CUstream stream), (event, stream)) { return cudaEventRecord(event, stream); }
CONTEXT_CALL(cuEventQuery, (CUevent event), (event)) { return cudaEventQuery(event); }
CONTEXT_CALL(cuEventSynchronize, (CUevent event), (event)) { return cudaEventSynchronize(event); }
CONTEXT_CALL(cuEventElapsedTime, (float *ms, CUevent start, CUevent end), (ms, start, end)) { return cudaEventElapsedTime(ms, start, end); }

CONTEXT_CALL(cuStreamBeginCapture, (CUstream stream, CUstreamCaptureMode mode), (stream, mode)) {
  return cudaStreamBeginCapture(stream, cudaStreamCaptureMode(mode));
}

CONTEXT_CALL(cuGraphInstantiateWithFlags, (CUgraphExec * executable, CUgraph graph, unsigned long long flags), (executable, graph, flags)) {
  return cudaGraphInstantiateWithFlags(executable, graph, flags);
}

CONTEXT_CALL(cuStreamEndCapture, (CUstream stream, CUgraph *graph), (stream, graph)) { return cudaStreamEndCapture(stream, graph); }
CONTEXT_CALL(cuGraphLaunch, (CUgraphExec executable, CUstream stream), (executable, stream)) { return cudaGraphLaunch(executable, stream); }
DRIVER_CALL(cuGraphCreate, (CUgraph * graph, unsigned flags), (graph, flags)) { return cudaGraphCreate(graph, flags); }
DRIVER_CALL(cuGraphClone, (CUgraph * clone, CUgraph graph), (clone, graph)) { return cudaGraphClone(clone, graph); }
DRIVER_CALL(cuGraphDestroy, (CUgraph graph), (graph)) { return cudaGraphDestroy(graph); }
DRIVER_CALL(cuGraphExecDestroy, (CUgraphExec executable), (executable)) { return cudaGraphExecDestroy(executable); }
DRIVER_CALL(cuGraphDestroyNode, (CUgraphNode node), (node)) { return cudaGraphDestroyNode(node); }

DRIVER_CALL(cuGraphGetEdges, (CUgraph graph, CUgraphNode *from, CUgraphNode *to, size_t *count), (graph, from, to, count)) {
  return cudaGraphGetEdges(graph, from, to, count);
}

DRIVER_CALL(cuGraphAddDependencies, (CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, size_t count), (graph, from, to, count)) {
  return cudaGraphAddDependencies(graph, from, to, count);
}

#define PLACE_OF_NODE CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count

DRIVER_CALL(cuGraphAddEmptyNode, (PLACE_OF_NODE), (node, graph, after, count)) { return cudaGraphAddEmptyNode(node, graph, after, count); }

DRIVER_CALL(cuGraphAddChildGraphNode, (PLACE_OF_NODE, CUgraph child), (node, graph, after, count, child)) {
  return cudaGraphAddChildGraphNode(node, graph, after, count, child);
}

DRIVER_CALL(cuGraphAddHostNode, (PLACE_OF_NODE, const CUDA_HOST_NODE_PARAMS *function), (node, graph, after, count, function)) {
  REQUIRE_POINTER(function);
  const cudaHostNodeParams converted = {function->fn, function->userData};
  return cudaGraphAddHostNode(node, graph, after, count, &converted);
}

DRIVER_CALL(cuGraphAddKernelNode, (PLACE_OF_NODE, const CUDA_KERNEL_NODE_PARAMS *launch), (node, graph, after, count, launch)) {
  REQUIRE_POINTER(launch);
  CHECK(checkFunction(launch->func));
  const dim3 grid(launch->gridDimX, launch->gridDimY, launch->gridDimZ);
  const dim3 block(launch->blockDimX, launch->blockDimY, launch->blockDimZ);
  const cudaKernelNodeParams converted = {launch->func, grid, block, launch->sharedMemBytes, launch->kernelParams, launch->extra};
  return cudaGraphAddKernelNode(node, graph, after, count, &converted);
}

DRIVER_CALL(cuGraphAddMemsetNode, (PLACE_OF_NODE, const CUDA_MEMSET_NODE_PARAMS *fill, CUcontext context), (node, graph, after, count, fill, context)) {
  REQUIRE(fill && context, "an argument is null");
  const cudaMemsetParams converted = {pointerAt(fill->dst), fill->pitch, fill->value, fill->elementSize, fill->width, fill->height};
  return cudaGraphAddMemsetNode(node, graph, after, count, &converted);
}

DRIVER_CALL(cuGraphAddMemcpyNode, (PLACE_OF_NODE, const CUDA_MEMCPY3D *copy, CUcontext context), (node, graph, after, count, copy, context)) {
  REQUIRE(copy && context, "an argument is null");
  REQUIRE_OR(cudaErrorNotSupported, copy->srcMemoryType != CU_MEMORYTYPE_ARRAY && copy->dstMemoryType != CU_MEMORYTYPE_ARRAY, "arrays are not simulated");
  cudaMemcpy3DParms converted = {};
  converted.srcPos = {copy->srcXInBytes, copy->srcY, copy->srcZ};
  converted.srcPtr = pitched(copy->srcMemoryType, copy->srcHost, copy->srcDevice, copy->srcPitch, copy->srcHeight);
  converted.dstPos = {copy->dstXInBytes, copy->dstY, copy->dstZ};
  converted.dstPtr = pitched(copy->dstMemoryType, copy->dstHost, copy->dstDevice, copy->dstPitch, copy->dstHeight);
  converted.extent = {copy->WidthInBytes, copy->Height, copy->Depth};
  converted.kind = cudaMemcpyDefault;
  return cudaGraphAddMemcpyNode(node, graph, after, count, &converted);
}

SECOND_VERSION(cuStreamDestroy);
SECOND_VERSION(cuStreamBeginCapture);
SECOND_VERSION(cuEventDestroy);
SECOND_VERSION(cuEventElapsedTime);
