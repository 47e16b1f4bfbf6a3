/* CUDA's vector types, with the sizes and alignments that they have on a GPU. */
#pragma once
#pragma GCC system_header

#include "host_defines.h"

#define STREAMSIM_VECTORS(name, T)                                                                  \
  typedef struct name##1 { T x; } name##1;                                                          \
  typedef struct __attribute__((aligned(2 * sizeof(T)))) name##2 { T x, y; } name##2;               \
  typedef struct name##3 { T x, y, z; } name##3;                                                    \
  typedef struct __attribute__((aligned(sizeof(T) > 4 ? 16 : 4 * sizeof(T)))) name##4 {             \
    T x, y, z, w;                                                                                   \
  } name##4;                                                                                        \
  static inline __host__ __device__ name##1 make_##name##1(T x) { name##1 v = {x}; return v; }                          \
  static inline __host__ __device__ name##2 make_##name##2(T x, T y) { name##2 v = {x, y}; return v; }                  \
  static inline __host__ __device__ name##3 make_##name##3(T x, T y, T z) { name##3 v = {x, y, z}; return v; }          \
  static inline __host__ __device__ name##4 make_##name##4(T x, T y, T z, T w) { name##4 v = {x, y, z, w}; return v; }

STREAMSIM_VECTORS(char, signed char)
STREAMSIM_VECTORS(uchar, unsigned char)
STREAMSIM_VECTORS(short, short)
STREAMSIM_VECTORS(ushort, unsigned short)
STREAMSIM_VECTORS(int, int)
STREAMSIM_VECTORS(uint, unsigned)
STREAMSIM_VECTORS(long, long)
STREAMSIM_VECTORS(ulong, unsigned long)
STREAMSIM_VECTORS(longlong, long long)
STREAMSIM_VECTORS(ulonglong, unsigned long long)
STREAMSIM_VECTORS(float, float)
STREAMSIM_VECTORS(double, double)
#undef STREAMSIM_VECTORS

typedef struct dim3 {
  unsigned x, y, z;
#ifdef __cplusplus
  constexpr dim3(unsigned nx = 1, unsigned ny = 1, unsigned nz = 1) : x(nx), y(ny), z(nz) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return uint3{x, y, z}; }
#endif
} dim3;
