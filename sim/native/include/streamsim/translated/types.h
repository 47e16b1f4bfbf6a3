/* PTX's types, in the C that package translate writes. */
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;
typedef unsigned __int128 u128 __attribute__((aligned(1)));
typedef signed char s8;
typedef short s16;
typedef int s32;
typedef long long s64;
typedef __int128 s128;
typedef float f32;
typedef double f64;

#define INLINE static inline __attribute__((always_inline))

#define bits_of_f32(x) __builtin_bit_cast(u32, (f32)(x))
#define bits_of_f64(x) __builtin_bit_cast(u64, (f64)(x))
#define f32_of_bits(x) __builtin_bit_cast(f32, (u32)(x))
#define f64_of_bits(x) __builtin_bit_cast(f64, (u64)(x))
