// The driver API's contexts. The simulator has only devices, so the contexts of one device take turns at being it.
#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "driver_call.h"

using namespace streamsim;

namespace {

using Handle = uintptr_t;

// A primary context's handle is the first of these plus its device's index. Go takes a smaller one for a bad pointer.
constexpr Handle kFirstPrimary = 0x10000, kFirstCreated = 0x20000;

constexpr cudaError_t kInvalidContext = cudaError_t(CUDA_ERROR_INVALID_CONTEXT);
constexpr cudaError_t kDestroyedContext = cudaError_t(CUDA_ERROR_CONTEXT_IS_DESTROYED);

struct Context {
  int device = 0;
  unsigned flags = 0;
  int owners = 0;  // It has ended, or not begun, if there are none.
};

struct Contexts {
  std::mutex lock;
  std::map<Handle, Context> known;
  std::map<int, Handle> lastUsed;  // by device
  Handle nextCreated = kFirstCreated;
};

// It is never destroyed, since a context may be used while the process exits.
Contexts &contexts() {
  static Contexts *const all = new Contexts;
  return *all;
}

// Runs some code that makes no call, while no other thread may use the contexts.
template <class Use>
auto withContexts(Use use) {
  const Unwatched unwatched;
  const std::lock_guard<std::mutex> hold(contexts().lock);
  return use(contexts());
}

bool isPrimary(Handle handle) { return kFirstPrimary <= handle && handle < kFirstCreated; }
Handle primaryOf(int device) { return kFirstPrimary + device; }

Context &primaryIn(Contexts &all, int device) { return all.known.try_emplace(primaryOf(device), Context{device}).first->second; }

// The runtime's API holds every primary context.
bool isActive(Handle handle, const Context &context) { return context.owners > 0 || (isPrimary(handle) && runtimeAPIUsed); }

cudaError_t find(Handle handle, Context *found) {
  const std::optional<Context> context = withContexts([=](Contexts &all) {
    const auto entry = all.known.find(handle);
    return entry != all.known.end() ? std::optional(entry->second) : std::nullopt;
  });
  if (!context) return CALL(goReject, int(kInvalidContext), "the handle is not that of a context");
  REQUIRE_OR(kDestroyedContext, isActive(handle, *context), "the context has been destroyed or released");
  *found = *context;
  return cudaSuccess;
}

// Finds the thread's context, or 0. The runtime's API makes a primary one current, unless the thread has another of that device.
cudaError_t findCurrent(Handle *current) {
  Thread &thread = self();
  *current = thread.contexts.empty() ? 0 : thread.contexts.back();
  if (!thread.usesRuntimeAPI) return cudaSuccess;
  int device = 0;
  TRY(goGetDevice, &device);
  withContexts([&](Contexts &all) {
    primaryIn(all, device);
    if (*current != 0 && all.known[*current].device == device) return;
    if (*current != 0) thread.contexts.pop_back();
    thread.contexts.push_back(*current = primaryOf(device));
  });
  return cudaSuccess;
}

cudaError_t push(Handle handle) {
  Context context;
  CHECK(find(handle, &context));
  TRY(goSetDevice, context.device);
  const Unwatched unwatched;
  self().contexts.push_back(handle);
  return cudaSuccess;
}

cudaError_t pushOverCurrent(Handle handle) {
  Handle covered = 0;  // The runtime's must be on the stack, to come back.
  CHECK(findCurrent(&covered));
  return push(handle);
}

// With no context, the runtime's next call takes that of device 0.
cudaError_t pop() {
  std::vector<Handle> &stack = self().contexts;
  if (stack.empty()) return cudaSuccess;
  stack.pop_back();
  self().usesRuntimeAPI = false;
  return CALL(goSetDevice, stack.empty() ? 0 : withContexts([&](Contexts &all) { return all.known[stack.back()].device; }));
}

// Runs a call of the runtime's with another device current.
cudaError_t onDevice(int device, cudaError_t (*run)()) {
  int before = 0;
  TRY(goGetDevice, &before);
  TRY(goSetDevice, device);
  const cudaError_t error = run();
  TRY(goSetDevice, before);
  return error;
}

// Frees what an ended context had. While its device has another, nothing says whose a thing is, so all of it stays.
cudaError_t cleanUpAfter(Handle ended, int device) {
  const auto [isShared, mayHaveWork] = withContexts([=](Contexts &all) {
    primaryIn(all, device);
    const auto isOther = [=](const auto &entry) { return entry.first != ended && entry.second.device == device && isActive(entry.first, entry.second); };
    return std::pair(std::any_of(all.known.begin(), all.known.end(), isOther), all.lastUsed[device] == ended);
  });
  if (!isShared) CHECK(onDevice(device, cudaDeviceReset));
  if (isShared && mayHaveWork) CHECK(onDevice(device, cudaDeviceSynchronize));
  if (!isShared || mayHaveWork) withContexts([=](Contexts &all) { all.lastUsed.erase(device); });
  return cudaSuccess;
}

}  // namespace

cudaError_t streamsim::deviceOf(CUcontext context, int *device) {
  Context found;
  CHECK(find(Handle(context), &found));
  *device = found.device;
  return cudaSuccess;
}

CUcontext streamsim::enteredContext() { return CUcontext(self().contexts.back()); }

cudaError_t streamsim::enterContext() {
  Handle current = 0;
  CHECK(findCurrent(&current));
  REQUIRE_OR(kInvalidContext, current != 0, "this thread has no current context; a goroutine keeps one only under runtime.LockOSThread");
  Context context;
  CHECK(find(current, &context));
  const Handle before = withContexts([&](Contexts &all) { return std::exchange(all.lastUsed[context.device], current); });
  // A sync of one context would count for the other's work too, and hide a race.
  REQUIRE_OR(cudaErrorNotSupported, before == 0 || before == current || CALL(goFollowsAllWork) != 0,
             "work in two contexts of one device at once is not simulated; synchronize one before the other is used");
  return cudaSuccess;
}

DRIVER_CALL(cuDevicePrimaryCtxRetain, (CUcontext * context, CUdevice device), (context, device)) {
  REQUIRE_OUTPUT(context);
  TRY(goCheckDevice, device);
  withContexts([=](Contexts &all) { primaryIn(all, device).owners++; });
  *handleAt(context) = primaryOf(device);
  return cudaSuccess;
}

DRIVER_CALL(cuDevicePrimaryCtxRelease, (CUdevice device), (device)) {
  TRY(goCheckDevice, device);
  const int owners = withContexts([=](Contexts &all) {
    int &count = primaryIn(all, device).owners;
    return std::exchange(count, std::max(count - 1, 0));
  });
  if (runtimeAPIUsed) return cudaSuccess;
  REQUIRE_OR(kInvalidContext, owners > 0, "the primary context has not been retained");
  return owners == 1 ? cleanUpAfter(primaryOf(device), device) : cudaSuccess;
}

DRIVER_CALL(cuDevicePrimaryCtxReset, (CUdevice device), (device)) {
  TRY(goCheckDevice, device);
  return cleanUpAfter(primaryOf(device), device);
}

DRIVER_CALL(cuDevicePrimaryCtxSetFlags, (CUdevice device, unsigned flags), (device, flags)) {
  REQUIRE_FLAGS(CU_CTX_FLAGS_MASK);
  TRY(goCheckDevice, device);
  withContexts([=](Contexts &all) { primaryIn(all, device).flags = flags; });
  return cudaSuccess;
}

DRIVER_CALL(cuDevicePrimaryCtxGetState, (CUdevice device, unsigned *flags, int *active), (device, flags, active)) {
  REQUIRE_OUTPUT(flags);
  REQUIRE_OUTPUT(active);
  TRY(goCheckDevice, device);
  const Context context = withContexts([=](Contexts &all) { return primaryIn(all, device); });
  *flags = context.flags;
  *active = isActive(primaryOf(device), context) ? 1 : 0;
  return cudaSuccess;
}

DRIVER_CALL(cuCtxCreate, (CUcontext * context, unsigned flags, CUdevice device), (context, flags, device)) {
  REQUIRE_OUTPUT(context);
  REQUIRE_FLAGS(CU_CTX_FLAGS_MASK);
  TRY(goCheckDevice, device);
  *handleAt(context) = withContexts([=](Contexts &all) {
    all.known[all.nextCreated] = {device, flags, 1};
    return all.nextCreated++;
  });
  return pushOverCurrent(Handle(*context));
}

DRIVER_CALL(cuCtxDestroy, (CUcontext context), (context)) {
  const Handle handle = Handle(context);
  Context found;
  CHECK(find(handle, &found));
  REQUIRE_OR(kInvalidContext, !isPrimary(handle), "a primary context is released, and not destroyed");
  withContexts([=](Contexts &all) { all.known[handle].owners = 0; });
  CHECK(cleanUpAfter(handle, found.device));
  return !self().contexts.empty() && self().contexts.back() == handle ? pop() : cudaSuccess;
}

DRIVER_CALL(cuCtxGetCurrent, (CUcontext * context), (context)) {
  REQUIRE_OUTPUT(context);
  return findCurrent(handleAt(context));
}

DRIVER_CALL(cuCtxSetCurrent, (CUcontext context), (context)) {
  Context unwanted;
  if (context != nullptr) CHECK(find(Handle(context), &unwanted));
  CHECK(pop());
  return context != nullptr ? push(Handle(context)) : cudaSuccess;
}

DRIVER_CALL(cuCtxPushCurrent, (CUcontext context), (context)) { return pushOverCurrent(Handle(context)); }

DRIVER_CALL(cuCtxPopCurrent, (CUcontext * context), (context)) {
  Handle current = 0;
  CHECK(findCurrent(&current));
  REQUIRE_OR(kInvalidContext, current != 0, "this thread has no current context");
  OUTPUT(context);
  if (context != nullptr) *handleAt(context) = current;
  return pop();
}

DRIVER_CALL(cuCtxGetApiVersion, (CUcontext context, unsigned *version), (context, version)) {
  REQUIRE_OUTPUT(version);
  Context unwanted;
  CHECK(context != nullptr ? find(Handle(context), &unwanted) : enterContext());
  *version = 3020;  // Contexts have not changed since CUDA 3.2.
  return cudaSuccess;
}

CONTEXT_CALL(cuCtxGetFlags, (unsigned *flags), (flags)) {
  REQUIRE_OUTPUT(flags);
  *flags = withContexts([](Contexts &all) { return all.known[self().contexts.back()].flags; });
  return cudaSuccess;
}

CONTEXT_CALL(cuCtxGetDevice, (CUdevice * device), (device)) { return cudaGetDevice(device); }
CONTEXT_CALL(cuCtxSynchronize, (), ()) { return cudaDeviceSynchronize(); }
CONTEXT_CALL(cuCtxGetLimit, (size_t * value, CUlimit limit), (value, limit)) { return cudaDeviceGetLimit(value, cudaLimit(limit)); }
CONTEXT_CALL(cuCtxSetLimit, (CUlimit limit, size_t value), (limit, value)) { return cudaDeviceSetLimit(cudaLimit(limit), value); }
CONTEXT_CALL(cuCtxSetCacheConfig, (CUfunc_cache preference), (preference)) { return cudaDeviceSetCacheConfig(cudaFuncCache(preference)); }
CONTEXT_CALL(cuCtxSetSharedMemConfig, (CUsharedconfig banks), (banks)) { return cudaDeviceSetSharedMemConfig(cudaSharedMemConfig(banks)); }
CONTEXT_CALL(cuCtxResetPersistingL2Cache, (), ()) { return cudaCtxResetPersistingL2Cache(); }
CONTEXT_CALL(cuCtxGetStreamPriorityRange, (int *least, int *greatest), (least, greatest)) { return cudaDeviceGetStreamPriorityRange(least, greatest); }

CONTEXT_CALL(cuCtxGetCacheConfig, (CUfunc_cache * preference), (preference)) {
  REQUIRE_OUTPUT(preference);
  cudaFuncCache own = cudaFuncCachePreferNone;
  const cudaError_t error = cudaDeviceGetCacheConfig(&own);
  *preference = CUfunc_cache(own);
  return error;
}

// A device of this generation has one size of bank.
CONTEXT_CALL(cuCtxGetSharedMemConfig, (CUsharedconfig * banks), (banks)) {
  REQUIRE_OUTPUT(banks);
  *banks = CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE;
  return cudaSuccess;
}

CONTEXT_CALL(cuCtxEnablePeerAccess, (CUcontext peer, unsigned flags), (peer, flags)) {
  int device = 0;
  CHECK(deviceOf(peer, &device));
  return cudaDeviceEnablePeerAccess(device, flags);
}

CONTEXT_CALL(cuCtxDisablePeerAccess, (CUcontext peer), (peer)) {
  int device = 0;
  CHECK(deviceOf(peer, &device));
  return cudaDeviceDisablePeerAccess(device);
}

SECOND_VERSION(cuDevicePrimaryCtxRelease);
SECOND_VERSION(cuDevicePrimaryCtxReset);
SECOND_VERSION(cuDevicePrimaryCtxSetFlags);
SECOND_VERSION(cuCtxCreate);
SECOND_VERSION(cuCtxDestroy);
SECOND_VERSION(cuCtxPushCurrent);
SECOND_VERSION(cuCtxPopCurrent);
