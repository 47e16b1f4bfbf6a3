/* The calls of the CUDA runtime that streamsim simulates. A call that is not
 * declared here is not simulated, and a program that makes it does not compile. */
#pragma once
#pragma GCC system_header

#include "streamsim/graph_types.h"
#include "streamsim/types.h"

#ifdef __cplusplus
#define STREAMSIM_OR(value) = value
extern "C" {
#else
#define STREAMSIM_OR(value)
#endif

/* What stream 0 means is settled per source file, so each call that can name it has two symbols. */
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define STREAMSIM_STREAMED(name, ...) cudaError_t name(__VA_ARGS__) __asm__(#name "_per_thread")
#else
#define STREAMSIM_STREAMED(name, ...) cudaError_t name(__VA_ARGS__)
#endif

#pragma GCC visibility push(default)

/* Errors and versions */
cudaError_t cudaGetLastError(void);
cudaError_t cudaPeekAtLastError(void);
const char *cudaGetErrorName(cudaError_t error);
const char *cudaGetErrorString(cudaError_t error);
cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaRuntimeGetVersion(int *version);
cudaError_t cudaProfilerStart(void);
cudaError_t cudaProfilerStop(void);

/* Devices and peers */
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaGetDevice(int *device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaSetDeviceFlags(unsigned flags);
cudaError_t cudaGetDeviceFlags(unsigned *flags);
cudaError_t cudaChooseDevice(int *device, const cudaDeviceProp *wanted);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device);
cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device);
cudaError_t cudaDeviceGetPCIBusId(char *id, int size, int device);
cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest);
cudaError_t cudaDeviceSynchronize(void);
cudaError_t cudaThreadSynchronize(void);
cudaError_t cudaDeviceReset(void);
cudaError_t cudaThreadExit(void);
cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer);
cudaError_t cudaDeviceGetP2PAttribute(int *value, cudaDeviceP2PAttr attribute, int device, int peer);
cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags);
cudaError_t cudaDeviceDisablePeerAccess(int peer);
cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value);
cudaError_t cudaDeviceGetLimit(size_t *value, cudaLimit limit);
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig banks);
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference);
cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache *preference);
cudaError_t cudaCtxResetPersistingL2Cache(void);
cudaError_t cudaFuncSetCacheConfig(const void *kernel, cudaFuncCache preference);
cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int value);
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *kernel);
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel, int threads, size_t shared);

/* Streams */
cudaError_t cudaStreamCreate(cudaStream_t *stream);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags);
cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority);
cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute, const cudaStreamAttrValue *value);
STREAMSIM_STREAMED(cudaStreamGetId, cudaStream_t stream, unsigned long long *id);
STREAMSIM_STREAMED(cudaStreamGetDevice, cudaStream_t stream, int *device);
STREAMSIM_STREAMED(cudaStreamQuery, cudaStream_t stream);
STREAMSIM_STREAMED(cudaStreamSynchronize, cudaStream_t stream);
STREAMSIM_STREAMED(cudaStreamWaitEvent, cudaStream_t stream, cudaEvent_t event, unsigned flags STREAMSIM_OR(0));
STREAMSIM_STREAMED(cudaLaunchKernel, const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared STREAMSIM_OR(0),
                   cudaStream_t stream STREAMSIM_OR(0));
STREAMSIM_STREAMED(cudaLaunchKernelExC, const cudaLaunchConfig_t *config, const void *kernel, void **arguments);
STREAMSIM_STREAMED(cudaLaunchHostFunc, cudaStream_t stream, cudaHostFn_t function, void *data);
STREAMSIM_STREAMED(cudaStreamAddCallback, cudaStream_t stream, cudaStreamCallback_t function, void *data,
                   unsigned flags);

/* Events */
cudaError_t cudaEventCreate(cudaEvent_t *event);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
STREAMSIM_STREAMED(cudaEventRecord, cudaEvent_t event, cudaStream_t stream STREAMSIM_OR(0));
STREAMSIM_STREAMED(cudaEventRecordWithFlags, cudaEvent_t event, cudaStream_t stream STREAMSIM_OR(0),
                   unsigned flags STREAMSIM_OR(0));
cudaError_t cudaEventQuery(cudaEvent_t event);
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end);

/* Memory */
cudaError_t cudaMalloc(void **pointer, size_t size);
cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height);
cudaError_t cudaMallocManaged(void **pointer, size_t size, unsigned flags STREAMSIM_OR(cudaMemAttachGlobal));
cudaError_t cudaMallocHost(void **pointer, size_t size);
cudaError_t cudaHostAlloc(void **pointer, size_t size, unsigned flags);
cudaError_t cudaFree(void *pointer);
cudaError_t cudaFreeHost(void *pointer);
cudaError_t cudaHostRegister(void *pointer, size_t size, unsigned flags);
cudaError_t cudaHostUnregister(void *pointer);
cudaError_t cudaHostGetDevicePointer(void **device, void *host, unsigned flags);
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer);
cudaError_t cudaMemGetInfo(size_t *available, size_t *total);
cudaError_t cudaGetSymbolAddress(void **pointer, const void *symbol);
cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol);
STREAMSIM_STREAMED(cudaMallocAsync, void **pointer, size_t size, cudaStream_t stream);
STREAMSIM_STREAMED(cudaMallocFromPoolAsync, void **pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream);
STREAMSIM_STREAMED(cudaFreeAsync, void *pointer, cudaStream_t stream);
STREAMSIM_STREAMED(cudaMemPrefetchAsync, const void *pointer, size_t size, int device,
                   cudaStream_t stream STREAMSIM_OR(0));
STREAMSIM_STREAMED(cudaStreamAttachMemAsync, cudaStream_t stream, void *pointer, size_t size STREAMSIM_OR(0),
                   unsigned flags STREAMSIM_OR(cudaMemAttachSingle));
cudaError_t cudaMemAdvise(const void *pointer, size_t size, cudaMemoryAdvise advice, int device);

/* Pools, and the memory of graphs */
cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *properties);
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool);
cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device);
cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool);
cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device);
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void *value);
cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void *value);
cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc *list, size_t count);
cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags *flags, cudaMemPool_t pool, cudaMemLocation *location);
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t keep);
cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void *value);
cudaError_t cudaDeviceSetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void *value);
cudaError_t cudaDeviceGraphMemTrim(int device);

/* Copies and fills */
STREAMSIM_STREAMED(cudaMemcpy, void *dst, const void *src, size_t size, cudaMemcpyKind kind);
STREAMSIM_STREAMED(cudaMemcpyAsync, void *dst, const void *src, size_t size, cudaMemcpyKind kind,
                   cudaStream_t stream STREAMSIM_OR(0));
STREAMSIM_STREAMED(cudaMemcpy2D, void *dst, size_t dstPitch, const void *src, size_t srcPitch, size_t width,
                   size_t height, cudaMemcpyKind kind);
STREAMSIM_STREAMED(cudaMemcpy2DAsync, void *dst, size_t dstPitch, const void *src, size_t srcPitch, size_t width,
                   size_t height, cudaMemcpyKind kind, cudaStream_t stream STREAMSIM_OR(0));
STREAMSIM_STREAMED(cudaMemcpy3D, const cudaMemcpy3DParms *copy);
STREAMSIM_STREAMED(cudaMemcpy3DAsync, const cudaMemcpy3DParms *copy, cudaStream_t stream STREAMSIM_OR(0));
STREAMSIM_STREAMED(cudaMemcpy3DPeer, const cudaMemcpy3DPeerParms *copy);
STREAMSIM_STREAMED(cudaMemcpy3DPeerAsync, const cudaMemcpy3DPeerParms *copy, cudaStream_t stream STREAMSIM_OR(0));
STREAMSIM_STREAMED(cudaMemcpyPeer, void *dst, int dstDevice, const void *src, int srcDevice, size_t size);
STREAMSIM_STREAMED(cudaMemcpyPeerAsync, void *dst, int dstDevice, const void *src, int srcDevice, size_t size,
                   cudaStream_t stream STREAMSIM_OR(0));
STREAMSIM_STREAMED(cudaMemcpyToSymbol, const void *symbol, const void *src, size_t size,
                   size_t offset STREAMSIM_OR(0), cudaMemcpyKind kind STREAMSIM_OR(cudaMemcpyHostToDevice));
STREAMSIM_STREAMED(cudaMemcpyFromSymbol, void *dst, const void *symbol, size_t size, size_t offset STREAMSIM_OR(0),
                   cudaMemcpyKind kind STREAMSIM_OR(cudaMemcpyDeviceToHost));
STREAMSIM_STREAMED(cudaMemcpyToSymbolAsync, const void *symbol, const void *src, size_t size, size_t offset,
                   cudaMemcpyKind kind, cudaStream_t stream STREAMSIM_OR(0));
STREAMSIM_STREAMED(cudaMemcpyFromSymbolAsync, void *dst, const void *symbol, size_t size, size_t offset,
                   cudaMemcpyKind kind, cudaStream_t stream STREAMSIM_OR(0));
STREAMSIM_STREAMED(cudaMemset, void *dst, int value, size_t size);
STREAMSIM_STREAMED(cudaMemsetAsync, void *dst, int value, size_t size, cudaStream_t stream STREAMSIM_OR(0));
STREAMSIM_STREAMED(cudaMemset2D, void *dst, size_t pitch, int value, size_t width, size_t height);
STREAMSIM_STREAMED(cudaMemset2DAsync, void *dst, size_t pitch, int value, size_t width, size_t height,
                   cudaStream_t stream STREAMSIM_OR(0));

/* Capture and graphs */
STREAMSIM_STREAMED(cudaStreamBeginCapture, cudaStream_t stream, cudaStreamCaptureMode mode);
STREAMSIM_STREAMED(cudaStreamEndCapture, cudaStream_t stream, cudaGraph_t *graph);
STREAMSIM_STREAMED(cudaStreamIsCapturing, cudaStream_t stream, cudaStreamCaptureStatus *status);
STREAMSIM_STREAMED(cudaStreamGetCaptureInfo, cudaStream_t stream, cudaStreamCaptureStatus *status,
                   unsigned long long *id STREAMSIM_OR(0));
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *mode);
cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph,
                                 unsigned long long flags STREAMSIM_OR(0));
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *executable, cudaGraph_t graph,
                                          unsigned long long flags STREAMSIM_OR(0));
STREAMSIM_STREAMED(cudaGraphUpload, cudaGraphExec_t executable, cudaStream_t stream);
STREAMSIM_STREAMED(cudaGraphLaunch, cudaGraphExec_t executable, cudaStream_t stream);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable);
cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned flags);
cudaError_t cudaGraphClone(cudaGraph_t *clone, cudaGraph_t graph);
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo *info);

/* The nodes and edges of graphs */
cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count);
cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count);
cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to, size_t *count);
cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to, size_t count);
cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to, size_t count);
cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t *nodes, size_t *count);
cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t *nodes, size_t *count);
cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType *type);
cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t *found, cudaGraphNode_t node, cudaGraph_t clone);
cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned enabled);
cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned *enabled);
cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node);

#define STREAMSIM_ADDS(name, ...) \
  cudaError_t name(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count, ##__VA_ARGS__)
/* The calls that add a node, change it, and change an executable graph's copy of it. */
#define STREAMSIM_NODE(adder, setter, executableSetter, ...) \
  STREAMSIM_ADDS(adder, __VA_ARGS__);                        \
  cudaError_t setter(cudaGraphNode_t node, __VA_ARGS__);     \
  cudaError_t executableSetter(cudaGraphExec_t executable, cudaGraphNode_t node, __VA_ARGS__)

STREAMSIM_NODE(cudaGraphAddKernelNode, cudaGraphKernelNodeSetParams, cudaGraphExecKernelNodeSetParams, const cudaKernelNodeParams *launch);
STREAMSIM_NODE(cudaGraphAddMemcpyNode, cudaGraphMemcpyNodeSetParams, cudaGraphExecMemcpyNodeSetParams, const cudaMemcpy3DParms *copy);
STREAMSIM_NODE(cudaGraphAddMemcpyNode1D, cudaGraphMemcpyNodeSetParams1D, cudaGraphExecMemcpyNodeSetParams1D, void *dst,
               const void *src, size_t size, cudaMemcpyKind kind);
STREAMSIM_NODE(cudaGraphAddMemsetNode, cudaGraphMemsetNodeSetParams, cudaGraphExecMemsetNodeSetParams, const cudaMemsetParams *fill);
STREAMSIM_NODE(cudaGraphAddHostNode, cudaGraphHostNodeSetParams, cudaGraphExecHostNodeSetParams, const cudaHostNodeParams *function);
STREAMSIM_NODE(cudaGraphAddEventRecordNode, cudaGraphEventRecordNodeSetEvent, cudaGraphExecEventRecordNodeSetEvent, cudaEvent_t event);
STREAMSIM_NODE(cudaGraphAddEventWaitNode, cudaGraphEventWaitNodeSetEvent, cudaGraphExecEventWaitNodeSetEvent, cudaEvent_t event);
STREAMSIM_ADDS(cudaGraphAddEmptyNode);
STREAMSIM_ADDS(cudaGraphAddChildGraphNode, cudaGraph_t child);
STREAMSIM_ADDS(cudaGraphAddMemAllocNode, cudaMemAllocNodeParams *allocation);
STREAMSIM_ADDS(cudaGraphAddMemFreeNode, void *pointer);
cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node, cudaGraph_t child);
cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID attribute, const cudaKernelNodeAttrValue *value);
cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams *launch);
cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms *copy);
cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams *fill);
cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams *function);
cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t *child);
cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t *event);
cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t *event);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
