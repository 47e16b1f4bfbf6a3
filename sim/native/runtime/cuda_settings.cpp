// CUDA's calls that set and read back a device's flags, limits and cache preference, and the reset that undoes them.
#include <iterator>

#include "cuda_call.h"

using namespace streamsim;

namespace {

// Nothing that can be checked depends on these: kernels have more room than any limit gives.
struct Settings {
  unsigned flags = 0;
  cudaFuncCache cache = cudaFuncCachePreferNone;
  size_t limits[7] = {1 << 10, 1 << 20, 8 << 20, 2, 2048, 64, 0};  // by cudaLimit
};

constexpr size_t kMaxDevices = 1024;  // as the option devices allows
Settings settings[kMaxDevices];

// A lock would be seen as the program's own, and would order its threads.
template <class T>
T load(const T &setting) {
  return __atomic_load_n(&setting, __ATOMIC_RELAXED);
}

template <class T>
void store(T &setting, T value) {
  __atomic_store_n(&setting, value, __ATOMIC_RELAXED);
}

void restore(Settings &own) {
  constexpr Settings kDefault;
  store(own.flags, kDefault.flags);
  store(own.cache, kDefault.cache);
  for (size_t i = 0; i < std::size(own.limits); i++) store(own.limits[i], kDefault.limits[i]);
}

}  // namespace

#define CURRENT_SETTINGS(name) \
  int device;                  \
  TRY(goGetDevice, &device);   \
  Settings &name = settings[device]

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  REQUIRE_FLAGS(0xff);
  CURRENT_SETTINGS(own);
  store(own.flags, flags);
  return cudaSuccess;
}

cudaError_t cudaGetDeviceFlags(unsigned *flags) {
  REQUIRE_OUTPUT(flags);
  CURRENT_SETTINGS(own);
  *flags = load(own.flags) | cudaDeviceMapHost;  // which the runtime always has
  return cudaSuccess;
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  CURRENT_SETTINGS(own);
  REQUIRE(size_t(limit) < std::size(own.limits), "unknown limit");
  store(own.limits[limit], value);
  return cudaSuccess;
}

cudaError_t cudaDeviceGetLimit(size_t *value, cudaLimit limit) {
  REQUIRE_OUTPUT(value);
  CURRENT_SETTINGS(own);
  REQUIRE(size_t(limit) < std::size(own.limits), "unknown limit");
  *value = load(own.limits[limit]);
  return cudaSuccess;
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  REQUIRE(unsigned(preference) <= cudaFuncCachePreferEqual, "unknown preference");
  CURRENT_SETTINGS(own);
  store(own.cache, preference);
  return cudaSuccess;
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache *preference) {
  REQUIRE_OUTPUT(preference);
  CURRENT_SETTINGS(own);
  *preference = load(own.cache);
  return cudaSuccess;
}

cudaError_t cudaDeviceReset() {
  CURRENT_SETTINGS(own);
  TRY(goDeviceReset);
  restore(own);
  resetSharedLimits(device);
  return cudaSuccess;
}

cudaError_t cudaThreadExit() __attribute__((alias("cudaDeviceReset")));
