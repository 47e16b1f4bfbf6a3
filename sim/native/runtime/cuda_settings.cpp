// CUDA's calls that set and read back a device's flags, limits and pool, and the reset that undoes them.
#include <iterator>

#include "cuda_call.h"

using namespace streamsim;

namespace {

// Nothing that can be checked depends on these: kernels have more room than any limit gives,
// and reuse within a pool orders nothing (A39).
struct Settings {
  unsigned flags = 0;
  size_t limits[3] = {1 << 10, 1 << 20, 8 << 20};  // by cudaLimit
  uint64_t releaseThreshold = 0;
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
  for (size_t i = 0; i < std::size(own.limits); i++) store(own.limits[i], kDefault.limits[i]);
  store(own.releaseThreshold, kDefault.releaseThreshold);
}

}  // namespace

#define CURRENT_SETTINGS(name) \
  int device;                  \
  TRY(goGetDevice, &device);   \
  Settings &name = settings[device]

// A pool's handle is one more than its device's index.
#define POOL_SETTINGS(name)                                                 \
  REQUIRE(uintptr_t(pool) - 1 < kMaxDevices, "the handle is not a pool's"); \
  TRY(goCheckDevice, int(uintptr_t(pool) - 1));                             \
  Settings &name = settings[uintptr_t(pool) - 1]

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

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device) {
  REQUIRE_OUTPUT(pool);
  TRY(goCheckDevice, device);
  *handleAt(pool) = device + 1;
  return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void *value) {
  REQUIRE_POINTER(value);
  REQUIRE(attribute == cudaMemPoolAttrReleaseThreshold, "unknown attribute");
  POOL_SETTINGS(own);
  store(own.releaseThreshold, *static_cast<uint64_t *>(value));
  return cudaSuccess;
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void *value) {
  REQUIRE_POINTER(value);
  REQUIRE(attribute == cudaMemPoolAttrReleaseThreshold, "unknown attribute");
  POOL_SETTINGS(own);
  OUTPUT(static_cast<uint64_t *>(value));
  *static_cast<uint64_t *>(value) = load(own.releaseThreshold);
  return cudaSuccess;
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc *list, size_t count) {
  REQUIRE(list || !count, "the list is null");
  REQUIRE(uintptr_t(pool) - 1 < kMaxDevices, "the handle is not a pool's");
  for (const cudaMemAccessDesc *access = list; access != list + count; access++) {
    bool allow = access->flags == cudaMemAccessFlagsProtReadWrite;
    REQUIRE(access->location.type == cudaMemLocationTypeDevice, "the location is not a device");
    REQUIRE(allow || access->flags == cudaMemAccessFlagsProtNone, "unknown flags");
    TRY(goPoolAccess, access->location.id, int(uintptr_t(pool) - 1), allow);
  }
  return cudaSuccess;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t) {
  REQUIRE_POINTER(pool);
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
