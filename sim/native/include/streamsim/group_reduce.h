// What cooperative_groups/reduce.h declares. It lies here so that reports know it for one of our headers.
#pragma once
#pragma GCC system_header

#include "../cooperative_groups.h"

#pragma clang force_cuda_host_device begin

namespace cooperative_groups {

template <unsigned Size, class Parent, class T, class Combine>
T reduce(const thread_block_tile<Size, Parent> &tile, T value, Combine combine) {
  for (unsigned distance = 1; distance < Size; distance *= 2) {
    const T other = tile.shfl_xor(value, distance);
    value = tile.thread_rank() & distance ? combine(other, value) : combine(value, other);
  }
  return value;
}

// Unlike those of std, less and greater return a value.
#define STREAMSIM_OPERATOR(name, result)            \
  template <class T>                                \
  struct name {                                     \
    T operator()(T a, T b) const { return result; } \
  };
STREAMSIM_OPERATOR(plus, a + b)
STREAMSIM_OPERATOR(less, b < a ? b : a)
STREAMSIM_OPERATOR(greater, a < b ? b : a)
STREAMSIM_OPERATOR(bit_and, a & b)
STREAMSIM_OPERATOR(bit_or, a | b)
STREAMSIM_OPERATOR(bit_xor, a ^ b)
#undef STREAMSIM_OPERATOR

}  // namespace cooperative_groups

#pragma clang force_cuda_host_device end
