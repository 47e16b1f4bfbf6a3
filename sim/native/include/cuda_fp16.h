/* CUDA's half precision. */
#pragma once
#pragma GCC system_header

#define STREAMSIM_NAME half
#define SS_ONE __half
#define SS_TWO __half2
#define STREAMSIM_PTX "f16"
#define STREAMSIM_FRACTION_BITS 10
#ifndef __CUDA_NO_HALF_CONVERSIONS__
#define STREAMSIM_HAS_CONVERSIONS
#endif
#ifndef __CUDA_NO_HALF_OPERATORS__
#define STREAMSIM_HAS_OPERATORS
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
#define STREAMSIM_HAS_PAIR_OPERATORS
#endif
#include "streamsim/small_float.h"

#ifdef __cplusplus
#define __CUDA_FP16_TYPES_EXIST__
typedef __half half, __nv_half, nv_half;
typedef __half2 half2, __nv_half2, nv_half2;

#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
#endif
