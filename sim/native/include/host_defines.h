/* CUDA's qualifiers, which every one of its headers brings. */
#pragma once
#pragma GCC system_header

/* Host and device code are compiled once, together, for the CPU. */
#define __host__
#define __device__
#ifdef __CUDACC__
#define __global__ __global__ /* streamsim cc looks for it, and removes it */
#define __CUDACC_VER_MAJOR__ (CUDART_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDART_VERSION % 1000 / 10)
#define __CUDACC_VER_BUILD__ 0
#else
#define __global__
#define __shared__
#endif
#define __constant__
#define __managed__ __attribute__((section("streamsim_managed")))
#define __grid_constant__
#define __launch_bounds__(...)
#define __align__(n) __attribute__((aligned(n)))
#define __forceinline__ inline __attribute__((always_inline))
