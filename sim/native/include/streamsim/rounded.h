// The intrinsics of kernels that name their rounding. As templates, they give way to those that a program defines.
#pragma once

#include "device_library.h"

#define STREAMSIM_ROUNDED(name, instruction, To, to, parameters, ...) \
  template <class = void>                                             \
  STREAMSIM_DEVICE To name parameters {                               \
    To result;                                                        \
    asm(instruction : "=" to(result) : __VA_ARGS__);                  \
    return result;                                                    \
  }
#define STREAMSIM_UNARY(name, instruction, To, to, From, from) STREAMSIM_ROUNDED(name, instruction " %0, %1;", To, to, (From a), from(a))
#define STREAMSIM_BINARY(name, instruction, T, letter) \
  STREAMSIM_ROUNDED(name, instruction " %0, %1, %2;", T, letter, (T a, T b), letter(a), letter(b))

#define STREAMSIM_OF_TYPE(mode, ptx, T, type, letter, prefix, fused)                                                                 \
  STREAMSIM_BINARY(prefix##add_##mode, "add." ptx type, T, letter)                                                                   \
  STREAMSIM_BINARY(prefix##sub_##mode, "sub." ptx type, T, letter)                                                                   \
  STREAMSIM_BINARY(prefix##mul_##mode, "mul." ptx type, T, letter)                                                                   \
  STREAMSIM_BINARY(prefix##div_##mode, "div." ptx type, T, letter)                                                                   \
  STREAMSIM_UNARY(prefix##rcp_##mode, "rcp." ptx type, T, letter, T, letter)                                                         \
  STREAMSIM_UNARY(prefix##sqrt_##mode, "sqrt." ptx type, T, letter, T, letter)                                                       \
  STREAMSIM_ROUNDED(fused##_##mode, "fma." ptx type " %0, %1, %2, %3;", T, letter, (T a, T b, T c), letter(a), letter(b), letter(c)) \
  STREAMSIM_CONVERSIONS(mode, ptx, T, type, letter, int, int, ".s32", "r")                                                           \
  STREAMSIM_CONVERSIONS(mode, ptx, T, type, letter, uint, unsigned, ".u32", "r")                                                     \
  STREAMSIM_CONVERSIONS(mode, ptx, T, type, letter, ll, long long, ".s64", "l")                                                      \
  STREAMSIM_CONVERSIONS(mode, ptx, T, type, letter, ull, unsigned long long, ".u64", "l")
#define STREAMSIM_CONVERSIONS(mode, ptx, T, type, letter, name, Integer, integer, itsLetter)      \
  STREAMSIM_UNARY(__##T##2##name##_##mode, "cvt." ptx "i" integer type, Integer, itsLetter, T, letter) \
  STREAMSIM_UNARY(__##name##2##T##_##mode, "cvt." ptx type integer, T, letter, Integer, itsLetter)
#define STREAMSIM_OF_MODE(mode, ptx)                                  \
  STREAMSIM_OF_TYPE(mode, ptx, float, ".f32", "f", __f, __fmaf)       \
  STREAMSIM_OF_TYPE(mode, ptx, double, ".f64", "d", __d, __fma)       \
  STREAMSIM_UNARY(__double2float_##mode, "cvt." ptx ".f32.f64", float, "f", double, "d")
STREAMSIM_OF_MODE(rn, "rn")
STREAMSIM_OF_MODE(rz, "rz")
STREAMSIM_OF_MODE(rd, "rm")
STREAMSIM_OF_MODE(ru, "rp")

#undef STREAMSIM_OF_MODE
#undef STREAMSIM_CONVERSIONS
#undef STREAMSIM_OF_TYPE
#undef STREAMSIM_BINARY
#undef STREAMSIM_UNARY
#undef STREAMSIM_ROUNDED
