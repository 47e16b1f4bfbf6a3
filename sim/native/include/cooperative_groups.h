// The groups of a kernel's threads. A grid only numbers its threads, and cannot sync. Clusters are not simulated.
#pragma once
#pragma GCC system_header

#include "cuda_runtime.h"
#include "streamsim/kernel_abi.h"

#pragma clang force_cuda_host_device begin

namespace cooperative_groups {

// Some lanes of a warp, or some whole warps of a block.
class thread_group {
 public:
  unsigned size() const { return size_; }
  unsigned num_threads() const { return size_; }
  unsigned thread_rank() const { return rank_; }
  unsigned meta_group_size() const { return siblings_; }
  unsigned meta_group_rank() const { return rankAmongSiblings_; }

  __forceinline__ void sync() const {
    if (lanes_ != 0) return __syncwarp(lanes_);
    if (barrier_ == 0) return __syncthreads();
    asm volatile("bar.sync %0, %1;" ::"r"(barrier_), "r"(size_) : "memory");
  }

 protected:
  // This is the block.
  thread_group() : size_(blockDim.x * blockDim.y * blockDim.z), rank_(rankInBlock()) {}
  explicit thread_group(unsigned lanes) : size_(__popc(lanes)), rank_(__popc(lanes & ((1u << rankInBlock() % warpSize) - 1))), lanes_(lanes) {}

  // This is a tile of a group.
  __forceinline__ thread_group(const thread_group &parent, unsigned size)
      : size_(size), rank_(parent.rank_ % size), siblings_((parent.size_ + size - 1) / size), rankAmongSiblings_(parent.rank_ / size) {
    if (size > warpSize) {
      barrier_ = streamsimBarriersOfTiles + (streamsimMaxThreads + rankInBlock()) / size;
    } else if (!parent.mayHaveGaps_) {
      lanes_ = ~0u >> (warpSize - size) << (rankInBlock() % warpSize - rank_);
    } else {
      for (unsigned i = 0; i < size; i++) lanes_ |= parent.bitOf(parent.rank_ - rank_ + i);
      size_ = __popc(lanes_);
      mayHaveGaps_ = true;
    }
  }

  static unsigned rankInBlock() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }

  // Returns 0 if no member has the rank.
  unsigned bitOf(unsigned rank) const {
    unsigned rest = lanes_;
    for (; rank > 0 && rest != 0; rank--) rest &= rest - 1;
    return rest & -rest;
  }

  unsigned size_, rank_, siblings_ = 1, rankAmongSiblings_ = 0;
  unsigned lanes_ = 0, barrier_ = 0;
  bool mayHaveGaps_ = false;

  friend thread_group tiled_partition(const thread_group &, unsigned);
};

class thread_block : public thread_group {
 public:
  thread_block() {}

  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 group_dim() { return blockDim; }
  static dim3 dim_threads() { return blockDim; }
};

class coalesced_group;

// What tiles of up to a warp have in common with coalesced groups.
class streamsim_lanes : public thread_group {
 public:
  int any(int vote) const { return __any_sync(lanes_, vote); }
  int all(int vote) const { return __all_sync(lanes_, vote); }
  unsigned ballot(int vote) const { return byRank(__ballot_sync(lanes_, vote)); }
  template <class T>
  unsigned match_any(T value) const {
    return byRank(__match_any_sync(lanes_, value));
  }
  template <class T>
  unsigned match_all(T value, int &alike) const {
    return byRank(__match_all_sync(lanes_, value, &alike));
  }

 protected:
  using thread_group::thread_group;

 private:
  unsigned byRank(unsigned lanes) const {
    if (!mayHaveGaps_) return lanes >> (__ffs(lanes_) - 1);
    unsigned ranks = 0;
    for (unsigned rank = 0; rank < size_; rank++) ranks |= unsigned((lanes & bitOf(rank)) != 0) << rank;
    return ranks;
  }

  template <class T>
  friend coalesced_group labeled_partition(const streamsim_lanes &, T);
};

class coalesced_group : public streamsim_lanes {
 public:
  explicit coalesced_group(unsigned lanes) : streamsim_lanes(lanes) { mayHaveGaps_ = true; }
  coalesced_group(const coalesced_group &parent, unsigned size) : streamsim_lanes(parent, size) {}

  template <class T>
  T shfl(T value, unsigned source) const {
    return __shfl_sync(lanes_, value, __ffs(bitOf(source % size_)) - 1);
  }
  template <class T>
  T shfl_up(T value, unsigned delta) const {
    return shfl(value, delta <= rank_ ? rank_ - delta : rank_);
  }
  template <class T>
  T shfl_down(T value, unsigned delta) const {
    return shfl(value, delta < size_ - rank_ ? rank_ + delta : rank_);
  }
};

template <unsigned Size, class Parent = void>
class thread_block_tile : public streamsim_lanes {
  static_assert(Size <= streamsimMaxThreads && (Size & (Size - 1)) == 0, "a tile's size must be a power of two");

 public:
  explicit thread_block_tile(const thread_group &parent) : streamsim_lanes(parent, Size) {}
  template <class Other>
  thread_block_tile(const thread_block_tile<Size, Other> &tile) : streamsim_lanes(tile) {}

  static constexpr unsigned size() { return Size; }
  static constexpr unsigned num_threads() { return Size; }

#define STREAMSIM_IN_A_WARP(name, ...)                                                            \
  template <class... Arguments>                                                                   \
  auto name(Arguments &&...arguments) const {                                                     \
    static_assert(Size <= 32, #name " is not simulated for a tile of several warps");             \
    return __VA_ARGS__;                                                                           \
  }
  STREAMSIM_IN_A_WARP(shfl, __shfl_sync(lanes_, arguments..., Size))
  STREAMSIM_IN_A_WARP(shfl_up, __shfl_up_sync(lanes_, arguments..., Size))
  STREAMSIM_IN_A_WARP(shfl_down, __shfl_down_sync(lanes_, arguments..., Size))
  STREAMSIM_IN_A_WARP(shfl_xor, __shfl_xor_sync(lanes_, arguments..., Size))
  STREAMSIM_IN_A_WARP(any, streamsim_lanes::any(arguments...))
  STREAMSIM_IN_A_WARP(all, streamsim_lanes::all(arguments...))
  STREAMSIM_IN_A_WARP(ballot, streamsim_lanes::ballot(arguments...))
  STREAMSIM_IN_A_WARP(match_any, streamsim_lanes::match_any(arguments...))
  STREAMSIM_IN_A_WARP(match_all, streamsim_lanes::match_all(arguments...))
#undef STREAMSIM_IN_A_WARP
};

class grid_group {
  using Count = unsigned long long;

 public:
  static Count num_blocks() { return Count(gridDim.x) * gridDim.y * gridDim.z; }
  static Count block_rank() { return (Count(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
  static Count num_threads() { return num_blocks() * thread_block().size(); }
  static Count size() { return num_threads(); }
  static Count thread_rank() { return block_rank() * thread_block().size() + thread_block().thread_rank(); }
  static dim3 block_index() { return blockIdx; }
  static dim3 dim_blocks() { return gridDim; }
  static dim3 group_dim() { return gridDim; }

  // Only a cooperative launch allows a sync, and that is not simulated.
  static bool is_valid() { return false; }
  static void sync() = delete;
};

// Older devices need this for tiles of several warps.
template <unsigned MaxThreads = streamsimMaxThreads>
struct block_tile_memory {};

inline grid_group this_grid() { return {}; }
inline thread_block this_thread_block() { return {}; }
template <unsigned MaxThreads>
thread_block this_thread_block(block_tile_memory<MaxThreads> &) {
  return {};
}
inline thread_block_tile<1> this_thread() { return thread_block_tile<1>(thread_block()); }
__forceinline__ coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <class Group>
__forceinline__ void sync(const Group &group) {
  group.sync();
}

inline thread_group tiled_partition(const thread_group &parent, unsigned size) { return {parent, size}; }
inline coalesced_group tiled_partition(const coalesced_group &parent, unsigned size) { return {parent, size}; }
template <unsigned Size>
thread_block_tile<Size> tiled_partition(const thread_group &parent) {
  return thread_block_tile<Size>(parent);
}

template <class T>
coalesced_group labeled_partition(const streamsim_lanes &parent, T label) {
  return coalesced_group(__match_any_sync(parent.lanes_, label));
}
inline coalesced_group binary_partition(const streamsim_lanes &parent, bool side) { return labeled_partition(parent, int(side)); }

}  // namespace cooperative_groups

#pragma clang force_cuda_host_device end
