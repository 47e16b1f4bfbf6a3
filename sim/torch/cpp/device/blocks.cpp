#include "blocks.h"

#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <mutex>

namespace streamsim {
namespace {

using c10::CachingAllocator::Stat;
using c10::CachingAllocator::StatArray;

// It is address space only, and bounds the segments that a device ever gets.
constexpr size_t kArenaSize = size_t(1) << 41;
constexpr size_t kLargestSmallBlock = 1 << 20;
constexpr size_t kAll = 0, kSmall = 1, kLarge = 2;  // the pools of a StatArray

// No call of the simulator is made under the mutex, since a call may let another thread run.
struct Blocks {
  std::mutex mutex;
  std::map<const char *, Block> live;  // by their first bytes
  std::array<char *, kMaxDevices> arenas{};
  std::map<Word, std::pair<char *, size_t>> pinnedPages;  // by offset; each block has pages of its own, to be watched
  std::map<DeviceIndex, Stats> stats;
} &blocks = *new Blocks;

char *mapMemory(size_t size) {
  void *pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  TORCH_CHECK_WITH(OutOfMemoryError, pages != MAP_FAILED, "streamsim cannot reserve ", size,
                   " bytes of address space for simulated memory; lift the limit of `ulimit -v`, and allow overcommit");
  return static_cast<char *>(pages);
}

char *bytesAt(DeviceIndex device, Word offset, size_t size) {
  if (device == kHost) {
    auto &pages = blocks.pinnedPages[offset];
    if (!pages.first) pages = {mapMemory(size), size};
    return pages.first;
  }
  TORCH_CHECK_WITH(OutOfMemoryError, offset + size <= kArenaSize, "streamsim has run out of addresses for cuda:", int(device));
  if (!blocks.arenas[device]) blocks.arenas[device] = mapMemory(kArenaSize);
  return blocks.arenas[device] + offset;
}

void count(const Block &block, void (Stat::*change)(size_t)) {
  Stats &stats = blocks.stats[block.device];
  for (const size_t pool : {kAll, block.roundedSize <= kLargestSmallBlock ? kSmall : kLarge}) {
    (stats.allocation[pool].*change)(1);
    (stats.active[pool].*change)(1);
    (stats.allocated_bytes[pool].*change)(block.roundedSize);
    (stats.active_bytes[pool].*change)(block.roundedSize);
    (stats.requested_bytes[pool].*change)(block.size);
  }
}

void releaseBlock(void *context) {
  if (inBadFork()) return;
  const Block block = *static_cast<Block *>(context);
  {
    const std::lock_guard lock(blocks.mutex);
    if (block.roundedSize != 0) count(block, &Stat::decrease);
    blocks.live.erase(block.data);
  }
  if (block.device == kHost) endWatches(block.pinned());
  callQuietly(STREAMSIM_RELEASE_BLOCK, "the end of a tensor", {block.handle});
}

// Gives the system the whole pages between two addresses.
void discard(char *begin, char *end) {
  const uintptr_t page = getpagesize();
  const uintptr_t first = (uintptr_t(begin) + page - 1) / page * page;
  const uintptr_t last = uintptr_t(end) / page * page;
  if (first < last) madvise(reinterpret_cast<void *>(first), last - first, MADV_DONTNEED);
}

void discardFreeParts(char *begin, char *end) {
  for (auto next = blocks.live.lower_bound(begin); next != blocks.live.end() && next->first < end; ++next) {
    discard(begin, next->second.data);
    begin = next->second.data + next->second.size;
  }
  discard(begin, end);
}

void setTo(Stat &stat, Word value) {
  const int64_t change = int64_t(value) - stat.current;
  change > 0 ? stat.increase(change) : stat.decrease(-change);
}

void setPools(StatArray &pools, Word all, Word small) {
  setTo(pools[kAll], all);
  setTo(pools[kSmall], small);
  setTo(pools[kLarge], all - small);
}

Results cacheStats(DeviceIndex device) { return call(STREAMSIM_CACHE_STATS, "torch.cuda.memory_stats", {Word(device)}); }

}  // namespace

c10::DataPtr allocateBlock(std::optional<c10::Stream> stream, size_t size) {
  const c10::Device place = stream ? stream->device() : c10::Device(c10::kCPU);
  if (size == 0) return {nullptr, place};
  const DeviceIndex device = stream ? stream->device_index() : kHost;

  const Action action;
  Results made;
  const int code = tryCall(STREAMSIM_ALLOCATE, "an allocation", {stream ? handleOf(*stream) : 0, size}, made);
  if (code != 0 && code != kOutOfMemory) fail(code);
  const Word capture = captureOf(stream ? *stream : currentStream(-1));

  const std::lock_guard lock(blocks.mutex);
  if (code == kOutOfMemory) blocks.stats[device].num_ooms++;
  TORCH_CHECK_WITH(OutOfMemoryError, code == 0, "CUDA out of memory. Tried to allocate ", c10::CachingAllocator::format_size(size), ".");
  char *data = bytesAt(device, made[1], made[2]);
  Block &block = blocks.live[data] = {made[0], data, size, made[2], device, capture};
  count(block, &Stat::increase);
  return {data, &block, releaseBlock, place};
}

std::optional<Block> findBlock(const void *address) {
  if (inBadFork()) return std::nullopt;
  const auto *byte = static_cast<const char *>(address);
  const std::lock_guard lock(blocks.mutex);
  const auto after = blocks.live.upper_bound(byte);
  if (after == blocks.live.begin()) return std::nullopt;
  const Block &block = std::prev(after)->second;
  return byte < block.data + block.size ? std::optional(block) : std::nullopt;
}

std::optional<Block> findBlock(const c10::DataPtr &data) {
  return data.get_deleter() == releaseBlock ? *static_cast<Block *>(data.get_context()) : findBlock(data.get());
}

void recordStream(const void *address, c10::Stream stream) {
  const std::optional<Block> block = findBlock(address);
  if (block) call(STREAMSIM_RECORD_STREAM, "Tensor.record_stream", {block->handle, handleOf(stream)});
}

bool registerHostMemory(char *data, size_t size) {
  if (size == 0 || findBlock(data) || findBlock(data + size - 1)) return false;
  const Word handle = call(STREAMSIM_REGISTER, "cudaHostRegister", {size})[0];
  const std::lock_guard lock(blocks.mutex);
  blocks.live[data] = {handle, data, size, 0, kHost, 0};
  return true;
}

bool unregisterHostMemory(char *data) {
  std::optional<Block> block = findBlock(data);
  if (!block || block->data != data || block->roundedSize != 0) return false;
  releaseBlock(&*block);
  return true;
}

void emptyCache(bool pinned) {
  const Action action;
  for (DeviceIndex device = kHost; device < deviceCount(); device++) statsOf(device);  // This is when they peak.
  call(STREAMSIM_EMPTY_CACHE, "torch.cuda.empty_cache", {Word(pinned)});
  const std::lock_guard lock(blocks.mutex);
  if (pinned) {
    for (const auto &[offset, pages] : blocks.pinnedPages) discardFreeParts(pages.first, pages.first + pages.second);
    return;
  }
  for (char *arena : blocks.arenas) {
    if (arena) discardFreeParts(arena, arena + kArenaSize);
  }
}

Stats statsOf(DeviceIndex device, void (Stat::*change)()) {
  const Results cache = cacheStats(device);
  const std::lock_guard lock(blocks.mutex);
  Stats &stats = blocks.stats[device];
  setPools(stats.reserved_bytes, cache[0], cache[4]);
  setTo(stats.active_bytes[kAll], stats.allocated_bytes[kAll].current + cache[1]);
  setPools(stats.segment, cache[2], cache[5]);
  stats.num_device_alloc = stats.segment[kAll].allocated;
  stats.num_device_free = stats.segment[kAll].freed;
  if (!change) return stats;
  for (StatArray *pools : {&stats.allocation, &stats.segment, &stats.active, &stats.allocated_bytes, &stats.reserved_bytes,
                           &stats.active_bytes, &stats.requested_bytes}) {
    for (Stat &stat : *pools) (stat.*change)();
  }
  return stats;
}

std::pair<size_t, size_t> memoryInfo(DeviceIndex device) {
  const Results cache = cacheStats(device);
  const Word reserved = cache[0], capacity = cache[3];
  return {capacity - std::min(reserved, capacity), capacity};
}

}  // namespace streamsim
