// The intrinsics of kernels for integers and their bits.
#pragma once

#include <stdint.h>

#include "../vector_types.h"

#pragma clang force_cuda_host_device begin

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __mul24(int a, int b) {
  return int(1ll * (int(unsigned(a) << 8) >> 8) * (int(unsigned(b) << 8) >> 8));
}
inline unsigned __umulhi(unsigned a, unsigned b) { return unsigned(1ull * a * b >> 32); }
inline int __hadd(int a, int b) { return int((1ll * a + b) >> 1); }
inline int __rhadd(int a, int b) { return int((1ll * a + b + 1) >> 1); }
inline unsigned __uhadd(unsigned a, unsigned b) { return unsigned((1ull * a + b) >> 1); }
inline unsigned __urhadd(unsigned a, unsigned b) { return unsigned((1ull * a + b + 1) >> 1); }
inline int __mulhi(int a, int b) { return int(1ll * a * b >> 32); }
inline unsigned __sad(int a, int b, unsigned sum) { return sum + (a < b ? 0u + b - a : 0u + a - b); }
inline unsigned __brev(unsigned x) {
  unsigned reversed = 0;
  for (int i = 0; i < 32; i++) reversed |= (x >> i & 1) << (31 - i);
  return reversed;
}

// As templates, the rest give way to those that a program defines for its host code or for older devices.
template <class = void>
inline unsigned long long __brevll(unsigned long long x) {
  return 1ull * __brev(unsigned(x)) << 32 | __brev(unsigned(x >> 32));
}
template <class = void>
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return (unsigned long long)(__uint128_t(a) * b >> 64);
}
template <class = void>
inline long long __mul64hi(long long a, long long b) {
  return (long long)(__int128_t(a) * b >> 64);
}

template <class = void>
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  unsigned long long bytes = 1ull * high << 32 | low;
  unsigned chosen = 0;
  for (int i = 0; i < 4; i++) chosen |= unsigned(bytes >> 8 * (selectors >> 4 * i & 7) & 0xff) << 8 * i;
  return chosen;
}

#define STREAMSIM_DOT_PRODUCT(T, Byte, Bytes)                                            \
  template <class = void>                                                                \
  inline T __dp4a(T a, T b, T sum) {                                                     \
    for (int i = 0; i < 32; i += 8) sum = T(0u + sum + (Byte)(a >> i) * (Byte)(b >> i)); \
    return sum;                                                                          \
  }                                                                                      \
  template <class = void>                                                                \
  inline T __dp4a(Bytes a, Bytes b, T sum) {                                             \
    return T(0u + sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w);                  \
  }
STREAMSIM_DOT_PRODUCT(int, signed char, char4)
STREAMSIM_DOT_PRODUCT(unsigned, unsigned char, uchar4)
#undef STREAMSIM_DOT_PRODUCT

#define STREAMSIM_FUNNEL(name, shifted)                                   \
  template <class = void>                                                 \
  inline unsigned name(unsigned low, unsigned high, unsigned amount) {    \
    const unsigned long long both = 1ull * high << 32 | low;              \
    return unsigned(shifted);                                             \
  }
STREAMSIM_FUNNEL(__funnelshift_l, both << amount % 32 >> 32)
STREAMSIM_FUNNEL(__funnelshift_lc, both << (amount < 32 ? amount : 32) >> 32)
STREAMSIM_FUNNEL(__funnelshift_r, both >> amount % 32)
STREAMSIM_FUNNEL(__funnelshift_rc, both >> (amount < 32 ? amount : 32))
#undef STREAMSIM_FUNNEL

// These work on each byte or each half of a word. The sum and the difference of the saturating ones lie between low and high.
#define STREAMSIM_PARTWISE(name, Part, result)                                    \
  template <class = void>                                                         \
  inline unsigned name(unsigned x, unsigned y) {                                  \
    constexpr int bits = 8 * sizeof(Part), low = Part(-1) < 0 ? -(1 << (bits - 1)) : 0, high = low + (1 << bits) - 1; \
    unsigned all = 0;                                                             \
    for (int at = 0; at < 32; at += bits) {                                       \
      const int a = Part(x >> at), b = Part(y >> at);                             \
      all |= unsigned((result) & (high - low)) << at;                             \
    }                                                                             \
    return all;                                                                   \
  }
#define STREAMSIM_OF_SIGN(sign, parts, Part)                                                        \
  STREAMSIM_PARTWISE(__vmin##sign##parts, Part, a < b ? a : b)                                      \
  STREAMSIM_PARTWISE(__vmax##sign##parts, Part, a > b ? a : b)                                      \
  STREAMSIM_PARTWISE(__vabsdiff##sign##parts, Part, a > b ? a - b : b - a)                          \
  STREAMSIM_PARTWISE(__vcmpgt##sign##parts, Part, -(a > b))                                         \
  STREAMSIM_PARTWISE(__vadd##sign##s##parts, Part, a + b < low ? low : a + b > high ? high : a + b) \
  STREAMSIM_PARTWISE(__vsub##sign##s##parts, Part, a - b < low ? low : a - b > high ? high : a - b)
#define STREAMSIM_OF_PARTS(parts, Signed, Unsigned)        \
  STREAMSIM_PARTWISE(__vadd##parts, Signed, a + b)         \
  STREAMSIM_PARTWISE(__vsub##parts, Signed, a - b)         \
  STREAMSIM_PARTWISE(__vcmpeq##parts, Signed, -(a == b))   \
  STREAMSIM_PARTWISE(__vcmpne##parts, Signed, -(a != b))   \
  STREAMSIM_OF_SIGN(s, parts, Signed)                      \
  STREAMSIM_OF_SIGN(u, parts, Unsigned)
STREAMSIM_OF_PARTS(2, int16_t, uint16_t)
STREAMSIM_OF_PARTS(4, int8_t, uint8_t)
#undef STREAMSIM_OF_PARTS
#undef STREAMSIM_OF_SIGN
#undef STREAMSIM_PARTWISE

#pragma clang force_cuda_host_device end
