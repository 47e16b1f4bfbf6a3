// The kinds of memory, copies and fills.
#include <sys/resource.h>

#include <algorithm>
#include <sstream>
#include <vector>

#include "common.cuh"

BUG(pinned_source_reused, "race on 256 bytes of a buffer in pinned memory") {
  int *host = pinned(), *x = onDevice();
  std::fill(host, host + N, 1);
  OK(cudaMemcpyAsync(x, host, BYTES, cudaMemcpyHostToDevice));  // <-
  if (fixed) OK(cudaStreamSynchronize(0));
  std::fill(host, host + N, 2);  // <-
  CHECK(valueAt(x) == 1);
}

BUG(read_into_pinned_source, "race") {
  int *host = pinned();
  std::istringstream file("next");
  OK(cudaMemcpyAsync(onDevice(), host, BYTES, cudaMemcpyHostToDevice));  // <-
  if (fixed) OK(cudaStreamSynchronize(0));
  file.read(reinterpret_cast<char *>(host), 4);  // <-
  CHECK(memcmp(host, "next", 4) == 0);
}

BUG(memcpy_of_pending_result, "race") {
  int *host = pinned(), *x = onDevice();
  std::vector<int> kept(N);
  OK(cudaMemset(x, 1, BYTES));
  OK(cudaMemcpyAsync(host, x, BYTES, cudaMemcpyDeviceToHost));  // <-
  if (fixed) OK(cudaDeviceSynchronize());
  memcpy(kept.data(), host, BYTES);  // <-
  CHECK(std::count(kept.begin(), kept.end(), 0x01010101) == N);
  OK(cudaFreeHost(host));
}

WORKS(pageable_source_is_staged) {
  int *x = onDevice();
  OK(cudaMemcpyAsync(x, std::vector<int>(N, 7).data(), BYTES, cudaMemcpyHostToDevice, newStream()));
  CHECK(valueAt(x) == 7);
}

BUG(pageable_source_freed, "race on 256 bytes of pageable host memory") {  // options: strict
  int *x = onDevice(), *host = new int[64 << 20];  // so large that it goes straight back to the system
  memset(host, 0, BYTES);
  host[0] = 7;
  OK(cudaMemcpyAsync(x, host, BYTES, cudaMemcpyHostToDevice));  // <-
  if (fixed) OK(cudaStreamSynchronize(0));
  delete[] host;  // <-
  CHECK(valueAt(x) == 7);
}

BUG(blocking_upload_has_not_landed, "race") {
  int *x = onDevice(), *y = onDevice(), host[N] = {7};
  cudaStream_t a = newStream();
  OK(cudaMemcpy(x, host, BYTES, cudaMemcpyHostToDevice));  // <-
  if (fixed) OK(cudaStreamSynchronize(0));
  copy<<<1, N, 0, a>>>(y, x);  // <-
  CHECK(valueAt(y) == 7);
}

BUG(fill_on_another_stream, "race") {
  int *x = onDevice();
  cudaStream_t a = newStream(), b = newStream();
  OK(cudaMemsetAsync(x, 0, BYTES, a));       // <-
  fill<<<1, N, 0, fixed ? a : b>>>(x, 7);  // <-
  CHECK(valueAt(x) == 7);
}

BUG(columns_overlap, "race on 4 bytes") {
  char *x, host[4][16];
  size_t pitch;
  OK(cudaMallocPitch(&x, &pitch, 16, 4));
  OK(cudaMemset2D(x, pitch, 0, 16, 4));
  OK(cudaDeviceSynchronize());
  OK(cudaMemset2DAsync(x, pitch, 1, fixed ? 8 : 12, 4, newStream()));                                   // <-
  OK(cudaMemcpy2DAsync(x + 8, pitch, "aaaaaaaabbbbbbbb", 8, 8, 2, cudaMemcpyHostToDevice, newStream()));  // <-
  OK(cudaDeviceSynchronize());
  OK(cudaMemcpy2D(host, 16, x, pitch, 16, 4, cudaMemcpyDeviceToHost));
  CHECK(pitch >= 16 && host[3][7] == 1 && host[1][8] == 'b' && host[2][8] == 0);
}

BUG(managed_read_too_early, "race on 4 bytes of a buffer in managed memory") {
  int *x;
  OK(cudaMallocManaged(&x, BYTES));
  OK(cudaMemAdvise(x, BYTES, cudaMemAdviseSetReadMostly, 0));
  OK(cudaStreamAttachMemAsync(0, x, 0, cudaMemAttachGlobal));
  fill<<<1, N>>>(x, 7);  // <-
  OK(cudaMemPrefetchAsync(x, BYTES, cudaCpuDeviceId));
  if (fixed) OK(cudaDeviceSynchronize());
  CHECK(x[5] == 7);  // <-
}

BUG(registered_target, "race") {
  std::vector<int> host(N);
  int *mapped;
  cudaPointerAttributes attributes;
  OK(cudaHostRegister(host.data(), BYTES, cudaHostRegisterMapped));
  OK(cudaHostGetDevicePointer(&mapped, host.data(), 0));
  OK(cudaPointerGetAttributes(&attributes, mapped + 1));
  fill<<<1, N>>>(mapped, 7);  // <-
  if (fixed) OK(cudaDeviceSynchronize());
  CHECK(host[1] == 7 && attributes.type == cudaMemoryTypeHost);  // <-
  OK(cudaHostUnregister(host.data()));
}

BUG(used_before_async_allocation, "before its stream has allocated it") {
  int *x;
  cudaStream_t a = newStream(), b = newStream();
  OK(cudaMallocAsync(&x, BYTES, a));  // <-
  if (fixed) follow(b, a);
  fill<<<1, N, 0, b>>>(x, 7);  // <-
  CHECK(valueAt(x) == 7);
}

BUG(async_free_on_another_stream, "use after free") {
  int *x;
  cudaStream_t a = newStream(), b = newStream();
  OK(cudaMallocAsync(&x, BYTES, a));
  fill<<<1, N, 0, a>>>(x, 7);  // <-
  if (fixed) follow(b, a);
  OK(cudaFreeAsync(x, b));  // <-
}

BUG(launch_after_free, "use after free") {
  int *x = onDevice();
  if (!fixed) OK(cudaFree(x));  // <-
  fill<<<1, N>>>(x, 7);         // <-
  if (fixed) OK(cudaFree(x));
}

BUG(double_free, "cudaFree: .* has already been freed") {
  int *x = onDevice();
  if (!fixed) OK(cudaFree(x));
  OK(cudaFree(x));  // <-
}

BUG(copy_too_long, "cudaMemcpy: the source ends at offset 260 of an allocation of 256 bytes") {
  int host[N + 1];
  OK(cudaMemcpy(host, onDevice(), fixed ? BYTES : sizeof host, cudaMemcpyDeviceToHost));  // <-
}

BUG(wrong_direction, "cudaMemcpy: .*from device to pageable memory") {
  int host[N];
  OK(cudaMemcpy(host, onDevice(), BYTES, fixed ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice));  // <-
}

BUG(host_touches_device_memory, "a host access: the host cannot touch a buffer on device 0") {
  volatile int *x = fixed ? pinned() : onDevice();
  x[1] = 7;  // <-
}

// Freed pages go back to the system, but not before queued work has finished with them.
WORKS(much_freed_memory) {
  int *sum = onDevice();
  for (int i = 0; i < 1000; i++) {
    int *x;
    OK(cudaMalloc(&x, 1 << 30));
    fill<<<1, N>>>(x, i);
    copy<<<1, N>>>(sum, x);
    OK(cudaFree(x));
  }
  CHECK(valueAt(sum) == 999);
}

__constant__ int scale = 3;
__device__ int total = 100;
__managed__ int answer;

__global__ void scaled(int *y) { *y = scale; }
__global__ void accumulate() { total += scale; }
__global__ void reply() { answer = 42; }

BUG(constant_changed_under_kernel, "race on 4 bytes of a global variable") {
  int *y = onDevice(), five = 5;
  cudaStream_t a = newStream();
  scaled<<<1, 1, 0, a>>>(y);  // <-
  OK(cudaMemcpyToSymbolAsync(scale, &five, sizeof five, 0, cudaMemcpyHostToDevice, fixed ? a : newStream()));  // <-
  CHECK(valueAt(y) == 3);
}

BUG(managed_variable, "race on 4 bytes of a global variable") {
  OK(cudaSetDevice(1));
  reply<<<1, 1>>>();  // <-
  if (fixed) OK(cudaDeviceSynchronize());
  CHECK(answer == 42);  // <-
}

WORKS(each_device_has_its_own_variables) {  // options: devices=3
  for (int device : {1, 0, 2}) {
    OK(cudaSetDevice(device));
    if (device != 2) OK(cudaMemcpyToSymbol(scale, &device, sizeof device));
    accumulate<<<1, 2>>>();
    if (device == 1) OK(cudaDeviceSynchronize());
  }
  for (int device : {0, 1, 2}) {
    int value, want = device == 2 ? 106 : 100 + 2 * device;
    void *address;
    size_t size;
    OK(cudaSetDevice(device));
    OK(cudaMemcpyFromSymbol(&value, total, sizeof value));
    OK(cudaGetSymbolAddress(&address, total));
    OK(cudaGetSymbolSize(&size, total));
    CHECK(value == want && valueAt(static_cast<int *>(address)) == want && size == sizeof value);
  }
}

__global__ void allocateAndStore(int *x) {
  int *own = static_cast<int *>(malloc(3 << 20));
  *static_cast<volatile int *>(own + (3 << 18) - 1) = *x = 7;
  free(own);
}

WORKS(malloc_in_a_kernel_under_a_data_limit) {
  rlimit limit = {4ull << 30, 4ull << 30};
  OK(setrlimit(RLIMIT_DATA, &limit));
  int *x = onDevice();
  allocateAndStore<<<1, 1>>>(x);
  CHECK(valueAt(x) == 7);
}

BUG(peer_needs_access_to_the_pool, "fault") {
  int *x;
  cudaMemPool_t pool;
  OK(cudaDeviceGetDefaultMemPool(&pool, 0));
  OK(cudaMallocAsync(&x, BYTES, 0));
  OK(cudaDeviceSynchronize());
  cudaMemAccessDesc access[] = {{{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite},
                                {{cudaMemLocationTypeDevice, 1}, cudaMemAccessFlagsProtReadWrite}};
  if (fixed) OK(cudaMemPoolSetAccess(pool, access, 2));
  OK(cudaSetDevice(1));
  OK(cudaDeviceEnablePeerAccess(0, 0));
  fill<<<1, N>>>(x, 7);  // <-
  OK(cudaDeviceSynchronize());
}
