/* CUDA's complex numbers, for C and C++. */
#pragma once
#pragma GCC system_header

#include <math.h>

#include "vector_types.h"

typedef float2 cuFloatComplex;
typedef double2 cuDoubleComplex;
typedef cuFloatComplex cuComplex;

/* A quotient is worked out from scaled parts, whose squares cannot overflow. */
#define STREAMSIM_COMPLEX(C, T, f)                                                                       \
  static inline __host__ __device__ C make_##C(T real, T imaginary) { return make_##T##2(real, imaginary); }                 \
  static inline __host__ __device__ T cuCreal##f(C a) { return a.x; }                                                        \
  static inline __host__ __device__ T cuCimag##f(C a) { return a.y; }                                                        \
  static inline __host__ __device__ T cuCabs##f(C a) { return hypot##f(a.x, a.y); }                                          \
  static inline __host__ __device__ C cuConj##f(C a) { return make_##C(a.x, -a.y); }                                         \
  static inline __host__ __device__ C cuCadd##f(C a, C b) { return make_##C(a.x + b.x, a.y + b.y); }                         \
  static inline __host__ __device__ C cuCsub##f(C a, C b) { return make_##C(a.x - b.x, a.y - b.y); }                         \
  static inline __host__ __device__ C cuCmul##f(C a, C b) { return make_##C(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); } \
  static inline __host__ __device__ C cuCfma##f(C a, C b, C c) { return cuCadd##f(cuCmul##f(a, b), c); }                     \
  static inline __host__ __device__ C cuCdiv##f(C a, C b) {                                                                  \
    T scale = fmax##f(fabs##f(b.x), fabs##f(b.y)), x = b.x / scale, y = b.y / scale, norm = x * x + y * y; \
    a = make_##C(a.x / scale, a.y / scale);                                                              \
    return make_##C((a.x * x + a.y * y) / norm, (a.y * x - a.x * y) / norm);                             \
  }
STREAMSIM_COMPLEX(cuFloatComplex, float, f)
STREAMSIM_COMPLEX(cuDoubleComplex, double, )
#undef STREAMSIM_COMPLEX

static inline __host__ __device__ cuComplex make_cuComplex(float real, float imaginary) { return make_float2(real, imaginary); }
static inline __host__ __device__ cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return make_double2(a.x, a.y); }
static inline __host__ __device__ cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return make_float2((float)a.x, (float)a.y); }
