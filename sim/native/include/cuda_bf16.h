/* CUDA's bfloat16. */
#pragma once
#pragma GCC system_header

#include "cuda_fp16.h"

#define STREAMSIM_NAME bfloat16
#define SS_ONE __nv_bfloat16
#define SS_TWO __nv_bfloat162
#define STREAMSIM_PTX "bf16"
#define STREAMSIM_FRACTION_BITS 7
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define STREAMSIM_HAS_CONVERSIONS
#endif
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
#define STREAMSIM_HAS_OPERATORS
#endif
#ifndef __CUDA_NO_BFLOAT162_OPERATORS__
#define STREAMSIM_HAS_PAIR_OPERATORS
#endif
#include "streamsim/small_float.h"

#ifdef __cplusplus
#define __CUDA_BF16_TYPES_EXIST__
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
#endif
