// What a program can ask of a device or a kernel, and the settings that it can read back.
#include "common.cuh"

static int attribute(cudaDeviceAttr which) {
  int value;
  OK(cudaDeviceGetAttribute(&value, which, 1));
  return value;
}

WORKS(properties_agree_with_attributes) {
  cudaDeviceProp p, other;
  OK(cudaGetDeviceProperties(&p, 1));
  OK(cudaGetDeviceProperties(&other, 0));
  CHECK(memcmp(p.uuid.bytes, other.uuid.bytes, sizeof p.uuid.bytes) != 0);
  CHECK(p.memPitch == INT_MAX && attribute(cudaDevAttrMaxPitch) == INT_MAX);
  CHECK(size_t(onDevice()) % p.textureAlignment == 0);
  CHECK(attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) == int(p.sharedMemPerBlockOptin));
  CHECK(attribute(cudaDevAttrMaxRegistersPerBlock) == p.regsPerBlock);
  CHECK(attribute(cudaDevAttrCooperativeLaunch) == 0);

  int blocks, chosen = -1;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, fill, 1, 0));
  CHECK(blocks == p.maxBlocksPerMultiProcessor);
  OK(cudaChooseDevice(&chosen, &p));
  CHECK(chosen == 0);

  char id[16];
  OK(cudaDeviceGetPCIBusId(id, sizeof id, 1));
  CHECK(!strcmp(id, "0000:02:00.0") && attribute(cudaDevAttrPciBusId) == 2);
  OK(cudaDeviceGetPCIBusId(id, 5, 1));
  CHECK(!strcmp(id, "0000"));
}

WORKS(properties_of_a_kernel) {
  cudaFuncAttributes a;
  OK(cudaFuncGetAttributes(&a, fill));
  CHECK(a.maxThreadsPerBlock == 1024 && a.binaryVersion == 80 && a.maxDynamicSharedSizeBytes == 48 << 10);
  CHECK(a.numRegs > 0 && a.numRegs * a.maxThreadsPerBlock <= attribute(cudaDevAttrMaxRegistersPerBlock));
  OK(cudaFuncSetAttribute(fill, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 << 10));
  OK(cudaFuncGetAttributes(&a, fill));
  CHECK(a.maxDynamicSharedSizeBytes == 64 << 10);
}

static void checkSettings(int device, unsigned wantFlags, size_t wantHeap, uint64_t wantThreshold) {
  unsigned flags;
  size_t heap;
  uint64_t threshold;
  cudaMemPool_t pool;
  OK(cudaSetDevice(device));
  OK(cudaGetDeviceFlags(&flags));
  OK(cudaDeviceGetLimit(&heap, cudaLimitMallocHeapSize));
  OK(cudaDeviceGetDefaultMemPool(&pool, device));
  OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
  CHECK(flags == (wantFlags | cudaDeviceMapHost) && heap == wantHeap && threshold == wantThreshold);
}

WORKS(settings_last_until_a_reset) {
  uint64_t threshold = UINT64_MAX;
  cudaMemPool_t pool;
  OK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20));
  OK(cudaDeviceGetDefaultMemPool(&pool, 0));
  OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
  checkSettings(1, 0, 8 << 20, 0);
  checkSettings(0, cudaDeviceScheduleBlockingSync, 64 << 20, UINT64_MAX);
  OK(cudaThreadExit());
  checkSettings(0, 0, 8 << 20, 0);
}

WORKS(a_cache_preference_is_read_back) {
  cudaFuncCache preference;
  OK(cudaDeviceSetCacheConfig(cudaFuncCachePreferEqual));
  OK(cudaDeviceGetCacheConfig(&preference));
  CHECK(preference == cudaFuncCachePreferEqual);
  OK(cudaDeviceReset());
  OK(cudaDeviceGetCacheConfig(&preference));
  CHECK(preference == cudaFuncCachePreferNone);
}

WORKS(settings_that_are_refused) {  // options: allow-errors
  size_t value;
  char id[16];
  cudaFuncAttributes a;
  OK(cudaDeviceSetSharedMemConfig(cudaSharedMemBankSizeEightByte));
  CHECK(cudaDeviceSetSharedMemConfig(cudaSharedMemConfig(3)) == cudaErrorInvalidValue);
  CHECK(cudaDeviceGetLimit(&value, cudaLimit(7)) == cudaErrorInvalidValue);
  CHECK(cudaMemPoolGetAttribute(nullptr, cudaMemPoolAttrReleaseThreshold, &value) == cudaErrorInvalidValue);
  CHECK(cudaDeviceGetPCIBusId(id, sizeof id, 2) == cudaErrorInvalidDevice);
  CHECK(cudaFuncGetAttributes(&a, nullptr) == cudaErrorInvalidDeviceFunction);
  CHECK(cudaGraphUpload(nullptr, 0) == cudaErrorInvalidResourceHandle);
  CHECK(!strcmp(cudaGetErrorName(cudaError_t(52)), "cudaErrorMissingConfiguration"));
}
