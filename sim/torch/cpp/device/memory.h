// Device and pinned memory. The simulator's caching allocator places each block, and the bytes are kept here.
#pragma once

#include <c10/core/Allocator.h>

#include <optional>

#include "../host/watches.h"
#include "streams.h"

namespace streamsim {

constexpr DeviceIndex kHost = -1;  // the place of pinned memory

struct Block {
  Word handle;
  char *data;
  size_t size;         // that was asked for
  size_t roundedSize;  // or 0 for the program's own memory, which it has registered
  DeviceIndex device;
  Word capture;  // during which it was allocated, or 0

  Pinned pinned() const { return {handle, data, size, roundedSize != 0}; }
};

c10::Allocator *deviceAllocator();
c10::Allocator *pinnedAllocator();

// Returns the live block that holds an address.
std::optional<Block> findBlock(const void *address);

// The same for a storage's memory, and quicker.
std::optional<Block> findBlock(const c10::DataPtr &data);

// Keeps the block that holds an address, if any does, from reuse until a stream's work at its release is done.
void recordStream(const void *address, c10::Stream stream);

// Pins the program's own memory, as cudaHostRegister does. These return false if the address is wrong for it.
bool registerHostMemory(char *data, size_t size);
bool unregisterHostMemory(char *data);

}  // namespace streamsim
