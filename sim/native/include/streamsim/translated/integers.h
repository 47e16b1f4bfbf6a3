/* The instructions for integers that take more than an operator of C. */
#pragma once

#include "../kernel_abi.h"
#include "types.h"

INLINE s128 clamp(s128 x, s128 low, s128 high) { return x < low ? low : x > high ? high : x; }

INLINE void checkDivisor(u64 divisor) {
  if (divisor == 0) streamsimKernelFail("it divided an integer by zero");
}

/* Returns a word whose low bits are set. There may be 0 to 64 of them, or more. */
INLINE u64 lowBits(u32 count) { return count < 64 ? (1ull << count) - 1 : ~0ull; }

/* A signed value comes extended to 64 bits. */
INLINE u64 extractField(u64 x, u32 position, u32 length, int isSigned) {
  position &= 0xff, length &= 0xff;
  if (!isSigned) return position < 64 ? x >> position & lowBits(length) : 0;
  if (length == 0) return 0;
  const s64 shifted = (s64)x >> (position < 64 ? position : 63);
  return length < 64 ? (s64)((u64)shifted << (64 - length)) >> (64 - length) : shifted;
}

INLINE u64 insertField(u64 field, u64 into, u32 position, u32 length) {
  position &= 0xff, length &= 0xff;
  if (position >= 64) return into;
  const u64 mask = lowBits(length) << position;
  return (into & ~mask) | (field << position & mask);
}

/* Returns the position of the highest bit that is set, or all ones. */
INLINE u32 highestBit(u64 x) { return x ? 63 - __builtin_clzll(x) : ~0u; }

INLINE u32 permuteBytes(u32 low, u32 high, u32 selectors) {
  const u64 bytes = (u64)high << 32 | low;
  u32 result = 0;
  for (int i = 0; i < 4; i++) {
    const u32 selector = selectors >> 4 * i;
    const s8 byte = (s8)(bytes >> 8 * (selector & 7));
    result |= (u32)(u8)(selector & 8 ? byte >> 7 : byte) << 8 * i;
  }
  return result;
}

INLINE u32 lookUpBits(u32 a, u32 b, u32 c, u32 table) {
  u32 result = 0;
  for (int row = 0; row < 8; row++) {
    if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  }
  return result;
}

/* Returns the position of the nth set bit from a base, upwards or, if n is negative, downwards. */
static inline u32 findSetBit(u32 mask, u32 base, s32 n) {
  if (n == 0) return base < 32 && mask >> base & 1 ? base : ~0u;
  const int step = n > 0 ? 1 : -1;
  for (u32 at = base; at < 32; at += step) {
    if (mask >> at & 1) n -= step;
    if (n == 0) return at;
  }
  return ~0u;
}
