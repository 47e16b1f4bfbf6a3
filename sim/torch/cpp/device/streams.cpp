#include "streams.h"

#include <c10/core/Event.h>
#include <c10/util/Exception.h>

#include <algorithm>
#include <atomic>
#include <bitset>
#include <mutex>
#include <set>
#include <utility>

#include "collective_hooks.h"

namespace streamsim {
namespace {

constexpr int kHighestPriority = -3;

// PyTorch hands out 32 streams in turn, which orders work by chance. Ours come round only to bound the cost.
constexpr size_t kStreamsInPool = 1024;

struct Pool {
  std::vector<c10::StreamId> streams;
  size_t next = 0;
};

struct DeviceStreams {
  std::atomic<Word> defaultHandle{0};
  std::array<Pool, 1 - kHighestPriority> pools;
  std::set<DeviceIndex> peers;
};

// No call of the simulator is made under the mutex, since a call may let another thread run.
struct Streams {
  std::mutex mutex;
  std::array<DeviceStreams, kMaxDevices> devices;
} &streams = *new Streams;

DeviceIndex devicesInAll;
std::atomic<int> openCaptures;

thread_local DeviceIndex threadDevice;
thread_local std::array<c10::StreamId, kMaxDevices> threadStreams;
thread_local std::bitset<kMaxDevices + 1> threadPlaces;
thread_local bool holdsStreams;

// A stream's id is 0 for the default stream, as in PyTorch. Any other holds the handle and the priority.
constexpr int kPriorityBits = 2;

c10::Stream streamWithId(DeviceIndex device, c10::StreamId id) { return c10::Stream(c10::Stream::UNSAFE, cudaDevice(device), id); }

}  // namespace

DeviceIndex deviceCount() { return devicesInAll; }

void setDeviceCount(int count) { devicesInAll = DeviceIndex(std::min(count, kMaxDevices)); }

DeviceIndex currentDevice() { return threadDevice; }

void setCurrentDevice(DeviceIndex device) { threadDevice = resolveDevice(device); }

DeviceIndex resolveDevice(DeviceIndex device) {
  if (device < 0) return threadDevice;
  TORCH_CHECK(device < devicesInAll, "CUDA error: invalid device ordinal. streamsim simulates ", int(devicesInAll),
              " devices; for cuda:", int(device), ", set STREAMSIM_OPTIONS=devices=", device + 1);
  return device;
}

bool deviceIsInUse(DeviceIndex device) { return streams.devices[resolveDevice(device)].defaultHandle != 0; }

c10::Stream defaultStream(DeviceIndex device) { return streamWithId(resolveDevice(device), 0); }

c10::Stream currentStream(DeviceIndex device) {
  device = resolveDevice(device);
  return streamWithId(device, threadStreams[device]);
}

void setCurrentStream(c10::Stream stream) { threadStreams[resolveDevice(stream.device_index())] = stream.id(); }

c10::Stream newStream(DeviceIndex device, int priority, const std::string &name) {
  device = resolveDevice(device);
  priority = std::clamp(priority, kHighestPriority, 0);
  handleOf(defaultStream(device));  // The device is now in use.
  Pool &pool = streams.devices[device].pools[-priority];
  {
    const std::lock_guard lock(streams.mutex);
    if (pool.streams.size() >= kStreamsInPool) return streamWithId(device, pool.streams[pool.next++ % kStreamsInPool]);
  }
  const Word handle = call(STREAMSIM_CREATE_STREAM, name.c_str(), {Word(device), Word(priority), 0})[0];
  const std::lock_guard lock(streams.mutex);
  pool.streams.push_back(c10::StreamId(handle << kPriorityBits) - priority);
  return streamWithId(device, pool.streams.back());
}

c10::Stream newBlockingStream() {
  const DeviceIndex device = currentDevice();
  handleOf(defaultStream(device));  // The device is now in use.
  return streamWithId(device, c10::StreamId(call(STREAMSIM_CREATE_STREAM, "", {Word(device), 0, 1})[0] << kPriorityBits));
}

int priorityOf(c10::Stream stream) { return -int(stream.id() % (1 << kPriorityBits)); }

Word handleOf(c10::Stream stream) {
  TORCH_CHECK(stream.device_type() == c10::kCUDA, "Expected a CUDA stream, but got ", stream);
  if (stream.id() != 0) return Word(stream.id()) >> kPriorityBits;
  const DeviceIndex device = resolveDevice(stream.device_index());
  std::atomic<Word> &handle = streams.devices[device].defaultHandle;
  if (handle == 0) handle = call(STREAMSIM_DEFAULT_STREAM, "torch.cuda.default_stream", {Word(device)})[0];
  return handle;
}

void synchronize(c10::Stream stream, const char *name) {
  call(STREAMSIM_SYNCHRONIZE_STREAM, name, {handleOf(stream)});
  collectiveHooks.afterHostWaits(resolveDevice(stream.device_index()), stream.id());
}

void synchronizeImplicitly(c10::Stream stream, const char *name) {
  constexpr int kWarn = 1, kError = 2;
  TORCH_CHECK(syncDebugMode != kError, "called a synchronizing CUDA operation");
  if (syncDebugMode == kWarn) {
    TORCH_WARN("called a synchronizing CUDA operation");
  }
  synchronize(stream, name);
}

// Only the outermost one holds anything, and in one order, so that threads cannot wait for each other.
StreamHold::StreamHold(c10::Stream stream, c10::Stream other) {
  if (!hasScheduledThreads || holdsStreams) return;
  const std::set<Word> inOrder = {handleOf(stream), handleOf(other)};
  handles_.assign(inOrder.begin(), inOrder.end());
  holdsStreams = true;
  for (const Word handle : handles_) callQuietly(STREAMSIM_HOLD_STREAM, "an operator", {handle, 1});
}

StreamHold::~StreamHold() {
  if (handles_.empty()) return;
  for (const Word handle : handles_) callQuietly(STREAMSIM_HOLD_STREAM, "an operator", {handle, 0});
  holdsStreams = false;
}

void notePlace(DeviceIndex place) { threadPlaces.set(place + 1); }

size_t takePlaces() { return std::exchange(threadPlaces, {}).count(); }

void waitForStream(c10::Stream waiter, c10::Stream other) {
  c10::Event event(c10::kCUDA);
  event.record(other);
  event.block(waiter);
}

void enablePeerAccess(DeviceIndex device, DeviceIndex peer) {
  std::set<DeviceIndex> &peers = streams.devices[device].peers;
  {
    const std::lock_guard lock(streams.mutex);
    if (peers.count(peer) > 0) return;
  }
  call(STREAMSIM_ENABLE_PEER, "a copy between devices", {Word(device), Word(peer)});
  const std::lock_guard lock(streams.mutex);
  peers.insert(peer);
}

Word captureOf(c10::Stream stream) {
  if (openCaptures == 0) return 0;
  const Results info = call(STREAMSIM_CAPTURE_INFO, "torch.cuda.is_current_stream_capturing", {handleOf(stream)});
  return info[0] != 0 ? info[1] : 0;
}

void changeOpenCaptures(int change) { openCaptures += change; }

}  // namespace streamsim
