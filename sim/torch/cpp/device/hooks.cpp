// Tells PyTorch that it has CUDA. It reads the hooks once, so this library must be loaded first.
#include <ATen/detail/CUDAHooksInterface.h>

#include "generators.h"
#include "memory.h"

namespace at {

struct CUDAHooks final : CUDAHooksInterface {
  explicit CUDAHooks(CUDAHooksArgs /*unused*/) {}

  void init() const override {}
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return hasCUDA(); }
  bool hasCUDA() const override { return deviceCount() > 0; }
  std::string showConfig() const override { return "  - CUDA is simulated by streamsim\n"; }

  DeviceIndex deviceCount() const override { return streamsim::deviceCount(); }
  int getNumGPUs() const override { return deviceCount(); }
  DeviceIndex getCurrentDevice() const override { return streamsim::currentDevice(); }
  DeviceIndex current_device() const override { return getCurrentDevice(); }
  void setCurrentDevice(DeviceIndex device) const override { streamsim::setCurrentDevice(device); }
  DeviceIndex maybeExchangeDevice(DeviceIndex device) const override { return exchangeDevice(device); }
  bool hasPrimaryContext(DeviceIndex device) const override { return streamsim::deviceIsInUse(device); }

  DeviceIndex exchangeDevice(DeviceIndex device) const override {
    const DeviceIndex before = getCurrentDevice();
    setCurrentDevice(device);
    return before;
  }

  void deviceSynchronize(DeviceIndex device) const override { c10::impl::getDeviceGuardImpl(kCUDA)->synchronizeDevice(device); }

  const Generator &getDefaultGenerator(DeviceIndex device) const override { return streamsim::defaultGenerator(device); }
  Generator getNewGenerator(DeviceIndex device) const override { return streamsim::newGenerator(device); }

  Allocator *getCUDADeviceAllocator() const override { return streamsim::deviceAllocator(); }
  Allocator *getPinnedMemoryAllocator() const override { return streamsim::pinnedAllocator(); }

  bool isPinnedPtr(const void *data) const override {
    const auto block = streamsim::findBlock(data);
    return block && block->device == streamsim::kHost;
  }

  Device getDeviceFromPtr(void *data) const override {
    const auto block = streamsim::findBlock(data);
    TORCH_CHECK(block && block->device != streamsim::kHost, "The pointer is not to the memory of a CUDA device");
    return streamsim::cudaDevice(block->device);
  }
};

REGISTER_CUDA_HOOKS(CUDAHooks);

}  // namespace at
