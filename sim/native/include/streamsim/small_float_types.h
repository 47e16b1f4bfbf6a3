// The types and conversions of small_float.h.

struct SS_ONE;
SS_ANYWHERE SS_ONE SS_NAMED(__double2, )(double x);
SS_ANYWHERE float SS_NAMED(__, 2float)(SS_ONE x);

struct alignas(2) SS_ONE {
  SS_ONE() = default;
  SS_ANYWHERE constexpr SS_ONE(const SS_RAW &raw) : __x(raw.x) {}
  SS_ANYWHERE operator SS_RAW() const { return {__x}; }
  SS_ANYWHERE operator SS_RAW() const volatile { return {__x}; }
  SS_ANYWHERE SS_ONE &operator=(const SS_RAW &raw) { return __x = raw.x, *this; }
  SS_ANYWHERE volatile SS_ONE &operator=(const SS_RAW &raw) volatile { return __x = raw.x, *this; }

#ifdef STREAMSIM_HAS_CONVERSIONS
  template <class T, class = typename std::enable_if<std::is_arithmetic<T>::value>::type>
  SS_ANYWHERE SS_ONE(T value) : SS_ONE(SS_NAMED(__double2, )(double(value))) {}
  SS_ANYWHERE operator float() const { return SS_NAMED(__, 2float)(*this); }
#if STREAMSIM_FRACTION_BITS == 7
  SS_ANYWHERE explicit SS_ONE(__half value) : SS_ONE(__half2float(value)) {}
#endif
#endif

 protected:
  unsigned short __x;
};

struct alignas(4) SS_TWO {
  SS_ONE x, y;

  SS_TWO() = default;
  SS_ANYWHERE constexpr SS_TWO(const SS_ONE &low, const SS_ONE &high) : x(low), y(high) {}
  SS_ANYWHERE constexpr SS_TWO(const SS_RAW_PAIR &raw) : x(SS_RAW{raw.x}), y(SS_RAW{raw.y}) {}
  SS_ANYWHERE operator SS_RAW_PAIR() const { return {x.operator SS_RAW().x, y.operator SS_RAW().x}; }
};

SS_ANYWHERE unsigned short SS_NAMED(__, _as_ushort)(SS_ONE x) { return x.operator SS_RAW().x; }
SS_ANYWHERE short SS_NAMED(__, _as_short)(SS_ONE x) { return short(SS_NAMED(__, _as_ushort)(x)); }
SS_ANYWHERE SS_ONE SS_NAMED(__ushort_as_, )(unsigned short bits) { return SS_RAW{bits}; }
SS_ANYWHERE SS_ONE SS_NAMED(__short_as_, )(short bits) { return SS_RAW{(unsigned short)bits}; }

SS_ANYWHERE float SS_NAMED(__, 2float)(SS_ONE x) {
  const unsigned short bits = SS_NAMED(__, _as_ushort)(x);
#ifdef __CUDA_ARCH__
  float value;
  asm("cvt.f32." STREAMSIM_PTX " %0, %1;" : "=f"(value) : "h"(bits));
  return value;
#else
  constexpr int kUnit = 1 << STREAMSIM_FRACTION_BITS, kTop = 0x7fff / kUnit;
  const int exponent = (bits & 0x7fff) / kUnit, fraction = bits % kUnit;
  float size = ldexpf(float(exponent ? kUnit + fraction : 2 * fraction), exponent - kTop / 2 - STREAMSIM_FRACTION_BITS);
  if (exponent == kTop) size = fraction ? NAN : INFINITY;
  return bits >> 15 ? -size : size;
#endif
}

#ifdef __CUDA_ARCH__
#define STREAMSIM_NARROW(bits, x, ptx, host) asm("cvt." ptx "." STREAMSIM_PTX ".f64 %0, %1;" : "=h"(bits) : "d"(double(x)))
#else
#define STREAMSIM_NARROW(bits, x, ptx, host) bits = streamsimNarrow(double(x), STREAMSIM_FRACTION_BITS, host)
#endif
#define STREAMSIM_FROM(name, From, ptx, host) \
  SS_ANYWHERE SS_ONE name(From x) {                 \
    unsigned short bits;                      \
    STREAMSIM_NARROW(bits, x, ptx, host);     \
    return SS_RAW{bits};                         \
  }
// A conversion to an integer saturates, and NaN becomes 0.
#define STREAMSIM_TO(name, To, least, most, whole)                                                  \
  SS_ANYWHERE To name(SS_ONE x) {                                                                         \
    const float value = whole(SS_NAMED(__, 2float)(x));                                                \
    return value >= float(most) ? most : value > float(least) ? (To)value : value == value ? least : 0; \
  }
#define STREAMSIM_ROUNDED(suffix, ptx, host, whole)                                           \
  STREAMSIM_FROM(SS_NAMED(__float2, suffix), float, ptx, host)                                   \
  STREAMSIM_FROM(SS_NAMED(__short2, suffix), short, ptx, host)                                   \
  STREAMSIM_FROM(SS_NAMED(__ushort2, suffix), unsigned short, ptx, host)                         \
  STREAMSIM_FROM(SS_NAMED(__int2, suffix), int, ptx, host)                                       \
  STREAMSIM_FROM(SS_NAMED(__uint2, suffix), unsigned, ptx, host)                                 \
  STREAMSIM_FROM(SS_NAMED(__ll2, suffix), long long, ptx, host)                                  \
  STREAMSIM_FROM(SS_NAMED(__ull2, suffix), unsigned long long, ptx, host)                        \
  STREAMSIM_TO(SS_NAMED(__, 2short##suffix), short, INT16_MIN, INT16_MAX, whole)                 \
  STREAMSIM_TO(SS_NAMED(__, 2ushort##suffix), unsigned short, 0, UINT16_MAX, whole)              \
  STREAMSIM_TO(SS_NAMED(__, 2int##suffix), int, INT32_MIN, INT32_MAX, whole)                     \
  STREAMSIM_TO(SS_NAMED(__, 2uint##suffix), unsigned, 0, UINT32_MAX, whole)                      \
  STREAMSIM_TO(SS_NAMED(__, 2ll##suffix), long long, INT64_MIN, INT64_MAX, whole)                \
  STREAMSIM_TO(SS_NAMED(__, 2ull##suffix), unsigned long long, 0, UINT64_MAX, whole)
STREAMSIM_FROM(SS_NAMED(__double2, ), double, "rn", FE_TONEAREST)
STREAMSIM_FROM(SS_NAMED(__float2, ), float, "rn", FE_TONEAREST)
STREAMSIM_ROUNDED(_rn, "rn", FE_TONEAREST, rintf)
STREAMSIM_ROUNDED(_rz, "rz", FE_TOWARDZERO, truncf)
STREAMSIM_ROUNDED(_rd, "rm", FE_DOWNWARD, floorf)
STREAMSIM_ROUNDED(_ru, "rp", FE_UPWARD, ceilf)
#undef STREAMSIM_ROUNDED
#undef STREAMSIM_TO
#undef STREAMSIM_FROM
#undef STREAMSIM_NARROW

SS_ANYWHERE SS_TWO SS_NAMED(make_, 2)(SS_ONE low, SS_ONE high) { return {low, high}; }
SS_ANYWHERE SS_TWO SS_NAMED(__halves2, 2)(SS_ONE low, SS_ONE high) { return {low, high}; }
SS_ANYWHERE SS_TWO STREAMSIM_JOIN(SS_NAMED(__, 2), STREAMSIM_NAME, 2)(SS_ONE x) { return {x, x}; }
SS_ANYWHERE SS_TWO SS_NAMED(__floats2, 2_rn)(float low, float high) { return {SS_NAMED(__float2, )(low), SS_NAMED(__float2, )(high)}; }
SS_ANYWHERE SS_TWO SS_NAMED(__float2, 2_rn)(float x) { return SS_NAMED(__floats2, 2_rn)(x, x); }
SS_ANYWHERE SS_TWO SS_NAMED(__float22, 2_rn)(float2 pair) { return SS_NAMED(__floats2, 2_rn)(pair.x, pair.y); }
SS_ANYWHERE float __low2float(SS_TWO pair) { return SS_NAMED(__, 2float)(pair.x); }
SS_ANYWHERE float __high2float(SS_TWO pair) { return SS_NAMED(__, 2float)(pair.y); }
SS_ANYWHERE float2 SS_NAMED(__, 22float2)(SS_TWO pair) { return {__low2float(pair), __high2float(pair)}; }
SS_ANYWHERE SS_ONE SS_NAMED(__low2, )(SS_TWO pair) { return pair.x; }
SS_ANYWHERE SS_ONE SS_NAMED(__high2, )(SS_TWO pair) { return pair.y; }
SS_ANYWHERE SS_TWO SS_NAMED(__low2, 2)(SS_TWO pair) { return {pair.x, pair.x}; }
SS_ANYWHERE SS_TWO SS_NAMED(__high2, 2)(SS_TWO pair) { return {pair.y, pair.y}; }
SS_ANYWHERE SS_TWO SS_NAMED(__lows2, 2)(SS_TWO a, SS_TWO b) { return {a.x, b.x}; }
SS_ANYWHERE SS_TWO SS_NAMED(__highs2, 2)(SS_TWO a, SS_TWO b) { return {a.y, b.y}; }
SS_ANYWHERE SS_TWO __lowhigh2highlow(SS_TWO pair) { return {pair.y, pair.x}; }
