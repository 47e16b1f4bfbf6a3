// Launch syntax, and what kernels can do.
#include <cooperative_groups.h>

#include "common.cuh"

namespace cg = cooperative_groups;

__global__ void fill(int *x, int value) { x[blockIdx.x * blockDim.x + threadIdx.x] = value; }
__global__ void copy(int *y, const int *x) { y[threadIdx.x] = x[threadIdx.x]; }

namespace ops {
template <class T, int Times = 1>
__global__ void __launch_bounds__(64) add(T *x, T value) {
#pragma unroll Times
  for (int i = 0; i < Times; i++) x[threadIdx.x] += value;
}
}  // namespace ops

template <class F>
__global__ void each(F f) {
  f(threadIdx.x);
}

struct Span {
  int *data;
  int length;
};

__global__ void overloaded(int *x, const int *optional = nullptr) { *x += optional ? 100 : 1; }
__global__ void overloaded(Span span) { *span.data += span.length; }
__global__ void converts(int *x, double value, const void *none, int extra = 1) { *x += int(value) + (none ? 0 : extra); }

#define LAUNCH(kernel, ...) kernel<<<1, 1>>>(__VA_ARGS__)

template <class T>
struct Holder {
  T *x;
  void bump() { ops::add<T, 2><<<1, 1>>>(x, T(1)); }
};

WORKS(launch_syntax) {
  int *x = onDevice(), evaluated = 0, ten = 10;
  OK(cudaMemset(x, 0, BYTES));
  ops::add<<<dim3(1), dim3(1, 1), 0, 0>>>(x, ++evaluated);
  ops::add<int, 1 << 1> << <1, 1>> > (x, 1);
  LAUNCH(overloaded, x, NULL);
  LAUNCH(overloaded, Span{x, 2});
  converts<<<1, 1>>>(x, 1, 0, 1);
  converts<<<1, 1>>>(x, 1.5f, NULL);
  each<<<1, 1>>>([=] __device__(int i) { x[i] += ten; });
  Holder<int>{x}.bump();
  void (*table[])(int *, int) = {ops::add<int>};
  for (auto kernel : table) kernel<<<1, 1>>>(x, 3);
  void *arguments[] = {&x, &ten};
  OK(cudaLaunchKernel(ops::add<int>, 1, 1, arguments));
  ten = 0;
  CHECK(valueAt(x) == 1 + 2 + 1 + 2 + 2 + 2 + 10 + 2 + 3 + 10 && evaluated == 1);
}

WORKS(three_dimensions) {
  int *x = onDevice();
  each<<<dim3(2, 2, 2), dim3(2, 2, 2)>>>([=] __device__(int) {
    int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    int i = block * 8 + (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    x[i] = i + 1;
  });
  for (int i = 0; i < N; i++) CHECK(valueAt(x + i) == i + 1);
}

__global__ void treeSum(int *sum) {
  extern __shared__ int partial[];
  __shared__ int offset;
  if (threadIdx.x == blockDim.x - 1) offset = blockIdx.x * blockDim.x;
  __syncthreads();
  partial[threadIdx.x] = offset + threadIdx.x;
  for (unsigned half = blockDim.x / 2; half; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) atomicAdd(sum, partial[0]);
}

// Shared memory is no race, and nor are atomics among themselves.
BUG(atomics_and_a_plain_write, "race(.|\n)*atomic") {
  int *sum = onDevice();
  OK(cudaMemsetAsync(sum, 0, BYTES));  // <-
  unsigned flags = fixed ? cudaStreamDefault : cudaStreamNonBlocking;
  for (int i = 0; i < 2; i++) treeSum<<<4, 256, 256 * sizeof(int), newStream(flags)>>>(sum);  // <-
  CHECK(valueAt(sum) == 1023 * 1024);
}

BUG(large_shared_memory, "a block may have 48 KiB of shared memory") {
  int *sum = onDevice();
  OK(cudaMemset(sum, 0, BYTES));
  if (fixed) OK(cudaFuncSetAttribute(treeSum, cudaFuncAttributeMaxDynamicSharedMemorySize, 100 << 10));
  treeSum<<<1, 4, 100 << 10>>>(sum);  // <-
  CHECK(valueAt(sum) == 6);
}

WORKS(warps_and_groups) {
  int *x = onDevice();
  each<<<1, N>>>([=] __device__(int i) {
    int sum = i;
    for (int delta = warpSize / 2; delta; delta /= 2) sum += __shfl_down_sync(~0u, sum, delta);
    auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    int votes = __popc(__ballot_sync(~0u, i % 4 == 0)), last = tile.shfl(i, 7), odd = __syncthreads_count(i % 2);
    cg::sync(tile);
    if (i == 32) x[0] = sum, x[1] = votes, x[2] = last, x[3] = odd, x[4] = tile.meta_group_rank();
  });
  CHECK(valueAt(x) == 1520 && valueAt(x + 1) == 8 && valueAt(x + 2) == 39 && valueAt(x + 3) == 32 && valueAt(x + 4) == 4);
}

WORKS(maths_vectors_and_atomics) {
  int *x = onDevice();
  float4 *v;
  OK(cudaMalloc(&v, sizeof *v));
  OK(cudaMemset(x, 0, BYTES));
  each<<<1, N>>>([=] __device__(int i) {
    atomicMax(x, i);
    atomicCAS(x + 1, i, i + 1);
    if (i == 0) *v = make_float4(rsqrtf(4), __expf(0), min(2.f, 3.f), 0);
    __syncthreads();
    atomicAdd(&v->w, 0.5f);
  });
  float4 got = valueAt(v);
  CHECK(valueAt(x) == N - 1 && valueAt(x + 1) > 0 && got.x == 0.5f && got.y == 1 && got.z == 2 && got.w == N / 2);
}

WORKS(spinning_on_the_clock_ends_soon) {
  each<<<1, 1>>>([] __device__(int) {
    for (clock_t start = clock(); clock64() - start < 1000000000;) continue;
  });
  OK(cudaDeviceSynchronize());
}

__global__ void everyOther(int *x, int n, int first) {
  for (int i = first + 2 * threadIdx.x; i < n; i += 2 * blockDim.x) x[i] = i;
}

BUG(interleaved_writes, "race") {
  int *x, n = 1 << 14;
  OK(cudaMalloc(&x, n * sizeof *x));
  everyOther<<<1, 32, 0, newStream()>>>(x, n, 0);              // <-
  everyOther<<<1, 32, 0, newStream()>>>(x, n, fixed ? 1 : n - 2);  // <-
  CHECK(valueAt(x + n - 1) == n - 1);
}

BUG(too_scattered, "race(.|\n)*the gaps between them count as touched") {  // options: ranges=100
  int *x, n = fixed ? 128 : 1 << 14;
  OK(cudaMalloc(&x, n * sizeof *x));
  for (int first : {0, 1}) everyOther<<<1, 32, 0, newStream()>>>(x, n, first);  // <-
}

BUG(kernel_overrun, "it writes at offset 256 of an allocation of 256 bytes\n.*kernels.cu:8") {
  fill<<<1, fixed ? N : N + 1>>>(onDevice(), 7);  // <-
  OK(cudaDeviceSynchronize());
}

BUG(kernel_given_null, "it follows a null pointer\n.*kernels.cu:8") {
  fill<<<1, N>>>(fixed ? onDevice() : nullptr, 7);  // <-
  OK(cudaDeviceSynchronize());
}

BUG(kernel_given_pageable_memory, "not device, pinned or managed memory") {
  fill<<<1, N>>>(fixed ? pinned() : new int[N], 7);  // <-
  OK(cudaDeviceSynchronize());
}

BUG(kernel_assertion, "assertion `i < limit' failed(.|\n)*sticky: 710 710 710") {
  int limit = fixed ? N : 3;
  cudaStream_t stream;
  each<<<1, N>>>([=] __device__(int i) { __syncthreads(); assert(i < limit); });  // <-
  int synced = cudaDeviceSynchronize(), last = cudaGetLastError();
  printf("sticky: %d %d %d\n", synced, last, cudaStreamCreate(&stream));
  CHECK(synced == 0);
}

BUG(kernel_allocation, "race on 4 bytes of a global variable, or a kernel's own allocation") {
  int **slot;
  OK(cudaMalloc(&slot, sizeof *slot));
  each<<<1, 1>>>([=] __device__(int) { *slot = new int(1); });
  OK(cudaDeviceSynchronize());
  int *y = onDevice();
  cudaStream_t a = newStream();
  auto scratch = [=] __device__(int) {
    volatile int *own = static_cast<int *>(malloc(sizeof(int)));
    *own = 1;
    free(const_cast<int *>(own));
  };
  for (int i = 0; i < 2; i++) each<<<1, N, 0, newStream()>>>(scratch);
  each<<<1, 1, 0, a>>>([=] __device__(int) { *y = **slot; });                          // <-
  each<<<1, 1, 0, fixed ? a : newStream()>>>([=] __device__(int) { delete *slot; });  // <-
  CHECK(valueAt(y) == 1);
}

template <int Kind>
__global__ void needsRoom() {}

BUG(another_kernels_shared_memory, "what cudaFuncSetAttribute set for this kernel") {
  OK(cudaFuncSetAttribute(needsRoom<0>, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 << 10));
  if (fixed) OK(cudaFuncSetAttribute((const void *)needsRoom<1>, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 << 10));
  needsRoom<0><<<1, 1, 64 << 10>>>();
  OK(cudaLaunchKernel(needsRoom<0>, 1, 1, nullptr, 64 << 10));
  OK(cudaGetLastError());
  needsRoom<1><<<1, 1, 64 << 10>>>();  // <-
}

BUG(another_devices_shared_memory, "for this kernel on this device") {
  OK(cudaSetDevice(fixed ? 1 : 0));
  OK(cudaFuncSetAttribute(needsRoom<0>, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 << 10));
  OK(cudaSetDevice(1));
  needsRoom<0><<<1, 1, 64 << 10>>>();  // <-
}

static __device__ int deviceValue;

WORKS(symbol_copied_in_the_wrong_direction) {  // options: allow-errors
  int value = 0;
  CHECK(cudaMemcpyToSymbol(deviceValue, &value, sizeof value, 0, cudaMemcpyDeviceToHost) == cudaErrorInvalidMemcpyDirection);
  CHECK(cudaMemcpyFromSymbol(&value, deviceValue, sizeof value, 0, cudaMemcpyHostToDevice) == cudaErrorInvalidMemcpyDirection);
}
