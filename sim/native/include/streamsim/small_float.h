/* A floating-point type of 16 bits and its pair. cuda_fp16.h and cuda_bf16.h each describe one in macros, and include this. */

#include "../vector_types.h"
#include "narrow.h"

#define STREAMSIM_PASTE(a, b, c) a##b##c
#define STREAMSIM_JOIN(a, b, c) STREAMSIM_PASTE(a, b, c)
/* The name of a function that has the type's name within it. */
#define SS_NAMED(before, after) STREAMSIM_JOIN(before, STREAMSIM_NAME, after)
#define SS_RAW STREAMSIM_JOIN(SS_ONE, _raw, )
#define SS_RAW_PAIR STREAMSIM_JOIN(SS_TWO, _raw, )
#define SS_ANYWHERE __host__ __device__ inline __attribute__((always_inline))

typedef struct __attribute__((aligned(2))) {
  unsigned short x;
} SS_RAW;
typedef struct __attribute__((aligned(4))) {
  unsigned short x, y;
} SS_RAW_PAIR;

#ifdef __cplusplus
#include <math.h>

#include <type_traits>

#include "small_float_types.h"

#include "small_float_maths.h"
#endif

#undef SS_ANYWHERE
#undef SS_RAW_PAIR
#undef SS_RAW
#undef SS_NAMED
#undef STREAMSIM_HAS_PAIR_OPERATORS
#undef STREAMSIM_HAS_OPERATORS
#undef STREAMSIM_HAS_CONVERSIONS
#undef STREAMSIM_FRACTION_BITS
#undef STREAMSIM_PTX
#undef SS_TWO
#undef SS_ONE
#undef STREAMSIM_NAME
