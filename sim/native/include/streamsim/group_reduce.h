// What cooperative_groups/reduce.h and scan.h declare.
#pragma once
#pragma GCC system_header

#include "../cooperative_groups.h"

#pragma clang force_cuda_host_device begin

namespace cooperative_groups {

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

template <class Group, class T, class Combine = plus<T>>
T inclusive_scan(const Group &group, T value, Combine combine = {}) {
  for (unsigned distance = 1; distance < group.size(); distance *= 2) {
    const T before = group.shfl_up(value, distance);
    if (group.thread_rank() >= distance) value = combine(before, value);
  }
  return value;
}

template <class Group, class T, class Combine = plus<T>>
T exclusive_scan(const Group &group, T value, Combine combine = {}) {
  const T before = group.shfl_up(inclusive_scan(group, value, combine), 1);
  return group.thread_rank() == 0 ? T() : before;
}

template <class T, class Combine>
T reduce(const coalesced_group &group, T value, Combine combine) {
  return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

template <unsigned Size, class Parent, class T, class Combine>
typename std::enable_if<Size <= 32, T>::type reduce(const thread_block_tile<Size, Parent> &tile, T value, Combine combine) {
  for (unsigned distance = 1; distance < Size; distance *= 2) {
    const T other = tile.shfl_xor(value, distance);
    value = tile.thread_rank() & distance ? combine(other, value) : combine(value, other);
  }
  return value;
}

template <unsigned Size, class Parent, class T, class Combine>
__device__ typename std::enable_if<(Size > 32), T>::type reduce(const thread_block_tile<Size, Parent> &tile, T value, Combine combine) {
  __shared__ __align__(alignof(T)) char bytes[streamsimMaxThreads / 32 * sizeof(T)];
  const thread_block_tile<32> warp = tiled_partition<32>(this_thread_block());
  T *ofWarps = reinterpret_cast<T *>(bytes) + warp.meta_group_rank() - tile.thread_rank() / 32;
  ofWarps[tile.thread_rank() / 32] = reduce(warp, value, combine);
  tile.sync();
  value = ofWarps[0];
  for (unsigned i = 1; i < Size / 32; i++) value = combine(value, ofWarps[i]);
  tile.sync();
  return value;
}

}  // namespace cooperative_groups

#pragma clang force_cuda_host_device end
