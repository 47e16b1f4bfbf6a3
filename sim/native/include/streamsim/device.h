// The built-in variables, barriers, fences and warp functions of kernels.
#pragma once

#include <stdint.h>

#include "../vector_types.h"
#include "device_library.h"

// This is clang's own, and leaves the conversions to us.
#include <__clang_cuda_builtin_vars.h>

#define STREAMSIM_CONVERSIONS(name)                                                          \
  __device__ inline __cuda_builtin_##name##_t::operator dim3() const { return {x, y, z}; }  \
  __device__ inline __cuda_builtin_##name##_t::operator uint3() const { return {x, y, z}; }
STREAMSIM_CONVERSIONS(threadIdx)
STREAMSIM_CONVERSIONS(blockIdx)
STREAMSIM_CONVERSIONS(blockDim)
STREAMSIM_CONVERSIONS(gridDim)
#undef STREAMSIM_CONVERSIONS

namespace streamsim {

template <class To, class From>
__host__ __device__ inline To bitCast(From from) {
  To to{};
  __builtin_memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
  return to;
}

}  // namespace streamsim

STREAMSIM_DEVICE int __syncthreads_count(int vote) { return __nvvm_bar0_popc(vote); }
STREAMSIM_DEVICE int __syncthreads_or(int vote) { return __nvvm_bar0_or(vote); }
STREAMSIM_DEVICE int __syncthreads_and(int vote) { return __nvvm_bar0_and(vote); }
STREAMSIM_DEVICE void __threadfence() { asm volatile("membar.gl;" ::: "memory"); }
STREAMSIM_DEVICE void __threadfence_block() { asm volatile("membar.cta;" ::: "memory"); }
STREAMSIM_DEVICE void __threadfence_system() { asm volatile("membar.sys;" ::: "memory"); }
STREAMSIM_DEVICE void __nanosleep(unsigned time) { asm volatile("nanosleep.u32 %0;" ::"r"(time)); }
STREAMSIM_DEVICE void __trap() { asm volatile("trap;" ::: "memory"); }
STREAMSIM_DEVICE void __brkpt() { asm volatile("brkpt;" ::: "memory"); }

#define STREAMSIM_SPACE(space, Space, ptx)                                                                        \
  STREAMSIM_DEVICE size_t __cvta_generic_to_##space(const void *pointer) {                                        \
    size_t address;                                                                                               \
    asm("cvta.to." ptx ".u64 %0, %1;" : "=l"(address) : "l"(pointer));                                         \
    return address;                                                                                               \
  }                                                                                                               \
  STREAMSIM_DEVICE void *__cvta_##space##_to_generic(size_t address) {                                            \
    void *pointer;                                                                                                \
    asm("cvta." ptx ".u64 %0, %1;" : "=l"(pointer) : "l"(address));                                            \
    return pointer;                                                                                               \
  }                                                                                                               \
  STREAMSIM_DEVICE unsigned __is##Space(const void *pointer) {                                                    \
    unsigned yes;                                                                                                 \
    asm("{ .reg .pred p; isspacep." ptx " p, %1; selp.u32 %0, 1, 0, p; }" : "=r"(yes) : "l"(pointer));         \
    return yes;                                                                                                   \
  }
STREAMSIM_SPACE(global, Global, "global")
STREAMSIM_SPACE(shared, Shared, "shared")
STREAMSIM_SPACE(local, Local, "local")
STREAMSIM_SPACE(constant, Constant, "const")
STREAMSIM_SPACE(grid_constant, GridConstant, "param")
#undef STREAMSIM_SPACE

// A hint for a cache changes no value, and orders nothing.
#define STREAMSIM_LOAD(name)                  \
  template <class T>                          \
  STREAMSIM_DEVICE T name(const T *address) { \
    return *address;                          \
  }
#define STREAMSIM_STORE(name)                                                        \
  template <class T>                                                                 \
  STREAMSIM_DEVICE void name(T *address, typename std::common_type<T>::type value) { \
    *address = value;                                                                \
  }
STREAMSIM_LOAD(__ldg)
STREAMSIM_LOAD(__ldca)
STREAMSIM_LOAD(__ldcs)
STREAMSIM_LOAD(__ldlu)
STREAMSIM_STORE(__stcg)
STREAMSIM_STORE(__stcs)
STREAMSIM_STORE(__stwb)
STREAMSIM_STORE(__stwt)
#undef STREAMSIM_STORE
#undef STREAMSIM_LOAD

// These pass the first cache by, so that a loop can wait with them. A whole vector is never a flag.
#define STREAMSIM_RELOAD(name)                                                                                \
  template <class T>                                                                                          \
  STREAMSIM_DEVICE T name(const T *address) {                                                                 \
    return *static_cast<typename std::conditional<std::is_scalar<T>::value, const volatile T, const T>::type *>(address); \
  }
STREAMSIM_RELOAD(__ldcg)
STREAMSIM_RELOAD(__ldcv)
#undef STREAMSIM_RELOAD

STREAMSIM_DEVICE void __syncwarp(unsigned mask = ~0u) { asm volatile("bar.warp.sync %0;" ::"r"(mask) : "memory"); }

STREAMSIM_DEVICE unsigned __activemask() {
  unsigned lanes;
  asm volatile("activemask.b32 %0;" : "=r"(lanes));
  return lanes;
}

// A value moves one word at a time.
#define STREAMSIM_SHUFFLE(name, mode, Operand, clamp)                                                          \
  template <class T>                                                                                           \
  STREAMSIM_DEVICE T name(unsigned mask, T value, Operand operand, int width = warpSize) {                     \
    unsigned words[(sizeof(T) + 3) / 4] = {};                                                                  \
    __builtin_memcpy(words, &value, sizeof value);                                                             \
    _Pragma("unroll") for (unsigned &word : words) {                                                           \
      asm volatile("shfl.sync." mode ".b32 %0, %0, %1, %2, %3;"                                                \
                   : "+r"(word)                                                                                \
                   : "r"(operand), "r"((warpSize - width) << 8 | clamp), "r"(mask));                           \
    }                                                                                                          \
    __builtin_memcpy(&value, words, sizeof value);                                                             \
    return value;                                                                                              \
  }
STREAMSIM_SHUFFLE(__shfl_sync, "idx", int, 31)
STREAMSIM_SHUFFLE(__shfl_up_sync, "up", unsigned, 0)
STREAMSIM_SHUFFLE(__shfl_down_sync, "down", unsigned, 31)
STREAMSIM_SHUFFLE(__shfl_xor_sync, "bfly", int, 31)
#undef STREAMSIM_SHUFFLE

#define STREAMSIM_VOTE(T, name, instructions)                                                             \
  STREAMSIM_DEVICE T name(unsigned mask, int vote) {                                                      \
    T result;                                                                                             \
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; " instructions " }" : "=r"(result) : "r"(vote), "r"(mask)); \
    return result;                                                                                        \
  }
STREAMSIM_VOTE(unsigned, __ballot_sync, "vote.sync.ballot.b32 %0, p, %2;")
STREAMSIM_VOTE(int, __any_sync, "vote.sync.any.pred p, p, %2; selp.u32 %0, 1, 0, p;")
STREAMSIM_VOTE(int, __all_sync, "vote.sync.all.pred p, p, %2; selp.u32 %0, 1, 0, p;")
STREAMSIM_VOTE(int, __uni_sync, "vote.sync.uni.pred p, p, %2; selp.u32 %0, 1, 0, p;")
#undef STREAMSIM_VOTE

template <class T>
STREAMSIM_DEVICE unsigned __match_any_sync(unsigned mask, T value) {
  static_assert(std::is_arithmetic<T>::value && sizeof(T) <= 8, "a match compares numbers of at most 8 bytes");
  unsigned same;
  asm volatile("match.any.sync.b64 %0, %1, %2;" : "=r"(same) : "l"(streamsim::bitCast<uint64_t>(value)), "r"(mask));
  return same;
}
template <class T>
STREAMSIM_DEVICE unsigned __match_all_sync(unsigned mask, T value, int *alike) {
  const unsigned same = __match_any_sync(mask, value);
  *alike = same == __ballot_sync(mask, 1);
  return *alike ? mask : 0;
}

// As templates, these give way to those that a program defines for older devices.
#define STREAMSIM_REDUCE(operation, T, type)                                                                \
  template <class = void>                                                                                   \
  STREAMSIM_DEVICE T __reduce_##operation##_sync(unsigned mask, T value) {                                  \
    asm volatile("redux.sync." #operation "." type " %0, %0, %1;" : "+r"(value) : "r"(mask));               \
    return value;                                                                                           \
  }
STREAMSIM_REDUCE(add, int, "s32")
STREAMSIM_REDUCE(min, int, "s32")
STREAMSIM_REDUCE(max, int, "s32")
STREAMSIM_REDUCE(add, unsigned, "u32")
STREAMSIM_REDUCE(min, unsigned, "u32")
STREAMSIM_REDUCE(max, unsigned, "u32")
STREAMSIM_REDUCE(and, unsigned, "b32")
STREAMSIM_REDUCE(or, unsigned, "b32")
STREAMSIM_REDUCE(xor, unsigned, "b32")
#undef STREAMSIM_REDUCE
