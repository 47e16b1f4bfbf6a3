// The arithmetic of small_float.h. A float has so many more bits that a result which is rounded to one first comes out the same.

#define SS_WIDE(x) SS_NAMED(__, 2float)(x)
#define SS_NARROW(x) SS_NAMED(__float2, )(x)

#define STREAMSIM_UNARY(one, two, result)                              \
  SS_ANYWHERE SS_ONE one(SS_ONE x) { return SS_NARROW(result(SS_WIDE(x))); }          \
  SS_ANYWHERE SS_TWO two(SS_TWO pair) { return {one(pair.x), one(pair.y)}; }
STREAMSIM_UNARY(__hneg, __hneg2, -)
STREAMSIM_UNARY(__habs, __habs2, fabsf)
STREAMSIM_UNARY(hrcp, h2rcp, 1 /)
STREAMSIM_UNARY(hsqrt, h2sqrt, sqrtf)
STREAMSIM_UNARY(hrsqrt, h2rsqrt, 1 / sqrtf)
STREAMSIM_UNARY(hsin, h2sin, sinf)
STREAMSIM_UNARY(hcos, h2cos, cosf)
STREAMSIM_UNARY(htanh, h2tanh, tanhf)
STREAMSIM_UNARY(hexp, h2exp, expf)
STREAMSIM_UNARY(hexp2, h2exp2, exp2f)
STREAMSIM_UNARY(hexp10, h2exp10, exp10f)
STREAMSIM_UNARY(hlog, h2log, logf)
STREAMSIM_UNARY(hlog2, h2log2, log2f)
STREAMSIM_UNARY(hlog10, h2log10, log10f)
STREAMSIM_UNARY(hceil, h2ceil, ceilf)
STREAMSIM_UNARY(hfloor, h2floor, floorf)
STREAMSIM_UNARY(htrunc, h2trunc, truncf)
STREAMSIM_UNARY(hrint, h2rint, rintf)
#undef STREAMSIM_UNARY

#define STREAMSIM_BINARY(one, two, result) \
  SS_ANYWHERE SS_ONE one(SS_ONE x, SS_ONE y) {         \
    const float a = SS_WIDE(x), b = SS_WIDE(y);  \
    return SS_NARROW(result);                 \
  }                                        \
  SS_ANYWHERE SS_TWO two(SS_TWO a, SS_TWO b) { return {one(a.x, b.x), one(a.y, b.y)}; }
#define STREAMSIM_ARITHMETIC(name, result)             \
  STREAMSIM_BINARY(name, name##2, result)              \
  STREAMSIM_BINARY(name##_rn, name##2_rn, result)      \
  STREAMSIM_BINARY(name##_sat, name##2_sat, result > 1 ? 1 : result > 0 ? result : 0)
STREAMSIM_ARITHMETIC(__hadd, a + b)
STREAMSIM_ARITHMETIC(__hsub, a - b)
STREAMSIM_ARITHMETIC(__hmul, a * b)
STREAMSIM_BINARY(__hdiv, __h2div, a / b)
STREAMSIM_BINARY(__hmin, __hmin2, a < b || b != b || (a == b && __builtin_signbit(a)) ? a : b)
STREAMSIM_BINARY(__hmax, __hmax2, a > b || b != b || (a == b && __builtin_signbit(b)) ? a : b)
STREAMSIM_BINARY(__hmin_nan, __hmin2_nan, a != a || b != b ? a + b : SS_WIDE(__hmin(x, y)))
STREAMSIM_BINARY(__hmax_nan, __hmax2_nan, a != a || b != b ? a + b : SS_WIDE(__hmax(x, y)))
#undef STREAMSIM_ARITHMETIC
#undef STREAMSIM_BINARY

#define STREAMSIM_RELATION(name, holds)                                                                   \
  SS_ANYWHERE bool __h##name(SS_ONE x, SS_ONE y) {                                                                 \
    const float a = SS_WIDE(x), b = SS_WIDE(y);                                                                 \
    return holds;                                                                                         \
  }                                                                                                       \
  SS_ANYWHERE bool __hb##name##2(SS_TWO a, SS_TWO b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }        \
  SS_ANYWHERE SS_TWO __h##name##2(SS_TWO a, SS_TWO b) { return SS_NAMED(__floats2, 2_rn)(__h##name(a.x, b.x), __h##name(a.y, b.y)); } \
  SS_ANYWHERE unsigned __h##name##2_mask(SS_TWO a, SS_TWO b) { return (__h##name(a.x, b.x) ? 0xffffu : 0) | (__h##name(a.y, b.y) ? 0xffff0000u : 0); }
STREAMSIM_RELATION(eq, a == b)
STREAMSIM_RELATION(ne, a < b || a > b)
STREAMSIM_RELATION(lt, a < b)
STREAMSIM_RELATION(le, a <= b)
STREAMSIM_RELATION(gt, a > b)
STREAMSIM_RELATION(ge, a >= b)
STREAMSIM_RELATION(equ, !(a < b || a > b))
STREAMSIM_RELATION(neu, a != b)
STREAMSIM_RELATION(ltu, !(a >= b))
STREAMSIM_RELATION(leu, !(a > b))
STREAMSIM_RELATION(gtu, !(a <= b))
STREAMSIM_RELATION(geu, !(a < b))
#undef STREAMSIM_RELATION

SS_ANYWHERE bool __hisnan(SS_ONE x) { return __hneu(x, x); }
SS_ANYWHERE SS_TWO __hisnan2(SS_TWO pair) { return __hneu2(pair, pair); }
SS_ANYWHERE int __hisinf(SS_ONE x) { return SS_WIDE(x) == INFINITY ? 1 : SS_WIDE(x) == -INFINITY ? -1 : 0; }

#define STREAMSIM_OPERATOR(T, symbol, function)                                   \
  SS_ANYWHERE T operator symbol(const T &a, const T &b) { return function(a, b); }   \
  SS_ANYWHERE T &operator symbol##=(T &a, const T &b) { return a = function(a, b); }
#define STREAMSIM_STEP(T, symbol, function, one)                    \
  SS_ANYWHERE T &operator symbol(T &a) { return a = function(a, one); } \
  SS_ANYWHERE T operator symbol(T &a, int) {                           \
    const T before = a;                                             \
    symbol a;                                                       \
    return before;                                                  \
  }
#define STREAMSIM_OPERATORS(T, two, all, divide, one)                               \
  STREAMSIM_OPERATOR(T, +, __hadd##two)                                             \
  STREAMSIM_OPERATOR(T, -, __hsub##two)                                             \
  STREAMSIM_OPERATOR(T, *, __hmul##two)                                             \
  STREAMSIM_OPERATOR(T, /, divide)                                                  \
  STREAMSIM_STEP(T, ++, __hadd##two, one)                                           \
  STREAMSIM_STEP(T, --, __hsub##two, one)                                           \
  SS_ANYWHERE T operator+(const T &a) { return a; }                                    \
  SS_ANYWHERE T operator-(const T &a) { return __hneg##two(a); }                       \
  SS_ANYWHERE bool operator==(const T &a, const T &b) { return all##eq##two(a, b); }   \
  SS_ANYWHERE bool operator!=(const T &a, const T &b) { return all##neu##two(a, b); }  \
  SS_ANYWHERE bool operator<(const T &a, const T &b) { return all##lt##two(a, b); }    \
  SS_ANYWHERE bool operator<=(const T &a, const T &b) { return all##le##two(a, b); }   \
  SS_ANYWHERE bool operator>(const T &a, const T &b) { return all##gt##two(a, b); }    \
  SS_ANYWHERE bool operator>=(const T &a, const T &b) { return all##ge##two(a, b); }
#ifdef STREAMSIM_HAS_OPERATORS
STREAMSIM_OPERATORS(SS_ONE, , __h, __hdiv, SS_NARROW(1))
#endif
#ifdef STREAMSIM_HAS_PAIR_OPERATORS
STREAMSIM_OPERATORS(SS_TWO, 2, __hb, __h2div, SS_NAMED(__float2, 2_rn)(1))
#endif
#undef STREAMSIM_OPERATORS
#undef STREAMSIM_STEP
#undef STREAMSIM_OPERATOR

#ifdef __CUDA__

#define STREAMSIM_FUSED(suffix, modifier)                                                                              \
  STREAMSIM_DEVICE SS_ONE __hfma##suffix(SS_ONE a, SS_ONE b, SS_ONE c) {                                                           \
    unsigned short bits;                                                                                               \
    asm("fma.rn." modifier STREAMSIM_PTX " %0, %1, %2, %3;"                                                            \
        : "=h"(bits)                                                                                                   \
        : "h"(SS_NAMED(__, _as_ushort)(a)), "h"(SS_NAMED(__, _as_ushort)(b)), "h"(SS_NAMED(__, _as_ushort)(c)));                \
    return SS_RAW{bits};                                                                                                  \
  }                                                                                                                    \
  STREAMSIM_DEVICE SS_TWO __hfma2##suffix(SS_TWO a, SS_TWO b, SS_TWO c) { return {__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y)}; }
STREAMSIM_FUSED(, "")
STREAMSIM_FUSED(_sat, "sat.")
STREAMSIM_FUSED(_relu, "relu.")
#undef STREAMSIM_FUSED

#define STREAMSIM_ADD(T, Bits, pair, letter)                                                                  \
  STREAMSIM_DEVICE T atomicAdd(T *address, T value) {                                                         \
    Bits bits = streamsim::bitCast<Bits>(value);                                                              \
    asm volatile("atom.add.noftz." STREAMSIM_PTX pair " %0, [%1], %2;" : "=" letter(bits) : "l"(address), letter(bits) : "memory"); \
    return streamsim::bitCast<T>(bits);                                                                       \
  }
STREAMSIM_ADD(SS_ONE, unsigned short, "", "h")
STREAMSIM_ADD(SS_TWO, unsigned, "x2", "r")
#undef STREAMSIM_ADD

#endif

#undef SS_NARROW
#undef SS_WIDE
