/* The instructions for floating-point numbers that take more than an operator of C. */
#pragma once

#include <fenv.h>

#include "../narrow.h"
#include "types.h"

#define OF_PRECISION(T, suffix, smallest)                                                           \
  INLINE T flush_##T(T x) { return __builtin_fabs##suffix(x) < smallest ? __builtin_copysign##suffix(0, x) : x; } \
  INLINE T saturate_##T(T x) { return x > 1 ? 1 : x > 0 ? x : 0; }                                  \
  /* A NaN gives way to a number, and -0 is less than 0. */                                         \
  INLINE T min_##T(T a, T b) { return a < b || b != b || (a == b && __builtin_signbit(a)) ? a : b; } \
  INLINE T max_##T(T a, T b) { return a > b || b != b || (a == b && __builtin_signbit(b)) ? a : b; }
OF_PRECISION(f32, f, 0x1p-126f)
OF_PRECISION(f64, , 0x1p-1022)
#undef OF_PRECISION

/* Numbers of 16 bits are worked on as doubles, which hold them exactly. */
INLINE f64 widen_bf16(u16 x) { return f32_of_bits((u32)x << 16); }

INLINE f64 widen_f16(u16 x) {
  const u32 sign = (u32)(x >> 15) << 31, rest = x & 0x7fff;
  if (rest >= 0x7c00) return f32_of_bits(sign | 0x7f800000 | rest << 13);
  if (rest < 0x400) return f32_of_bits(sign | bits_of_f32((f32)rest * 0x1p-24f));
  return f32_of_bits(sign | ((rest << 13) + (112u << 23)));
}

INLINE u16 flush_f16(u16 x) { return x & 0x7c00 ? x : x & 0x8000; }
INLINE u16 flush_bf16(u16 x) { return x & 0x7f80 ? x : x & 0x8000; }

#define narrow_f16(x, rounding) streamsimNarrow(x, 10, rounding)
#define narrow_bf16(x, rounding) streamsimNarrow(x, 7, rounding)

/* These two make an inexact result odd, so that rounding it again gives what one rounding would. */
static inline f64 oddSum(f64 a, f64 b) {
  const f64 sum = a + b, ofB = sum - a, error = (a - (sum - ofB)) + (b - ofB);
  if (!__builtin_isfinite(sum) || error == 0 || bits_of_f64(sum) & 1) return sum;
  return f64_of_bits(bits_of_f64(sum) + ((error < 0) == (sum < 0) ? 1 : -1));
}

static inline f64 oddDouble(s128 x) {
  u64 size = (u64)(x < 0 ? -x : x);
  if (size >> 53) size = (size & ~0x7ffull) | (size & 0x7ff ? 0x800 : 0);
  return x < 0 ? -(f64)size : (f64)size;
}

/* A whole number becomes the nearest integer that there is. */
#define TO_INTEGER(T, low, high) \
  INLINE T whole_##T(f64 x, T ofNaN) { return x != x ? ofNaN : x <= (f64)(low) ? (low) : x >= (f64)(high) ? (high) : (T)x; }
TO_INTEGER(u8, 0, 0xff)
TO_INTEGER(u16, 0, 0xffff)
TO_INTEGER(u32, 0, ~0u)
TO_INTEGER(u64, 0, ~0ull)
TO_INTEGER(s8, -0x80, 0x7f)
TO_INTEGER(s16, -0x8000, 0x7fff)
TO_INTEGER(s32, -0x7fffffff - 1, 0x7fffffff)
TO_INTEGER(s64, -0x7fffffffffffffff - 1, 0x7fffffffffffffff)
#undef TO_INTEGER
