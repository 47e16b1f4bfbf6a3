// The maths of kernels beyond <math.h>. The fast intrinsics are computed at full precision.
#pragma once

#include "device.h"

#pragma clang force_cuda_host_device begin

#define STREAMSIM_MIN_MAX(R, A, B)                             \
  inline R min(A a, B b) { return (R)b < (R)a ? (R)b : (R)a; } \
  inline R max(A a, B b) { return (R)a < (R)b ? (R)b : (R)a; }
#define STREAMSIM_SIGNS(T)                                \
  STREAMSIM_MIN_MAX(T, T, T)                              \
  STREAMSIM_MIN_MAX(unsigned T, unsigned T, unsigned T)   \
  STREAMSIM_MIN_MAX(unsigned T, T, unsigned T)            \
  STREAMSIM_MIN_MAX(unsigned T, unsigned T, T)
STREAMSIM_SIGNS(int)
STREAMSIM_SIGNS(long)
STREAMSIM_SIGNS(long long)
#undef STREAMSIM_SIGNS
#undef STREAMSIM_MIN_MAX

inline float min(float a, float b) { return fminf(a, b); }
inline float max(float a, float b) { return fmaxf(a, b); }
inline double min(double a, double b) { return fmin(a, b); }
inline double max(double a, double b) { return fmax(a, b); }
inline double min(float a, double b) { return fmin(a, b); }
inline double max(float a, double b) { return fmax(a, b); }
inline double min(double a, float b) { return fmin(a, b); }
inline double max(double a, float b) { return fmax(a, b); }
inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }
inline unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
inline unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }

// As templates, these give way to those of a program, or of a C library that has them.
template <class T, class = typename std::enable_if<std::is_arithmetic<T>::value>::type>
inline auto rsqrt(T x) {
  return 1 / sqrt(x);
}
template <class = void>
inline float rsqrtf(float x) {
  return 1 / sqrtf(x);
}

namespace streamsim {

// The angle is reduced before it is multiplied, so that whole and half turns are exact.
inline double sinPi(double x) {
  double turn = remainder(x, 2);
  return sin(M_PI * (fabs(turn) > .5 ? copysign(1, turn) - turn : turn));
}
inline double cosPi(double x) { return sin(M_PI * (.5 - fabs(remainder(x, 2)))); }

// Newton's method, on erf near 0 and on the logarithm of erfc in the tails, where erf has no digits left.
inline double inverseErf(double y) {
  double size = fabs(y);
  if (!(size < 1)) return size == 1 ? y * INFINITY : NAN;
  bool tail = size > .5;
  double x = tail ? sqrt(-log(1 - size)) : size / M_2_SQRTPI;
  for (int i = 0; i < 6; i++) {
    double miss = tail ? erfc(x) * log(erfc(x) / (1 - size)) : size - erf(x);
    x += miss / (M_2_SQRTPI * exp(-x * x));
  }
  return copysign(x, y);
}

}  // namespace streamsim

#define STREAMSIM_OF_PRECISION(T, suffix)                           \
  template <class = void>                                           \
  inline T sinpi##suffix(T x) {                                     \
    return T(streamsim::sinPi(x));                                  \
  }                                                                 \
  template <class = void>                                           \
  inline T cospi##suffix(T x) {                                     \
    return T(streamsim::cosPi(x));                                  \
  }                                                                 \
  template <class = void>                                           \
  STREAMSIM_INLINE void sincospi##suffix(T x, T *sine, T *cosine) { \
    *sine = T(streamsim::sinPi(x));                                 \
    *cosine = T(streamsim::cosPi(x));                               \
  }                                                                 \
  template <class = void>                                           \
  inline T erfinv##suffix(T x) {                                    \
    return T(streamsim::inverseErf(x));                             \
  }
STREAMSIM_OF_PRECISION(float, f)
STREAMSIM_OF_PRECISION(double, )
#undef STREAMSIM_OF_PRECISION

// The C library declares these names without defining them.
#define __expf(x) expf(x)
#define __exp10f(x) exp10f(x)
#define __logf(x) logf(x)
#define __log2f(x) log2f(x)
#define __log10f(x) log10f(x)
#define __powf(x, y) powf(x, y)
#define __sinf(x) sinf(x)
#define __cosf(x) cosf(x)
#define __tanf(x) tanf(x)
#define __sincosf(x, sine, cosine) sincosf(x, sine, cosine)

inline float __fdividef(float a, float b) { return a / b; }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
inline float __frsqrt_rn(float x) { return 1 / sqrtf(x); }
inline float fdividef(float a, float b) { return a / b; }
inline double normcdf(double x) { return erfc(-x * M_SQRT1_2) / 2; }
inline float normcdff(float x) { return float(normcdf(x)); }

inline int __float_as_int(float x) { return streamsim::bitCast<int>(x); }
inline unsigned __float_as_uint(float x) { return streamsim::bitCast<unsigned>(x); }
inline float __int_as_float(int x) { return streamsim::bitCast<float>(x); }
inline float __uint_as_float(unsigned x) { return streamsim::bitCast<float>(x); }
inline long long __double_as_longlong(double x) { return streamsim::bitCast<long long>(x); }
inline double __longlong_as_double(long long x) { return streamsim::bitCast<double>(x); }
inline int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return int(__double_as_longlong(x)); }
inline double __hiloint2double(int high, int low) {
  return streamsim::bitCast<double>(1ull * unsigned(high) << 32 | unsigned(low));
}

#pragma clang force_cuda_host_device end

// This is clang's own, and multiplies and divides complex numbers.
#include <__clang_cuda_complex_builtins.h>
