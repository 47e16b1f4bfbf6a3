// PyTorch's profilers ask for these once they are told of CUDA. Simulated times would say nothing, so all are 0.
#include <torch/csrc/profiler/stubs/base.h>

#include <c10/util/ApproximateClock.h>

#include "streams.h"

namespace streamsim {
namespace {

using torch::profiler::impl::ProfilerVoidEventStub;

struct UntimedProfiler final : torch::profiler::impl::ProfilerStubs {
  UntimedProfiler() noexcept { torch::profiler::impl::registerCUDAMethods(this); }

  void record(DeviceIndex *device, ProfilerVoidEventStub * /*event*/, int64_t *nanoseconds) const override {
    if (device) *device = currentDevice();
    if (nanoseconds) *nanoseconds = c10::getTime();
  }

  float elapsed(const ProfilerVoidEventStub * /*start*/, const ProfilerVoidEventStub * /*end*/) const override { return 0; }
  void mark(const char * /*name*/) const override {}
  void rangePush(const char * /*name*/) const override {}
  void rangePop() const override {}
  bool enabled() const override { return true; }
  void onEachDevice(std::function<void(int)> /*visit*/) const override {}
  void synchronize() const override {}
} untimedProfiler;

}  // namespace
}  // namespace streamsim
