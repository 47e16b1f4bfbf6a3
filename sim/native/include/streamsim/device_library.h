// What kernels have of the C library. It comes before that library's headers, whose namespace std then has it too.
#pragma once

#include <stddef.h>

// Inlining lets a report name the caller's line, not ours.
#define STREAMSIM_DEVICE static inline __device__ __attribute__((always_inline))

#define STREAMSIM_UNARY(X)                                                                                           \
  X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh) X(cbrt) X(ceil) X(cos) X(cosh) X(erf) X(erfc) X(exp) X(exp10)   \
  X(exp2) X(expm1) X(fabs) X(floor) X(j0) X(j1) X(lgamma) X(log) X(log10) X(log1p) X(log2) X(logb) X(nearbyint)      \
  X(rint) X(round) X(sin) X(sinh) X(sqrt) X(tan) X(tanh) X(tgamma) X(trunc) X(y0) X(y1)
#define STREAMSIM_BINARY(X) X(atan2) X(copysign) X(fdim) X(fmax) X(fmin) X(fmod) X(hypot) X(nextafter) X(pow) X(remainder)
#define STREAMSIM_DECLARE_UNARY(name) __device__ float name##f(float); __device__ double name(double);
#define STREAMSIM_DECLARE_BINARY(name) __device__ float name##f(float, float); __device__ double name(double, double);

// The host's library computes these. It cannot log a store, so a result that goes through a pointer goes to a local first.
#define STREAMSIM_OF_PRECISION(T, f)                                       \
  extern "C" {                                                             \
  __device__ T fma##f(T, T, T);                                            \
  __device__ T ldexp##f(T, int);                                           \
  __device__ T scalbn##f(T, int);                                          \
  __device__ T scalbln##f(T, long);                                        \
  __device__ T jn##f(int, T);                                              \
  __device__ T yn##f(int, T);                                              \
  __device__ int ilogb##f(T);                                              \
  __device__ long lrint##f(T);                                             \
  __device__ long lround##f(T);                                            \
  __device__ long long llrint##f(T);                                       \
  __device__ long long llround##f(T);                                      \
  __device__ T streamsim_frexp##f(T, int *) __asm__("frexp" #f);           \
  __device__ T streamsim_remquo##f(T, T, int *) __asm__("remquo" #f);      \
  }                                                                        \
  STREAMSIM_DEVICE T frexp##f(T x, int *exponent) {                        \
    int own;                                                               \
    x = streamsim_frexp##f(x, &own);                                       \
    *exponent = own;                                                       \
    return x;                                                              \
  }                                                                        \
  STREAMSIM_DEVICE T remquo##f(T x, T y, int *quotient) {                  \
    int own;                                                               \
    x = streamsim_remquo##f(x, y, &own);                                   \
    *quotient = own;                                                       \
    return x;                                                              \
  }                                                                        \
  STREAMSIM_DEVICE T modf##f(T x, T *whole) {                              \
    *whole = trunc##f(x);                                                  \
    return copysign##f(__builtin_isinf(x) ? 0 : x - trunc##f(x), x);       \
  }                                                                        \
  STREAMSIM_DEVICE void sincos##f(T x, T *sine, T *cosine) {               \
    *sine = sin##f(x);                                                     \
    *cosine = cos##f(x);                                                   \
  }                                                                        \
  STREAMSIM_DEVICE T nan##f(const char *) { return __builtin_nan##f(""); }

extern "C" {
STREAMSIM_UNARY(STREAMSIM_DECLARE_UNARY)
STREAMSIM_BINARY(STREAMSIM_DECLARE_BINARY)
__device__ int printf(const char *format, ...);
__device__ void *malloc(size_t size);
__device__ void free(void *block);
__device__ __attribute__((noreturn)) void __assertfail(const char *condition, const char *file, unsigned line, const char *function,
                                                       size_t characterSize);
}
STREAMSIM_OF_PRECISION(float, f)
STREAMSIM_OF_PRECISION(double, )
#undef STREAMSIM_OF_PRECISION
#undef STREAMSIM_DECLARE_BINARY
#undef STREAMSIM_DECLARE_UNARY
#undef STREAMSIM_BINARY
#undef STREAMSIM_UNARY

STREAMSIM_DEVICE __attribute__((noreturn)) void __assert_fail(const char *condition, const char *file, unsigned line, const char *function) {
  __assertfail(condition, file, line, function, 1);
}
STREAMSIM_DEVICE void *memcpy(void *dst, const void *src, size_t size) { return __builtin_memcpy(dst, src, size); }
STREAMSIM_DEVICE void *memmove(void *dst, const void *src, size_t size) { return __builtin_memmove(dst, src, size); }
STREAMSIM_DEVICE void *memset(void *dst, int value, size_t size) { return __builtin_memset(dst, value, size); }
STREAMSIM_DEVICE int abs(int x) { return x < 0 ? -x : x; }
STREAMSIM_DEVICE long labs(long x) { return x < 0 ? -x : x; }
STREAMSIM_DEVICE long long llabs(long long x) { return x < 0 ? -x : x; }
STREAMSIM_DEVICE long long clock64() { return __nvvm_read_ptx_sreg_clock64(); }
STREAMSIM_DEVICE long clock() { return clock64(); }

// The other overloads of std are constexpr, and so serve kernels as they are.
namespace std {
STREAMSIM_DEVICE long abs(long x) { return labs(x); }
STREAMSIM_DEVICE long long abs(long long x) { return llabs(x); }
STREAMSIM_DEVICE float frexp(float x, int *exponent) { return frexpf(x, exponent); }
STREAMSIM_DEVICE float modf(float x, float *whole) { return modff(x, whole); }
STREAMSIM_DEVICE float remquo(float x, float y, int *quotient) { return remquof(x, y, quotient); }
}  // namespace std

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <limits>
#include <new>
#include <type_traits>
#include <utility>
