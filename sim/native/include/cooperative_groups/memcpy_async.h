// A group's copies are done when they return, so a wait for one is only a sync.
#pragma once
#pragma GCC system_header

#include "../cooperative_groups.h"

namespace cooperative_groups {

template <class Group, class T, class Size>
__device__ void memcpy_async(const Group &group, T *to, const T *from, const Size &size) {
  const size_t bytes = size, share = (bytes + group.size() - 1) / group.size(), first = share * group.thread_rank();
  if (first < bytes) memcpy((char *)to + first, (const char *)from + first, bytes - first < share ? bytes - first : share);
}

template <class Group, class T, class Room, class Count>
__device__ void memcpy_async(const Group &group, T *to, const Room &room, const T *from, const Count &count) {
  memcpy_async(group, to, from, (size_t(room) < size_t(count) ? size_t(room) : size_t(count)) * sizeof(T));
}

template <class Group>
__device__ void wait(const Group &group) {
  group.sync();
}

template <unsigned Stages, class Group>
__device__ void wait_prior(const Group &group) {
  group.sync();
}

}  // namespace cooperative_groups
