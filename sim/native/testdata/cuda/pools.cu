// Pools, virtual memory and system memory.
#include <cuda.h>

#include "common.cuh"

BUG(current_pool_is_not_the_one_with_access, "device 1 has no access to the memory pool of device 0") {
  const cudaMemPoolProps properties = {cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice, 0}, nullptr, BYTES};
  const cudaMemAccessDesc access = {{cudaMemLocationTypeDevice, 1}, cudaMemAccessFlagsProtReadWrite};
  cudaMemPool_t first, own;
  OK(cudaDeviceGetMemPool(&first, 0));
  OK(cudaMemPoolCreate(&own, &properties));
  OK(cudaDeviceSetMemPool(0, own));
  OK(cudaMemPoolSetAccess(fixed ? own : first, &access, 1));
  int *x, *more;
  uint64_t used;
  OK(cudaMallocAsync(&x, BYTES, 0));
  CHECK(cudaMallocAsync(&more, 1, 0) == cudaErrorMemoryAllocation);
  OK(cudaMemPoolGetAttribute(own, cudaMemPoolAttrUsedMemCurrent, &used));
  OK(cudaMemPoolDestroy(own));
  OK(cudaDeviceGetMemPool(&own, 0));
  CHECK(used == BYTES && own == first);
  OK(cudaDeviceSynchronize());
  OK(cudaSetDevice(1));
  fill<<<1, N>>>(x, 3);  // <-
  CHECK(valueAt(x) == 3);
}

constexpr size_t CHUNK = 2 << 20;

static CUmemGenericAllocationHandle newChunk() {
  const CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  CUmemGenericAllocationHandle chunk;
  OK(cuMemCreate(&chunk, CHUNK, &properties, 0));
  return chunk;
}

static CUdeviceptr twoChunks() {
  CUdeviceptr range;
  OK(cuMemAddressReserve(&range, 2 * CHUNK, 0, 0, 0));
  return range;
}

static int *mapAt(CUdeviceptr address, CUmemGenericAllocationHandle chunk, bool withAccess = true) {
  const CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  OK(cuMemMap(address, CHUNK, 0, chunk, 0));
  if (withAccess) OK(cuMemSetAccess(address, CHUNK, &access, 1));
  return reinterpret_cast<int *>(address);
}

BUG(unmapped_under_a_kernel, "use after free") {
  const CUdeviceptr range = twoChunks();
  const CUmemGenericAllocationHandle chunk = newChunk();
  int *x = mapAt(range, chunk);
  OK(cuMemRelease(chunk));
  fill<<<1, N>>>(x, 1);  // <-
  if (fixed) OK(cudaDeviceSynchronize());
  OK(cuMemUnmap(range, CHUNK));  // <-
  OK(cudaDeviceSynchronize());
  CHECK(valueAt(mapAt(range, newChunk())) == 0);
  OK(cuMemUnmap(range, CHUNK));
  OK(cuMemAddressFree(range, 2 * CHUNK));
}

BUG(range_grows_without_access, "has not been given access") {
  const CUdeviceptr range = twoChunks();
  mapAt(range, newChunk());
  int *across = mapAt(range + CHUNK, newChunk(), fixed) - N / 2, *host = pinned();
  fill<<<1, N>>>(across, 4);  // <-
  OK(cudaMemcpy(host, across, BYTES, cudaMemcpyDeviceToHost));
  CHECK(host[0] == 4 && host[N - 1] == 4);
}

BUG(two_addresses_of_one_chunk, "race") {
  const CUdeviceptr range = twoChunks();
  const CUmemGenericAllocationHandle chunk = newChunk();
  int *x = mapAt(range, chunk), *same = mapAt(range + CHUNK, chunk), *y = onDevice();
  cudaStream_t a = newStream(), b = newStream();
  fill<<<1, N, 0, a>>>(x, 6);  // <-
  if (fixed) follow(b, a);
  copy<<<1, N, 0, b>>>(y, same);  // <-
  CHECK(valueAt(y) == 6);
}

// The fix needs the option too, since without it no kernel may touch memory from malloc.
BUG(system_memory_is_freed_under_a_kernel, "use after free") {  // options: system-memory
  int has = 0, *y = onDevice(), *scratch = static_cast<int *>(malloc(BYTES));
  OK(cudaDeviceGetAttribute(&has, cudaDevAttrPageableMemoryAccess, 0));
  for (int i = 0; i < N; i++) scratch[i] = 2 * has;
  OK(cudaMemPrefetchAsync(scratch, BYTES, 0));
  copy<<<1, N>>>(y, scratch);  // <-
  if (fixed) OK(cudaDeviceSynchronize());
  free(scratch);  // <-
  CHECK(valueAt(y) == 2);
}

BUG(system_memory_is_freed_before_a_launch, "use after free") {  // options: system-memory
  int *y = onDevice(), *volatile scratch = static_cast<int *>(calloc(N, sizeof(int)));
  if (!fixed) free(scratch);  // <-
  copy<<<1, N>>>(y, scratch);  // <-
  OK(cudaDeviceSynchronize());
}

BUG(system_memory_is_read_too_soon, "race") {  // options: system-memory
  int local[N];
  fill<<<1, N>>>(local, 8);  // <-
  if (fixed) OK(cudaDeviceSynchronize());
  CHECK(local[1] == 8);  // <-
  OK(cudaDeviceSynchronize());
}

WORKS(streams_have_ids_and_devices) {
  unsigned long long first, second, legacy;
  int device;
  OK(cudaSetDevice(1));
  cudaStream_t a = newStream();
  OK(cudaSetDevice(0));
  OK(cudaStreamGetId(a, &first));
  OK(cudaStreamGetDevice(a, &device));
  OK(cudaStreamDestroy(a));
  OK(cudaStreamGetId(newStream(), &second));
  OK(cudaStreamGetId(0, &legacy));
  CHECK(device == 1 && first != second && first != legacy && second != legacy);
}
