// The groups that lie within a block. Grids, clusters and coalesced groups are not simulated.
#pragma once
#pragma GCC system_header

#include "cuda_runtime.h"

#pragma clang force_cuda_host_device begin

namespace cooperative_groups {

// A block, or a tile of up to a warp.
class thread_group {
 public:
  unsigned size() const { return size_; }
  unsigned num_threads() const { return size_; }
  unsigned thread_rank() const { return rankInBlock() % size_; }
  void sync() const { tile_ ? __syncwarp(mask()) : __syncthreads(); }

 protected:
  thread_group(unsigned size, bool tile) : size_(size), tile_(tile) {}

  static unsigned rankInBlock() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
  unsigned firstLane() const { return rankInBlock() % warpSize - thread_rank(); }
  unsigned mask() const { return ~0u >> (warpSize - size_) << firstLane(); }

 private:
  friend thread_group tiled_partition(const thread_group &, unsigned);

  unsigned size_;
  bool tile_;
};

class thread_block : public thread_group {
 public:
  thread_block() : thread_group(blockDim.x * blockDim.y * blockDim.z, false) {}

  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 group_dim() { return blockDim; }
  static dim3 dim_threads() { return blockDim; }
};

template <unsigned Size, class Parent = void>
class thread_block_tile : public thread_group {
  static_assert(Size <= 32 && (Size & (Size - 1)) == 0, "only a tile of 1, 2, 4, 8, 16 or 32 threads is simulated");

 public:
  explicit thread_block_tile(unsigned parentSize) : thread_group(Size, true), parentSize_(parentSize) {}

  static constexpr unsigned size() { return Size; }
  static constexpr unsigned num_threads() { return Size; }
  unsigned meta_group_size() const { return (parentSize_ + Size - 1) / Size; }
  unsigned meta_group_rank() const { return rankInBlock() % parentSize_ / Size; }

  template <class T>
  T shfl(T value, int source) const {
    return __shfl_sync(mask(), value, source, Size);
  }
  template <class T>
  T shfl_up(T value, unsigned delta) const {
    return __shfl_up_sync(mask(), value, delta, Size);
  }
  template <class T>
  T shfl_down(T value, unsigned delta) const {
    return __shfl_down_sync(mask(), value, delta, Size);
  }
  template <class T>
  T shfl_xor(T value, unsigned flip) const {
    return __shfl_xor_sync(mask(), value, flip, Size);
  }
  unsigned ballot(int vote) const { return __ballot_sync(mask(), vote) >> firstLane(); }
  int any(int vote) const { return __any_sync(mask(), vote); }
  int all(int vote) const { return __all_sync(mask(), vote); }

 private:
  unsigned parentSize_;
};

inline thread_block this_thread_block() { return {}; }
inline thread_group tiled_partition(const thread_group &, unsigned size) { return {size, true}; }
inline void sync(const thread_group &group) { group.sync(); }

template <unsigned Size>
thread_block_tile<Size> tiled_partition(const thread_group &parent) {
  return thread_block_tile<Size>(parent.size());
}

}  // namespace cooperative_groups

#pragma clang force_cuda_host_device end
