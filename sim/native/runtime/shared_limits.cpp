// The limits that cudaFuncSetAttribute puts on the dynamic shared memory of kernels.
#include <unwind.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "cuda_call.h"

namespace streamsim {
namespace {

// The stub is among the nearest frames: launchedKernel, the runtime's own and streamsim::submit come before it.
constexpr int kFramesToStub = 7;

struct Limits {
  std::mutex lock;
  std::map<const void *, std::map<int, size_t>> byKernel;  // and then by device
  size_t largest = kMaxShared;
};

std::atomic<bool> anySet;

// It is never destroyed, since a kernel may be launched while the process exits.
Limits &limits() {
  static Limits *const all = new Limits;
  return *all;
}

// A kernel that the unwinder could not find on the stack is filed under null, and its limit serves all.
const void *keyOf(const void *kernel) {
  if (!kernel) return nullptr;
  void *inside = const_cast<char *>(static_cast<const char *>(kernel)) + 1;
  return _Unwind_FindEnclosingFunction(inside) == kernel ? kernel : nullptr;
}

struct StubSearch {
  int framesLeft;
  const void *found;
};

_Unwind_Reason_Code visitFrame(_Unwind_Context *frame, void *state) {
  StubSearch &search = *static_cast<StubSearch *>(state);
  const void *function = reinterpret_cast<const void *>(_Unwind_GetRegionStart(frame));
  if (limits().byKernel.count(function) != 0) search.found = function;
  search.framesLeft--;
  return search.found || search.framesLeft == 0 ? _URC_END_OF_STACK : _URC_NO_REASON;
}

}  // namespace

bool hasSharedLimits() { return anySet; }

void setSharedLimit(const void *kernel, int device, size_t bytes) {
  const Unwatched unwatched;
  const std::lock_guard<std::mutex> hold(limits().lock);
  const void *key = keyOf(kernel);
  limits().largest = std::max(limits().largest, bytes);
  limits().byKernel[key][device] = key ? bytes : limits().largest;
  anySet = true;
}

size_t sharedLimit(const void *kernel, int device) {
  const Unwatched unwatched;
  const std::lock_guard<std::mutex> hold(limits().lock);
  if (runtime.old_token) return limits().largest;
  for (const void *key : {kernel, static_cast<const void *>(nullptr)}) {
    const auto found = limits().byKernel.find(key);
    if (found != limits().byKernel.end() && found->second.count(device) != 0) return found->second.at(device);
  }
  return kMaxShared;
}

void resetSharedLimits(int device) {
  const Unwatched unwatched;
  const std::lock_guard<std::mutex> hold(limits().lock);
  for (auto &[kernel, byDevice] : limits().byKernel) byDevice.erase(device);
}

const void *launchedKernel() {
  const Unwatched unwatched;
  const std::lock_guard<std::mutex> hold(limits().lock);
  StubSearch search = {kFramesToStub, nullptr};
  _Unwind_Backtrace(visitFrame, &search);
  return search.found;
}

}  // namespace streamsim
