// CUDA's calls about errors, devices and their properties.
#include <stdio.h>
#include <string.h>

#include <algorithm>

#include "cuda_call.h"
#include "streamsim/launch.h"

using namespace streamsim;

cudaError_t cudaGetLastError() { return CALL(goLastError, true); }
cudaError_t cudaPeekAtLastError() { return CALL(goLastError, false); }

const char *cudaGetErrorName(cudaError_t error) {
#define NAME(name, value, text) case name: return #name;
  switch (error) { STREAMSIM_ERRORS(NAME) }
  return "unrecognized error code";
}

const char *cudaGetErrorString(cudaError_t error) {
#define TEXT(name, value, text) case name: return text;
  switch (error) { STREAMSIM_ERRORS(TEXT) }
  return "unrecognized error code";
}

cudaError_t cudaDriverGetVersion(int *version) {
  REQUIRE_OUTPUT(version);
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *version) {
  REQUIRE_OUTPUT(version);
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaProfilerStart() { return cudaSuccess; }
cudaError_t cudaProfilerStop() { return cudaSuccess; }

cudaError_t cudaGetDeviceCount(int *count) {
  REQUIRE_OUTPUT(count);
  return CALL(goDeviceCount, count);
}

cudaError_t cudaGetDevice(int *device) {
  REQUIRE_OUTPUT(device);
  return CALL(goGetDevice, device);
}

cudaError_t cudaSetDevice(int device) { return CALL(goSetDevice, device); }

namespace {

// A small GPU, since programs size their work by these figures and a CPU has to do it.
cudaDeviceProp describe(int device, size_t memory) {
  cudaDeviceProp p = {};
  snprintf(p.name, sizeof p.name, "streamsim device %d", device);
  static_assert(sizeof "streamsim" + sizeof device <= sizeof p.uuid.bytes);
  memcpy(p.uuid.bytes, "streamsim", sizeof "streamsim");
  memcpy(p.uuid.bytes + sizeof "streamsim", &device, sizeof device);
  p.totalGlobalMem = memory;
  p.memPitch = INT_MAX;
  p.textureAlignment = 512;
  p.sharedMemPerBlock = kMaxShared;
  p.sharedMemPerBlockOptin = kMaxSharedOptIn;
  p.sharedMemPerMultiprocessor = kMaxSharedOptIn + (1 << 10);
  p.l2CacheSize = 1 << 20;
  p.totalConstMem = p.regsPerBlock = p.regsPerMultiprocessor = 64 << 10;
  p.major = 8;
  p.warpSize = 32;
  p.multiProcessorCount = 4;
  p.maxBlocksPerMultiProcessor = 32;
  p.maxThreadsPerBlock = kMaxBlockThreads;
  p.maxThreadsPerMultiProcessor = 2 * kMaxBlockThreads;
  for (int i = 0; i < 3; i++) {
    p.maxThreadsDim[i] = kMaxBlock[i];
    p.maxGridSize[i] = kMaxGrid[i];
  }
  p.clockRate = p.memoryClockRate = 1000000;
  p.memoryBusWidth = 256;
  p.pciBusID = device + 1;
  p.asyncEngineCount = 2;
  p.deviceOverlap = p.concurrentKernels = p.streamPrioritiesSupported = p.unifiedAddressing = 1;
  p.canMapHostMemory = p.managedMemory = p.concurrentManagedAccess = p.memoryPoolsSupported = 1;
  p.globalL1CacheSupported = p.localL1CacheSupported = p.computePreemptionSupported = 1;
  p.canUseHostPointerForRegisteredMem = p.hostRegisterSupported = 1;
  return p;
}

// Returns -1 for an attribute that is not known.
int attributeOf(const cudaDeviceProp &p, cudaDeviceAttr attribute) {
  switch (attribute) {
    case cudaDevAttrMaxThreadsPerBlock: return p.maxThreadsPerBlock;
    case cudaDevAttrMaxBlockDimX: return p.maxThreadsDim[0];
    case cudaDevAttrMaxBlockDimY: return p.maxThreadsDim[1];
    case cudaDevAttrMaxBlockDimZ: return p.maxThreadsDim[2];
    case cudaDevAttrMaxGridDimX: return p.maxGridSize[0];
    case cudaDevAttrMaxGridDimY: return p.maxGridSize[1];
    case cudaDevAttrMaxGridDimZ: return p.maxGridSize[2];
    case cudaDevAttrMaxSharedMemoryPerBlock: return p.sharedMemPerBlock;
    case cudaDevAttrTotalConstantMemory: return p.totalConstMem;
    case cudaDevAttrWarpSize: return p.warpSize;
    case cudaDevAttrClockRate: return p.clockRate;
    case cudaDevAttrGpuOverlap: return p.deviceOverlap;
    case cudaDevAttrMultiProcessorCount: return p.multiProcessorCount;
    case cudaDevAttrIntegrated: return p.integrated;
    case cudaDevAttrCanMapHostMemory: return p.canMapHostMemory;
    case cudaDevAttrComputeMode: return p.computeMode;
    case cudaDevAttrConcurrentKernels: return p.concurrentKernels;
    case cudaDevAttrMemoryClockRate: return p.memoryClockRate;
    case cudaDevAttrGlobalMemoryBusWidth: return p.memoryBusWidth;
    case cudaDevAttrL2CacheSize: return p.l2CacheSize;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return p.sharedMemPerMultiprocessor;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return p.maxThreadsPerMultiProcessor;
    case cudaDevAttrAsyncEngineCount: return p.asyncEngineCount;
    case cudaDevAttrUnifiedAddressing: return p.unifiedAddressing;
    case cudaDevAttrComputeCapabilityMajor: return p.major;
    case cudaDevAttrComputeCapabilityMinor: return p.minor;
    case cudaDevAttrStreamPrioritiesSupported: return p.streamPrioritiesSupported;
    case cudaDevAttrManagedMemory: return p.managedMemory;
    case cudaDevAttrConcurrentManagedAccess: return p.concurrentManagedAccess;
    case cudaDevAttrMemoryPoolsSupported: return p.memoryPoolsSupported;
    case cudaDevAttrMaxPitch: return p.memPitch;
    case cudaDevAttrMaxRegistersPerBlock: return p.regsPerBlock;
    case cudaDevAttrTextureAlignment: return p.textureAlignment;
    case cudaDevAttrKernelExecTimeout: return p.kernelExecTimeoutEnabled;
    case cudaDevAttrEccEnabled: return p.ECCEnabled;
    case cudaDevAttrPciBusId: return p.pciBusID;
    case cudaDevAttrPciDeviceId: return p.pciDeviceID;
    case cudaDevAttrTccDriver: return p.tccDriver;
    case cudaDevAttrPciDomainId: return p.pciDomainID;
    case cudaDevAttrMaxRegistersPerMultiprocessor: return p.regsPerMultiprocessor;
    case cudaDevAttrPageableMemoryAccess: return p.pageableMemoryAccess;
    case cudaDevAttrCooperativeLaunch: return p.cooperativeLaunch;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return p.sharedMemPerBlockOptin;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return p.maxBlocksPerMultiProcessor;
    case cudaDevAttrGlobalL1CacheSupported:
    case cudaDevAttrLocalL1CacheSupported:
    case cudaDevAttrComputePreemptionSupported:
    case cudaDevAttrCanUseHostPointerForRegisteredMem:
    case cudaDevAttrHostRegisterSupported: return 1;
    case cudaDevAttrIsMultiGpuBoard:
    case cudaDevAttrHostNativeAtomicSupported:
    case cudaDevAttrCooperativeMultiDeviceLaunch:
    case cudaDevAttrPageableMemoryAccessUsesHostPageTables:
    case cudaDevAttrDirectManagedMemAccessFromHost:
    case cudaDevAttrMaxPersistingL2CacheSize:
    case cudaDevAttrMaxAccessPolicyWindowSize:
    case cudaDevAttrHostRegisterReadOnlySupported:
    case cudaDevAttrMemoryPoolSupportedHandleTypes:
    case cudaDevAttrClusterLaunch: return 0;
  }
  return -1;
}

}  // namespace

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
  REQUIRE_OUTPUT(properties);
  size_t available, total;
  TRY(goMemInfo, device, &available, &total);
  *properties = describe(device, total);
  properties->pageableMemoryAccess = runtime.system_memory;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device) {
  REQUIRE_OUTPUT(value);
  TRY(goCheckDevice, device);
  cudaDeviceProp properties = describe(device, 0);
  properties.pageableMemoryAccess = runtime.system_memory;
  int found = attributeOf(properties, attribute);
  REQUIRE(found >= 0, "unknown attribute");
  *value = found;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char *id, int size, int device) {
  REQUIRE(id && size > 0, "the buffer is null or empty");
  recordOutput(id, CALLER_PC, std::min<size_t>(size, sizeof "0000:00:00.0"));
  TRY(goCheckDevice, device);
  cudaDeviceProp p = describe(device, 0);
  snprintf(id, size, "%04x:%02x:%02x.0", p.pciDomainID, p.pciBusID, p.pciDeviceID);
  return cudaSuccess;
}

// The devices are alike, so the first matches as well as any.
cudaError_t cudaChooseDevice(int *device, const cudaDeviceProp *wanted) {
  REQUIRE(device && wanted, "an argument is null");
  OUTPUT(device);
  *device = 0;
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *kernel) {
  REQUIRE_OUTPUT(attributes);
  REQUIRE_OR(cudaErrorInvalidDeviceFunction, kernel, "the kernel is null");
  cudaDeviceProp p = describe(0, 0);
  attributes->maxThreadsPerBlock = streamsimMostThreads(kernel);
  int device;
  TRY(goGetDevice, &device);
  attributes->maxDynamicSharedSizeBytes = sharedLimit(kernel, device);
  attributes->numRegs = p.regsPerMultiprocessor / p.maxThreadsPerMultiProcessor;  // as occupancy assumes
  attributes->ptxVersion = attributes->binaryVersion = 10 * p.major + p.minor;
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel, int threads, size_t shared) {
  REQUIRE(blocks && kernel && threads > 0, "an argument is null, or the block is empty");
  OUTPUT(blocks);
  cudaDeviceProp p = describe(0, 0);
  int most = std::min(p.maxBlocksPerMultiProcessor, p.maxThreadsPerMultiProcessor / threads);
  int device;
  TRY(goGetDevice, &device);
  *blocks = threads > streamsimMostThreads(kernel) || shared > sharedLimit(kernel, device) ? 0 : most;
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int value) {
  REQUIRE_POINTER(kernel);
  if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) return cudaSuccess;
  REQUIRE(attribute == cudaFuncAttributeMaxDynamicSharedMemorySize, "unknown attribute");
  REQUIRE(size_t(value) <= kMaxSharedOptIn, "a block may have at most 163 KiB of shared memory");
  int device;
  TRY(goGetDevice, &device);
  setSharedLimit(kernel, device, value);
  return cudaSuccess;
}

// These tune a GPU, and a CPU has nothing to tune.
cudaError_t cudaCtxResetPersistingL2Cache() { return cudaSuccess; }
cudaError_t cudaFuncSetCacheConfig(const void *, cudaFuncCache) { return cudaSuccess; }

// The banks of a device of this generation have one size, whatever is asked for.
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig banks) {
  REQUIRE(unsigned(banks) <= cudaSharedMemBankSizeEightByte, "unknown bank size");
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total) {
  REQUIRE(available && total, "an argument is null");
  OUTPUT(available), OUTPUT(total);
  int device;
  TRY(goGetDevice, &device);
  return CALL(goMemInfo, device, available, total);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
  OUTPUT(least), OUTPUT(greatest);
  if (least) *least = 0;
  if (greatest) *greatest = -5;
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() { return CALL(goDeviceSynchronize); }
cudaError_t cudaThreadSynchronize() { return CALL(goDeviceSynchronize); }

cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer) {
  REQUIRE_OUTPUT(can);
  TRY(goCheckDevice, device);
  TRY(goCheckDevice, peer);
  *can = device != peer;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetP2PAttribute(int *value, cudaDeviceP2PAttr attribute, int device, int peer) {
  REQUIRE_OUTPUT(value);
  TRY(goCheckDevice, device);
  TRY(goCheckDevice, peer);
  REQUIRE_OR(cudaErrorInvalidDevice, device != peer, "the two devices are the same");
  REQUIRE(cudaDevP2PAttrPerformanceRank <= attribute && attribute <= cudaDevP2PAttrCudaArrayAccessSupported, "unknown attribute");
  *value = attribute == cudaDevP2PAttrAccessSupported || attribute == cudaDevP2PAttrNativeAtomicSupported;
  return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  REQUIRE_FLAGS(0);
  return CALL(goPeerAccess, peer, true);
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) { return CALL(goPeerAccess, peer, false); }
