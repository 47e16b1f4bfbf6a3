// PyTorch's generic view of a device: torch.Stream, torch.Event, torch.accelerator, autograd and futures all use it.
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include "../versions.h"
#include "collective_hooks.h"
#include "memory.h"
#include "streams.h"

namespace streamsim {
namespace {

// PyTorch keeps an event as a pointer, which is null until the first record.
Word eventHandle(void *event) { return reinterpret_cast<Word>(event); }

bool isReady(streamsim_call query, const char *name, Word handle) {
  Results none;
  const int code = tryCall(query, name, {handle}, none);
  if (code != 0 && code != kNotReady) fail(code);
  return code == 0;
}

struct SimulatedDevice final : c10::impl::DeviceGuardImplInterface {
  c10::DeviceType type() const override { return c10::kCUDA; }
  DeviceIndex deviceCount() const noexcept override { return streamsim::deviceCount(); }
  c10::Device getDevice() const override { return cudaDevice(currentDevice()); }
  void setDevice(c10::Device device) const override { setCurrentDevice(device.index()); }

  void uncheckedSetDevice(c10::Device device) const noexcept override {
    if (device.index() < deviceCount()) setDevice(device);
  }

  c10::Device exchangeDevice(c10::Device device) const override {
    const c10::Device before = getDevice();
    setDevice(device);
    return before;
  }

  void synchronizeDevice(DeviceIndex device) const override {
    call(STREAMSIM_SYNCHRONIZE_DEVICE, "torch.cuda.synchronize", {Word(resolveDevice(device))});
    collectiveHooks.afterHostWaits(resolveDevice(device), CollectiveHooks::kEveryStream);
  }

  c10::Stream getStream(c10::Device device) const override { return currentStream(device.index()); }
  c10::Stream getDefaultStream(c10::Device device) const override { return defaultStream(device.index()); }
  c10::Stream getNewStream(c10::Device device, int priority) const override { return newStream(device.index(), priority, ""); }

  c10::Stream getStreamFromGlobalPool(c10::Device device, bool isHighPriority) const override {
    return getNewStream(device, isHighPriority ? -1 : 0);
  }

  c10::Stream exchangeStream(c10::Stream stream) const override {
    const c10::Stream before = currentStream(stream.device_index());
    setCurrentStream(stream);
    return before;
  }

  bool queryStream(const c10::Stream &stream) const override { return isReady(STREAMSIM_QUERY_STREAM, "Stream.query", handleOf(stream)); }
  void synchronizeStream(const c10::Stream &stream) const override { synchronize(stream, "Stream.synchronize"); }
  void recordDataPtrOnStream(const c10::DataPtr &data, const c10::Stream &stream) const override { recordStream(data.get(), stream); }

#if STREAMSIM_STREAMS_HAVE_CAPTURE_QUERY
  bool isStreamCapturing(const c10::Stream &stream) const override { return captureOf(stream) != 0; }
  void *getStreamNativeHandle(c10::Stream stream) const override { return reinterpret_cast<void *>(stream.id()); }
#endif

  void record(void **event, const c10::Stream &stream, DeviceIndex device, c10::EventFlag flag) const override {
    TORCH_CHECK(device == -1 || device == stream.device_index(), "Event device ", int(device),
                " does not match recording stream's device ", int(stream.device_index()), ".");
    const Action action;
    if (!*event) {
      const bool timed = flag == c10::EventFlag::BACKEND_DEFAULT;
      *event = reinterpret_cast<void *>(call(STREAMSIM_CREATE_EVENT, "Event.record", {Word(stream.device_index()), Word(timed)})[0]);
    }
    call(STREAMSIM_RECORD_EVENT, "Event.record", {eventHandle(*event), handleOf(stream)});
  }

  void block(void *event, const c10::Stream &stream) const override {
    if (event) call(STREAMSIM_WAIT_FOR_EVENT, "Event.wait", {handleOf(stream), eventHandle(event)});
  }

  bool queryEvent(void *event) const override { return !event || isReady(STREAMSIM_QUERY_EVENT, "Event.query", eventHandle(event)); }

  void synchronizeEvent(void *event) const override {
    if (event) call(STREAMSIM_SYNCHRONIZE_EVENT, "Event.synchronize", {eventHandle(event)});
  }

  void destroyEvent(void *event, DeviceIndex /*device*/) const noexcept override {
    if (event) callQuietly(STREAMSIM_DESTROY_EVENT, "the end of an Event", {eventHandle(event)});
  }

  double elapsedTime(void *start, void *end, DeviceIndex /*device*/) const override {
    TORCH_CHECK(start && end, "Both events must be recorded before calculating elapsed time.");
    constexpr double kNanosecondsInMillisecond = 1e6;
    return double(int64_t(call(STREAMSIM_ELAPSED_TIME, "Event.elapsed_time", {eventHandle(start), eventHandle(end)})[0])) /
           kNanosecondsInMillisecond;
  }
};

C10_REGISTER_GUARD_IMPL(CUDA, SimulatedDevice);

}  // namespace
}  // namespace streamsim
