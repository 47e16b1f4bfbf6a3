/* Rounds to the floating-point numbers of 16 bits, for the host's code and for translated kernels. */
#pragma once

#include <fenv.h>
#include <stdint.h>

/* Some of the 16 bits are the fraction. The rounding is one of fenv.h. */
static inline uint16_t streamsimNarrow(double x, int fractionBits, int rounding) {
  if (x != x) return 0x7fff;
  uint64_t bits;
  __builtin_memcpy(&bits, &x, sizeof bits);
  const uint64_t significand = (bits & ((1ull << 52) - 1)) | 1ull << 52;
  const uint32_t sign = (uint32_t)(bits >> 63) << 15, infinity = 0x7fffu >> fractionBits << fractionBits;
  if (x == 0) return (uint16_t)sign;
  if (__builtin_isinf(x)) return (uint16_t)(sign | infinity);

  const int exponent = (int)(bits >> 52 & 0x7ff) - 1023 + (1 << (14 - fractionBits)) - 1;
  const int wanted = 52 - fractionBits + (exponent < 1 ? 1 - exponent : 0), dropped = wanted < 63 ? wanted : 63;
  const uint64_t rest = significand & ((1ull << dropped) - 1), half = 1ull << (dropped - 1);
  /* The leading bit of the significand adds one to the exponent, and so does a carry out of the rounding. */
  uint64_t result = (significand >> dropped) + ((uint64_t)(exponent < 1 ? 0 : exponent - 1) << fractionBits);
  const int outwards = rounding == (sign ? FE_DOWNWARD : FE_UPWARD);
  result += rounding == FE_TONEAREST ? rest + (result & 1) > half : outwards && rest;
  if (result >= infinity) result = rounding == FE_TONEAREST || outwards ? infinity : infinity - 1;
  return (uint16_t)(sign | result);
}
