/* CUDA's qualifiers, which every one of its headers brings. */
#pragma once
#pragma GCC system_header

#ifdef __CUDA__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
/* On the host a kernel is a stub, whose loads and stores are none of the program's. */
#define __global__ __attribute__((global, no_sanitize("thread")))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device, section("streamsim_managed")))
/* Only the first bound matters here, and clang 14 refuses a third. A macro could not tell a template's commas from theirs. */
extern "C++" constexpr long streamsimFirstBound(long threads, long = 0, long = 0) { return threads; }
#define __launch_bounds__(...) __attribute__((launch_bounds(::streamsimFirstBound(__VA_ARGS__))))
#if __clang_major__ < 15
#define __noinline__ /* a keyword from then on; as an attribute it would break libstdc++'s own uses of the word */
#endif
#define __CUDACC_VER_MAJOR__ (CUDART_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDART_VERSION % 1000 / 10)
#define __CUDACC_VER_BUILD__ 0
#else
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __launch_bounds__(...)
#define __managed__ __attribute__((section("streamsim_managed")))
#endif
#define __maxnreg__(n)
#define __grid_constant__
#define __align__(n) __attribute__((aligned(n)))
#define __forceinline__ inline __attribute__((always_inline))
