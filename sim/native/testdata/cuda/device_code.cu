// What comes of compiling kernels for a device: its own macros, instructions, types and variables.
#include <cuda_bf16.h>

#include "common.cuh"

static __host__ __device__ int architecture() {
#ifdef __CUDA_ARCH__
  return __CUDA_ARCH__;
#else
  return 0;
#endif
}

template <class F>
static __global__ void run(F f) {
  f(int(threadIdx.x));
}

WORKS(each_side_takes_its_own_branch) {
  int *x = onDevice();
  run<<<1, 1>>>([=] __device__(int) { *x = architecture(); });
  CHECK(valueAt(x) == 800 && architecture() == 0);
}

static __device__ void storeByHand(int *x, int value) {
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; @p st.global.s32 [%0], %1; }" ::"l"(x), "r"(value) : "memory");
}

BUG(inline_ptx_is_checked, "race on 4 bytes(?s).*storeByHand +\\S*device_code.cu:26") {
  int *x = pinned();
  run<<<1, 2>>>([=] __device__(int i) { storeByHand(x + i, 7 * i); });  // <-
  x[0] = 1;
  if (fixed) OK(cudaDeviceSynchronize());
  CHECK(x[1] == 7);  // <-
}

static int hostTotal;
static __managed__ int managedTotal;

BUG(host_global_in_a_kernel, "touches hostTotal .device_code.cu:37., a global variable of the host's") {
  fill<<<1, 1>>>(fixed ? &managedTotal : &hostTotal, 7);  // <-
  OK(cudaDeviceSynchronize());
  CHECK(managedTotal == 7);
}

struct Shape {
  __device__ virtual int sides() const = 0;
};
template <int Sides>
struct Polygon : Shape {
  __device__ int sides() const override { return Sides; }
};
static __device__ int primes[] = {2, 3, 5}, *middlePrime = primes + 1;
static __device__ __attribute__((noinline)) int neighbour(int i) {
  __shared__ int ranks[N];
  ranks[i] = i;
  __syncthreads();
  return ranks[i ^ 1];
}
static __device__ int (*chosen)(int) = neighbour;

WORKS(calls_through_pointers) {
  int *x = onDevice();
  run<<<1, N>>>([=] __device__(int i) {
    Shape *shape = i % 2 ? static_cast<Shape *>(new Polygon<3>) : new Polygon<4>;
    x[i] = 100 * chosen(i) + 10 * shape->sides() + *middlePrime;
  });
  CHECK(valueAt(x + 40) == 4143 && valueAt(x + 41) == 4033);
}

WORKS(named_barriers_and_active_lanes) {
  int *x = onDevice();
  run<<<1, N>>>([=] __device__(int i) {
    __shared__ int staged[32];
    if (i >= 32) {
      const unsigned to = __cvta_generic_to_shared(staged + i - 32);
      x[i] = i;
      asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.wait_all; bar.arrive 1, 64;" ::"r"(to), "l"(x + i) : "memory");
      return;
    }
    asm volatile("bar.sync 1, 64;" ::: "memory");
    assert(staged[i] == i + 32 && __isShared(staged) && !__isShared(x) && __isGlobal(x));
    if (i % 4 == 0) assert(__activemask() == 0x11111111);
  });
  OK(cudaDeviceSynchronize());
}

BUG(a_lane_that_never_shuffles, "a warp function waits for a lane that never calls it") {
  run<<<1, 32>>>([missing = fixed ? -1 : 5] __device__(int i) {  // <-
    if (i != missing) __shfl_xor_sync(~0u, i, 1);
    __syncthreads();
  });
  OK(cudaDeviceSynchronize());
}

WORKS(the_compilers_own_atomics) {
  int *x = onDevice();
  OK(cudaMemset(x, 0, BYTES));
  for (int i = 0; i < 2; i++) {
    run<<<1, N, 0, newStream(cudaStreamDefault)>>>([=] __device__(int) {
      __atomic_fetch_sub(x, 2, __ATOMIC_ACQ_REL);
      int seen = __atomic_load_n(x + 1, __ATOMIC_ACQUIRE);
      while (!__atomic_compare_exchange_n(x + 1, &seen, seen + 1, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) continue;
      __atomic_thread_fence(__ATOMIC_SEQ_CST);
      __atomic_store_n(reinterpret_cast<char *>(x + 2), 7, __ATOMIC_RELAXED);
    });
  }
  CHECK(valueAt(x) == -4 * N && valueAt(x + 1) == 2 * N && valueAt(x + 2) == 7);
}

constexpr int kResults = 40, kInputs = 4096;
using Bits = unsigned long long;

template <class T>
static __host__ __device__ Bits bitsOf(T value) {
  return value != value ? 0 : streamsim::bitCast<Bits>(value);
}

// The host runs this as the processor's own code, and a kernel by way of PTX.
static __host__ __device__ void compute(Bits a, Bits b, Bits *out) {
  const int i = int(a), j = int(b) | 1, shift = b % 32;
  const float x = float(i) / float(1 << shift), y = streamsim::bitCast<float>(b);
  const double u = streamsim::bitCast<double>(a), v = x;
  const half h = x, g = __ushort_as_half(b);
  const nv_bfloat16 f = y;
  const Bits results[kResults] = {
      a * b, a / (b | 1), Bits((long long)a % (j | 2)), Bits(i / 2 / j), Bits(i % 7), a << shift | a >> (63 - shift), Bits(i >> shift),
      Bits(short(a) * (signed char)b), Bits((__uint128_t(a) * b + b) >> 64), Bits(__popcll(a) + __clzll(b) + __ffs(i)), __brevll(a),
      __builtin_bswap64(a), __byte_perm(i, j, shift * 0x111), Bits(min(i, j)), Bits(abs(i / 2)), Bits(x < y) + 2 * (u >= v) + 4 * isnan(y),
      bitsOf(x + y), bitsOf(x * y - x), bitsOf(x / y), bitsOf(fmaf(x, y, x)), bitsOf(sqrtf(y)), bitsOf(fminf(x, y)), bitsOf(roundf(x)),
      bitsOf(floor(u) + rint(v)), bitsOf(u * v), bitsOf(float(u)), bitsOf(float(a)), bitsOf(double((long long)b)), Bits((long long)x),
      bitsOf(std::sin(x) + expf(y)), bitsOf(pow(v, 3.5)), bitsOf(fmodf(x, y)), bitsOf(ldexp(u, shift)), bitsOf(copysignf(x, float(j))),
      bitsOf(float(h)), bitsOf(float(h * g + h)), bitsOf(float(f / nv_bfloat16(x))), bitsOf(float(__float2half_rz(y))),
      Bits(__half2int_rd(g)), bitsOf(__high2float(__hmax2(half2(g, h), half2(h, g)))),
  };
  for (int k = 0; k < kResults; k++) out[k] = results[k];
}

static __host__ __device__ Bits scramble(Bits x) {
  for (int i = 0; i < 3; i++) x = (x ^ x >> 31) * 0x9e3779b97f4a7c15 + 1;
  return x % 3 ? x : x >> x % 64;
}

WORKS(arithmetic_is_the_hosts) {
  Bits *all, own[kResults];
  OK(cudaMallocManaged(&all, kInputs * sizeof own));
  run<<<kInputs / N, N>>>([=] __device__(int thread) {
    const int i = blockIdx.x * N + thread;
    compute(scramble(2 * i), scramble(2 * i + 1), all + i * kResults);
  });
  OK(cudaDeviceSynchronize());
  for (int i = 0; i < kInputs; i++) {
    compute(scramble(2 * i), scramble(2 * i + 1), own);
    for (int k = 0; k < kResults; k++) {
      if (own[k] != all[i * kResults + k]) printf("result %d of input %d: %llx, not %llx\n", k, i, all[i * kResults + k], own[k]);
      CHECK(own[k] == all[i * kResults + k]);
    }
  }
}

BUG(atomics_of_half_precision, "race on [24] bytes") {
  half2 *sum = reinterpret_cast<half2 *>(pinned());
  *sum = half2(0, 0);
  run<<<1, N>>>([=] __device__(int) { atomicAdd(sum, __hfma2(half2(1, 2), half2(.5, .5), half2(0, 1))); });  // <-
  if (fixed) OK(cudaDeviceSynchronize());
  const float2 total = __half22float2(*sum);  // <-
  CHECK(total.x == N / 2 && total.y == 2 * N);
}
