/* CUDA's driver API. A call that is not declared here is not simulated, and a program that makes it does not compile. */
#pragma once
#pragma GCC system_header

#include <stdlib.h> /* Bindings count on this, as NVIDIA's header has it. */

#include "cuda_runtime_api.h"
#include "streamsim/driver_refused.h"
#include "streamsim/driver_types.h"

#define __cuda_cuda_h__
#define CUDA_VERSION CUDART_VERSION
#define CUDAAPI
#define CUDA_CB

/* These calls need a current context. What stream 0 means is settled per source file, so each has two symbols. */
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define STREAMSIM_IN_CONTEXT(name, ...) CUresult name(__VA_ARGS__) __asm__(#name "_per_thread")
#else
#define STREAMSIM_IN_CONTEXT(name, ...) CUresult name(__VA_ARGS__)
#endif

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

CUresult cuInit(unsigned flags);
CUresult cuDriverGetVersion(int *version);
CUresult cuGetErrorName(CUresult error, const char **name);
CUresult cuGetErrorString(CUresult error, const char **text);

/* Devices */
CUresult cuDeviceGet(CUdevice *device, int index);
CUresult cuDeviceGetCount(int *count);
CUresult cuDeviceGetName(char *name, int size, CUdevice device);
CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device);
CUresult cuDeviceGetPCIBusId(char *id, int size, CUdevice device);
CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device);
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device);
CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer);
CUresult cuDeviceGetP2PAttribute(int *value, CUdevice_P2PAttribute attribute, CUdevice device, CUdevice peer);

/* Contexts */
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device);
CUresult cuDevicePrimaryCtxRelease(CUdevice device);
CUresult cuDevicePrimaryCtxReset(CUdevice device);
CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags);
CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active);
CUresult cuCtxCreate(CUcontext *context, unsigned flags, CUdevice device);
CUresult cuCtxDestroy(CUcontext context);
CUresult cuCtxGetCurrent(CUcontext *context);
CUresult cuCtxSetCurrent(CUcontext context);
CUresult cuCtxPushCurrent(CUcontext context);
CUresult cuCtxPopCurrent(CUcontext *context);
CUresult cuCtxGetApiVersion(CUcontext context, unsigned *version);
STREAMSIM_IN_CONTEXT(cuCtxGetDevice, CUdevice *device);
STREAMSIM_IN_CONTEXT(cuCtxGetFlags, unsigned *flags);
STREAMSIM_IN_CONTEXT(cuCtxSynchronize, void);
STREAMSIM_IN_CONTEXT(cuCtxGetLimit, size_t *value, CUlimit limit);
STREAMSIM_IN_CONTEXT(cuCtxSetLimit, CUlimit limit, size_t value);
STREAMSIM_IN_CONTEXT(cuCtxGetCacheConfig, CUfunc_cache *preference);
STREAMSIM_IN_CONTEXT(cuCtxSetCacheConfig, CUfunc_cache preference);
STREAMSIM_IN_CONTEXT(cuCtxGetSharedMemConfig, CUsharedconfig *banks);
STREAMSIM_IN_CONTEXT(cuCtxSetSharedMemConfig, CUsharedconfig banks);
STREAMSIM_IN_CONTEXT(cuCtxResetPersistingL2Cache, void);
STREAMSIM_IN_CONTEXT(cuCtxGetStreamPriorityRange, int *least, int *greatest);
STREAMSIM_IN_CONTEXT(cuCtxEnablePeerAccess, CUcontext peer, unsigned flags);
STREAMSIM_IN_CONTEXT(cuCtxDisablePeerAccess, CUcontext peer);

/* Modules and their kernels */
STREAMSIM_IN_CONTEXT(cuModuleLoad, CUmodule *module, const char *path);
STREAMSIM_IN_CONTEXT(cuModuleLoadData, CUmodule *module, const void *image);
STREAMSIM_IN_CONTEXT(cuModuleLoadDataEx, CUmodule *module, const void *image, unsigned count, CUjit_option *options, void **values);
STREAMSIM_IN_CONTEXT(cuModuleUnload, CUmodule module);
STREAMSIM_IN_CONTEXT(cuModuleGetFunction, CUfunction *function, CUmodule module, const char *name);
STREAMSIM_IN_CONTEXT(cuModuleGetGlobal, CUdeviceptr *address, size_t *size, CUmodule module, const char *name);
STREAMSIM_IN_CONTEXT(cuLinkCreate, unsigned count, CUjit_option *options, void **values, CUlinkState *link);
STREAMSIM_IN_CONTEXT(cuLinkAddData, CUlinkState link, CUjitInputType type, void *data, size_t size, const char *name, unsigned count,
                     CUjit_option *options, void **values);
STREAMSIM_IN_CONTEXT(cuLinkAddFile, CUlinkState link, CUjitInputType type, const char *path, unsigned count, CUjit_option *options,
                     void **values);
STREAMSIM_IN_CONTEXT(cuLinkComplete, CUlinkState link, void **image, size_t *size);
STREAMSIM_IN_CONTEXT(cuLinkDestroy, CUlinkState link);
STREAMSIM_IN_CONTEXT(cuFuncGetAttribute, int *value, CUfunction_attribute attribute, CUfunction function);
STREAMSIM_IN_CONTEXT(cuFuncSetAttribute, CUfunction function, CUfunction_attribute attribute, int value);
STREAMSIM_IN_CONTEXT(cuFuncSetCacheConfig, CUfunction function, CUfunc_cache preference);
STREAMSIM_IN_CONTEXT(cuFuncSetSharedMemConfig, CUfunction function, CUsharedconfig banks);
STREAMSIM_IN_CONTEXT(cuOccupancyMaxActiveBlocksPerMultiprocessor, int *blocks, CUfunction function, int threads, size_t shared);
STREAMSIM_IN_CONTEXT(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, int *blocks, CUfunction function, int threads, size_t shared,
                     unsigned flags);
STREAMSIM_IN_CONTEXT(cuLaunchKernel, CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX, unsigned blockY,
                     unsigned blockZ, unsigned shared, CUstream stream, void **arguments, void **extra);

/* Streams and events */
STREAMSIM_IN_CONTEXT(cuStreamCreate, CUstream *stream, unsigned flags);
STREAMSIM_IN_CONTEXT(cuStreamCreateWithPriority, CUstream *stream, unsigned flags, int priority);
STREAMSIM_IN_CONTEXT(cuStreamDestroy, CUstream stream);
STREAMSIM_IN_CONTEXT(cuStreamGetFlags, CUstream stream, unsigned *flags);
STREAMSIM_IN_CONTEXT(cuStreamGetPriority, CUstream stream, int *priority);
STREAMSIM_IN_CONTEXT(cuStreamQuery, CUstream stream);
STREAMSIM_IN_CONTEXT(cuStreamSynchronize, CUstream stream);
STREAMSIM_IN_CONTEXT(cuStreamWaitEvent, CUstream stream, CUevent event, unsigned flags);
STREAMSIM_IN_CONTEXT(cuStreamAttachMemAsync, CUstream stream, CUdeviceptr address, size_t size, unsigned flags);
STREAMSIM_IN_CONTEXT(cuStreamWriteValue32, CUstream stream, CUdeviceptr flag, cuuint32_t value, unsigned flags);
STREAMSIM_IN_CONTEXT(cuStreamWriteValue64, CUstream stream, CUdeviceptr flag, cuuint64_t value, unsigned flags);
STREAMSIM_IN_CONTEXT(cuStreamWaitValue32, CUstream stream, CUdeviceptr flag, cuuint32_t value, unsigned flags);
STREAMSIM_IN_CONTEXT(cuStreamWaitValue64, CUstream stream, CUdeviceptr flag, cuuint64_t value, unsigned flags);
STREAMSIM_IN_CONTEXT(cuLaunchHostFunc, CUstream stream, CUhostFn function, void *data);
STREAMSIM_IN_CONTEXT(cuEventCreate, CUevent *event, unsigned flags);
STREAMSIM_IN_CONTEXT(cuEventDestroy, CUevent event);
STREAMSIM_IN_CONTEXT(cuEventRecord, CUevent event, CUstream stream);
STREAMSIM_IN_CONTEXT(cuEventQuery, CUevent event);
STREAMSIM_IN_CONTEXT(cuEventSynchronize, CUevent event);
STREAMSIM_IN_CONTEXT(cuEventElapsedTime, float *ms, CUevent start, CUevent end);

/* Memory */
STREAMSIM_IN_CONTEXT(cuMemGetInfo, size_t *available, size_t *total);
STREAMSIM_IN_CONTEXT(cuMemAlloc, CUdeviceptr *address, size_t size);
STREAMSIM_IN_CONTEXT(cuMemAllocPitch, CUdeviceptr *address, size_t *pitch, size_t width, size_t height, unsigned elementSize);
STREAMSIM_IN_CONTEXT(cuMemAllocManaged, CUdeviceptr *address, size_t size, unsigned flags);
STREAMSIM_IN_CONTEXT(cuMemAllocAsync, CUdeviceptr *address, size_t size, CUstream stream);
STREAMSIM_IN_CONTEXT(cuMemAllocHost, void **pointer, size_t size);
STREAMSIM_IN_CONTEXT(cuMemHostAlloc, void **pointer, size_t size, unsigned flags);
STREAMSIM_IN_CONTEXT(cuMemHostRegister, void *pointer, size_t size, unsigned flags);
STREAMSIM_IN_CONTEXT(cuMemHostUnregister, void *pointer);
STREAMSIM_IN_CONTEXT(cuMemHostGetDevicePointer, CUdeviceptr *address, void *pointer, unsigned flags);
STREAMSIM_IN_CONTEXT(cuMemFree, CUdeviceptr address);
STREAMSIM_IN_CONTEXT(cuMemFreeAsync, CUdeviceptr address, CUstream stream);
STREAMSIM_IN_CONTEXT(cuMemFreeHost, void *pointer);
STREAMSIM_IN_CONTEXT(cuMemGetAddressRange, CUdeviceptr *base, size_t *size, CUdeviceptr address);
STREAMSIM_IN_CONTEXT(cuMemAdvise, CUdeviceptr address, size_t size, CUmem_advise advice, CUdevice device);
STREAMSIM_IN_CONTEXT(cuMemPrefetchAsync, CUdeviceptr address, size_t size, CUdevice device, CUstream stream);
CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address);

/* Copies and fills. Each call also has a form whose name ends in Async, and which takes a stream last. */
#define STREAMSIM_TRANSFER(name, ...)      \
  STREAMSIM_IN_CONTEXT(name, __VA_ARGS__); \
  STREAMSIM_IN_CONTEXT(name##Async, __VA_ARGS__, CUstream stream)
STREAMSIM_TRANSFER(cuMemcpy, CUdeviceptr dst, CUdeviceptr src, size_t size);
STREAMSIM_TRANSFER(cuMemcpyHtoD, CUdeviceptr dst, const void *src, size_t size);
STREAMSIM_TRANSFER(cuMemcpyDtoH, void *dst, CUdeviceptr src, size_t size);
STREAMSIM_TRANSFER(cuMemcpyDtoD, CUdeviceptr dst, CUdeviceptr src, size_t size);
STREAMSIM_TRANSFER(cuMemcpyPeer, CUdeviceptr dst, CUcontext dstContext, CUdeviceptr src, CUcontext srcContext, size_t size);
STREAMSIM_TRANSFER(cuMemcpy2D, const CUDA_MEMCPY2D *copy);
STREAMSIM_IN_CONTEXT(cuMemcpy2DUnaligned, const CUDA_MEMCPY2D *copy);
STREAMSIM_TRANSFER(cuMemsetD8, CUdeviceptr dst, unsigned char value, size_t count);
STREAMSIM_TRANSFER(cuMemsetD16, CUdeviceptr dst, unsigned short value, size_t count);
STREAMSIM_TRANSFER(cuMemsetD32, CUdeviceptr dst, unsigned value, size_t count);
STREAMSIM_TRANSFER(cuMemsetD2D8, CUdeviceptr dst, size_t pitch, unsigned char value, size_t width, size_t height);
STREAMSIM_TRANSFER(cuMemsetD2D16, CUdeviceptr dst, size_t pitch, unsigned short value, size_t width, size_t height);
STREAMSIM_TRANSFER(cuMemsetD2D32, CUdeviceptr dst, size_t pitch, unsigned value, size_t width, size_t height);

/* Capture and graphs */
STREAMSIM_IN_CONTEXT(cuStreamBeginCapture, CUstream stream, CUstreamCaptureMode mode);
STREAMSIM_IN_CONTEXT(cuStreamEndCapture, CUstream stream, CUgraph *graph);
STREAMSIM_IN_CONTEXT(cuGraphInstantiateWithFlags, CUgraphExec *executable, CUgraph graph, unsigned long long flags);
STREAMSIM_IN_CONTEXT(cuGraphLaunch, CUgraphExec executable, CUstream stream);
CUresult cuGraphCreate(CUgraph *graph, unsigned flags);
CUresult cuGraphClone(CUgraph *clone, CUgraph graph);
CUresult cuGraphDestroy(CUgraph graph);
CUresult cuGraphExecDestroy(CUgraphExec executable);
CUresult cuGraphDestroyNode(CUgraphNode node);
CUresult cuGraphGetEdges(CUgraph graph, CUgraphNode *from, CUgraphNode *to, size_t *count);
CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, size_t count);
CUresult cuGraphAddEmptyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count);
CUresult cuGraphAddChildGraphNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count, CUgraph child);
CUresult cuGraphAddHostNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count, const CUDA_HOST_NODE_PARAMS *function);
CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count, const CUDA_KERNEL_NODE_PARAMS *launch);
CUresult cuGraphAddMemcpyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count, const CUDA_MEMCPY3D *copy,
                              CUcontext context);
CUresult cuGraphAddMemsetNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count, const CUDA_MEMSET_NODE_PARAMS *fill,
                              CUcontext context);

/* Virtual memory */
CUresult cuMemGetAllocationGranularity(size_t *granularity, const CUmemAllocationProp *properties,
                                       CUmemAllocationGranularity_flags option);
CUresult cuMemAddressReserve(CUdeviceptr *address, size_t size, size_t alignment, CUdeviceptr hint, unsigned long long flags);
CUresult cuMemAddressFree(CUdeviceptr address, size_t size);
CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size, const CUmemAllocationProp *properties,
                     unsigned long long flags);
CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp *properties, CUmemGenericAllocationHandle handle);
CUresult cuMemRelease(CUmemGenericAllocationHandle handle);
CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle, unsigned long long flags);
CUresult cuMemUnmap(CUdeviceptr address, size_t size);
CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc *list, size_t count);
CUresult cuMemGetAccess(unsigned long long *flags, const CUmemLocation *location, CUdeviceptr address);

#define STREAMSIM_DECLARATION(name, ...) CUresult name(__VA_ARGS__);
STREAMSIM_REFUSED(STREAMSIM_DECLARATION)
#undef STREAMSIM_DECLARATION

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
