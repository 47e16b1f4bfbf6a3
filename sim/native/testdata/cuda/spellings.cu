// Things that CUDA programs write, and that must build and mean the same here.
#include <math_constants.h>
#include <nvtx3/nvToolsExtCudaRt.h>

#include "common.cuh"

#if __CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10 != CUDART_VERSION
#error the compiler and the runtime have different versions
#endif

#if !defined(__NVCC__) || !defined(__CUDACC_EXTENDED_LAMBDA__) || defined(__CUDACC_RDC__)
#error the macros do not tell how this file is compiled
#endif

__device__ inline float2 rsqrt(float2 v) { return make_float2(rsqrtf(v.x), rsqrt(v.y)); }

__global__ void spell(int *right) {
  __shared__ alignas(256) char line[3];
  static __shared__ alignas(double) char word[8];
  float2 roots = rsqrt(make_float2(4, 16));
  *right = size_t(line) % 256 == 0 && size_t(word) % 8 == 0 && roots.x == .5f && roots.y == .25f && rsqrt(4) == .5 &&
           sinpif(.5f) == 1 && cosf(CUDART_PI_F) == -1 && isinf(CUDART_INF_F);
}

WORKS(spellings_in_a_kernel) {
  int *right = onDevice();
  spell<<<1, 1>>>(right);
  CHECK(valueAt(right) == 1);
}

static __global__ void nameARegister(int *lane) {
  int own;
  asm volatile("mov.u32 %0, %laneid;" : "=r"(own));
  if (threadIdx.x == 35) *lane = own;
}

WORKS(a_register_with_one_percent_sign) {
  int *lane = onDevice();
  nameARegister<<<1, N>>>(lane);
  CHECK(valueAt(lane) == 3);
}

static __global__ void multiplySizes(int *x) { *x = gridDim.y * blockDim.z; }

WORKS(sizes_in_braces) {
  int *x = onDevice();
  multiplySizes<<<{1, 2}, {1, 1, 3}>>>(x);
  CHECK(valueAt(x) == 6);
  multiplySizes<<<dim3(1, 3),
                  {1, 1, 5}, 0, 0>>>(x);
  CHECK(valueAt(x) == 15);
}

WORKS(sizes_of_caches) {
  cudaDeviceProp properties;
  int size;
  OK(cudaGetDeviceProperties(&properties, 0));
  OK(cudaDeviceGetAttribute(&size, cudaDevAttrL2CacheSize, 0));
  CHECK(size > 0 && size == properties.l2CacheSize);
  CHECK(properties.sharedMemPerMultiprocessor >= properties.sharedMemPerBlockOptin);
}

BUG(pool_of_another_device, "device 0 has no access to the memory pool of device 1") {
  cudaMemPool_t pool;
  int *x;
  OK(cudaDeviceGetDefaultMemPool(&pool, fixed ? 0 : 1));
  if (cudaMallocFromPoolAsync(&x, BYTES, pool, 0)) return;
  fill<<<1, N>>>(x, 7);  // <-
  CHECK(valueAt(x) == 7);
  OK(cudaFreeAsync(x, 0));
  OK(cudaMemPoolTrimTo(pool, 0));
}

BUG(annotations_order_nothing, "race") {
  int *x = pinned();
  nvtxEventAttributes_t event = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = "fill";
  nvtxNameCudaStreamA(0, "main");
  nvtxRangePush("all");
  nvtxRangeId_t range = nvtxRangeStartEx(&event);
  fill<<<1, N>>>(x, 7);  // <-
  nvtxRangeEnd(range);
  CHECK(nvtxRangePop() == NVTX_NO_PUSH_POP_TRACKING);
  if (fixed) OK(cudaDeviceSynchronize());
  CHECK(*x == 7);  // <-
}

struct Halves {
  __device__ int get(bool first) const { return first ? a * 2 : b + 1; }
  int a, b;
};

static __global__ void __maxnreg__(32) readHalf(const Halves *halves, bool first, int *x) { *x = halves->get(first); }

WORKS(a_branch_that_is_not_taken_loads_nothing) {
  int *halves = onDevice();
  fill<<<1, 1, 0, newStream()>>>(halves, 7);
  readHalf<<<1, 1, 0, newStream()>>>(reinterpret_cast<Halves *>(halves), false, onDevice());
}

static __global__ void average(int *x) { *x = __hadd(10, 21) * 100 + __rhadd(10, 21); }

WORKS(averages_of_integers) {
  int *x = onDevice();
  average<<<1, 1>>>(x);
  CHECK(valueAt(x) == 1516);
}

BUG(copy_of_a_volume, "race on") {
  int *x = onDevice(), *y = pinned();
  for (int i = 0; i < 8; i++) y[i] = 0;
  fill<<<1, N>>>(x, 7);
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = make_cudaPitchedPtr(x, 2 * sizeof(int), 2, 2);
  copy.dstPtr = make_cudaPitchedPtr(y, 2 * sizeof(int), 2, 2);
  copy.dstPos = make_cudaPos(sizeof(int), 1, 0);
  copy.extent = make_cudaExtent(sizeof(int), 1, 2);
  copy.kind = cudaMemcpyDeviceToHost;
  OK(fixed ? cudaMemcpy3D(&copy) : cudaMemcpy3DAsync(&copy));  // <-
  CHECK(y[3] == 7 && y[7] == 7 && y[5] == 0);                  // <-
}
