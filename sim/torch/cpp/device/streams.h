// Devices, streams, and which of them are current for a thread.
#pragma once

#include <c10/core/Stream.h>

#include <string>

#include "../host/engine.h"

namespace streamsim {

using c10::DeviceIndex;

constexpr int kMaxDevices = 127;  // what a DeviceIndex can count

inline c10::Device cudaDevice(DeviceIndex index) { return {c10::kCUDA, index}; }

// It does not start the simulator, so a process may ask and then fork.
DeviceIndex deviceCount();
void setDeviceCount(int count);

DeviceIndex currentDevice();
void setCurrentDevice(DeviceIndex device);

// Returns the device itself, or the current one for -1. It throws if there is no such device.
DeviceIndex resolveDevice(DeviceIndex device);

// Reports whether the program has used a device.
bool deviceIsInUse(DeviceIndex device);

c10::Stream defaultStream(DeviceIndex device);
c10::Stream currentStream(DeviceIndex device);
void setCurrentStream(c10::Stream stream);

// The name is for reports, and may be empty.
c10::Stream newStream(DeviceIndex device, int priority, const std::string &name);
int priorityOf(c10::Stream stream);

// Does what cudaStreamCreate does. Unlike PyTorch's own, such a stream is in order with the default one.
c10::Stream newBlockingStream();

// Returns the simulator's handle.
Word handleOf(c10::Stream stream);

// The name says which of the program's calls synchronises.
void synchronize(c10::Stream stream, const char *name);

// Does the same for an operator, which torch.cuda.set_sync_debug_mode may forbid.
void synchronizeImplicitly(c10::Stream stream, const char *name);
inline int syncDebugMode;

// While a StreamHold lives, no other thread of a scheduled process computes or queues work for its streams.
// Values are computed before their work is queued, and threads must do both in the same order.
class StreamHold {
 public:
  explicit StreamHold(c10::Stream stream) : StreamHold(stream, stream) {}
  StreamHold(c10::Stream stream, c10::Stream other);
  ~StreamHold();
  StreamHold(const StreamHold &) = delete;

 private:
  std::vector<Word> handles_;
};

// Notes that this thread has used a device, or -1 for the host. The second returns how many of those it has, and starts again.
void notePlace(DeviceIndex place);
size_t takePlaces();

// Holds back the later work of one stream until the present work of another is done.
void waitForStream(c10::Stream waiter, c10::Stream other);

// Lets a device's work touch a peer's memory.
void enablePeerAccess(DeviceIndex device, DeviceIndex peer);

// Returns the capture that a stream is in, or 0.
Word captureOf(c10::Stream stream);

// Counts the captures that are open, since asking about a stream takes a call.
void changeOpenCaptures(int change);

}  // namespace streamsim
