// The table of live blocks, for the two allocators.
#pragma once

#include <c10/core/CachingDeviceAllocator.h>

#include "memory.h"

namespace streamsim {

// Allocates a block for a stream, or pinned memory if there is none.
c10::DataPtr allocateBlock(std::optional<c10::Stream> stream, size_t size);

// Empties the caches of all devices, or that of pinned memory.
void emptyCache(bool pinned);

// Returns the statistics of a device or of kHost, after applying change to them if it is set.
using Stats = c10::CachingDeviceAllocator::DeviceStats;
Stats statsOf(DeviceIndex device, void (c10::CachingAllocator::Stat::*change)() = nullptr);

// Returns the bytes that a device has free, and in all.
std::pair<size_t, size_t> memoryInfo(DeviceIndex device);

}  // namespace streamsim
