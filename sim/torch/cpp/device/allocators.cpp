// PyTorch's two allocators, over blocks.h.
#include <ATen/core/CachingHostAllocator.h>

#include "blocks.h"

namespace streamsim {
namespace {

using c10::CachingAllocator::Stat;

struct DeviceAllocator final : c10::DeviceAllocator {
  c10::DataPtr allocate(size_t size) override { return allocateBlock(currentStream(-1), size); }
  void copy_data(void *to, const void *from, size_t size) const override { default_copy_data(to, from, size); }
  bool initialized() override { return engineHasStarted(); }
  void emptyCache(c10::MempoolId_t /*pool*/) override { streamsim::emptyCache(false); }
  void recordStream(const c10::DataPtr &data, c10::Stream stream) override { streamsim::recordStream(data.get(), stream); }
  Stats getDeviceStats(DeviceIndex device) override { return statsOf(resolveDevice(device)); }
  void resetAccumulatedStats(DeviceIndex device) override { statsOf(resolveDevice(device), &Stat::reset_accumulated); }
  void resetPeakStats(DeviceIndex device) override { statsOf(resolveDevice(device), &Stat::reset_peak); }
  std::pair<size_t, size_t> getMemoryInfo(DeviceIndex device) override { return memoryInfo(resolveDevice(device)); }
};

struct PinnedAllocator final : at::HostAllocator {
  c10::DataPtr allocate(size_t size) override { return allocateBlock(std::nullopt, size); }
  void copy_data(void *to, const void *from, size_t size) const override { default_copy_data(to, from, size); }
  void empty_cache() override { emptyCache(true); }
  void reset_accumulated_stats() override { statsOf(kHost, &Stat::reset_accumulated); }
  void reset_peak_stats() override { statsOf(kHost, &Stat::reset_peak); }

  bool record_event(void *data, void * /*context*/, c10::Stream stream) override {
    recordStream(data, stream);
    return findBlock(data).has_value();
  }

  at::HostStats get_stats() override {
    const Stats own = statsOf(kHost);
    at::HostStats stats;
    stats.active_requests = own.active[0];
    stats.active_bytes = own.active_bytes[0];
    stats.allocations = own.segment[0];
    stats.allocated_bytes = own.reserved_bytes[0];
    stats.num_host_alloc = own.num_device_alloc;
    stats.num_host_free = own.num_device_free;
    return stats;
  }
};

auto *const theDeviceAllocator = new DeviceAllocator;
auto *const thePinnedAllocator = new PinnedAllocator;

const bool allocatorsAreSet = [] {
  c10::SetAllocator(c10::kCUDA, theDeviceAllocator);
  at::setHostAllocator(c10::kCUDA, thePinnedAllocator);
  return true;
}();

}  // namespace

c10::Allocator *deviceAllocator() { return theDeviceAllocator; }

c10::Allocator *pinnedAllocator() { return thePinnedAllocator; }

}  // namespace streamsim
