// The atomic operations of kernels, in each of their scopes.
#pragma once

#include "device_library.h"

// As templates, these give way to those that a program defines for older devices.
#define STREAMSIM_UPDATE(name, scope, operation, T, letter, operand)                                                  \
  template <class = void>                                                                                             \
  STREAMSIM_DEVICE T name(T *address, T value) {                                                                      \
    asm volatile("atom." scope "." operation " %0, [%1], %2;" : "=" letter(value) : "l"(address), letter(operand) : "memory"); \
    return value;                                                                                                     \
  }
#define STREAMSIM_SWAP(name, scope, type, T, letter)                                                                  \
  template <class = void>                                                                                             \
  STREAMSIM_DEVICE T name(T *address, T expected, T value) {                                                          \
    asm volatile("atom." scope ".cas." type " %0, [%1], %2, %3;" : "=" letter(value) : "l"(address), letter(expected), letter(value) : "memory"); \
    return value;                                                                                                     \
  }
#define STREAMSIM_IN_SCOPES(DEFINE, name, ...) \
  DEFINE(name, "gpu", __VA_ARGS__) DEFINE(name##_block, "cta", __VA_ARGS__) DEFINE(name##_system, "sys", __VA_ARGS__)
#define STREAMSIM_ATOMIC(name, operation, T, letter) STREAMSIM_IN_SCOPES(STREAMSIM_UPDATE, name, operation, T, letter, value)

#define STREAMSIM_INTEGER_ATOMICS(T, sign, bits, letter)                                 \
  STREAMSIM_ATOMIC(atomicAdd, "add.u" bits, T, letter)                                   \
  STREAMSIM_IN_SCOPES(STREAMSIM_UPDATE, atomicSub, "add.u" bits, T, letter, T(0ull - value)) \
  STREAMSIM_ATOMIC(atomicExch, "exch.b" bits, T, letter)                                 \
  STREAMSIM_ATOMIC(atomicMin, "min." sign bits, T, letter)                               \
  STREAMSIM_ATOMIC(atomicMax, "max." sign bits, T, letter)                               \
  STREAMSIM_ATOMIC(atomicAnd, "and.b" bits, T, letter)                                   \
  STREAMSIM_ATOMIC(atomicOr, "or.b" bits, T, letter)                                     \
  STREAMSIM_ATOMIC(atomicXor, "xor.b" bits, T, letter)                                   \
  STREAMSIM_IN_SCOPES(STREAMSIM_SWAP, atomicCAS, "b" bits, T, letter)

namespace streamsim {
using Long = long long;
using UnsignedLong = unsigned long long;
}  // namespace streamsim

STREAMSIM_INTEGER_ATOMICS(int, "s", "32", "r")
STREAMSIM_INTEGER_ATOMICS(unsigned, "u", "32", "r")
STREAMSIM_INTEGER_ATOMICS(streamsim::Long, "s", "64", "l")
STREAMSIM_INTEGER_ATOMICS(streamsim::UnsignedLong, "u", "64", "l")
STREAMSIM_IN_SCOPES(STREAMSIM_SWAP, atomicCAS, "b16", unsigned short, "h")
STREAMSIM_ATOMIC(atomicAdd, "add.f32", float, "f")
STREAMSIM_ATOMIC(atomicAdd, "add.f64", double, "d")
STREAMSIM_ATOMIC(atomicExch, "exch.b32", float, "f")
STREAMSIM_ATOMIC(atomicInc, "inc.u32", unsigned, "r")
STREAMSIM_ATOMIC(atomicDec, "dec.u32", unsigned, "r")

#undef STREAMSIM_INTEGER_ATOMICS
#undef STREAMSIM_ATOMIC
#undef STREAMSIM_IN_SCOPES
#undef STREAMSIM_SWAP
#undef STREAMSIM_UPDATE
