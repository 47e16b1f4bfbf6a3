// The limits that cudaFuncSetAttribute puts on the dynamic shared memory of kernels.
#include <algorithm>
#include <map>
#include <mutex>

#include "cuda_call.h"

namespace streamsim {
namespace {

struct Limits {
  std::mutex lock;
  std::map<int, std::map<const void *, size_t>> byDevice;  // and then by kernel
  size_t largest = kMaxShared;
};

// It is never destroyed, since a kernel may be launched while the process exits.
Limits &limits() {
  static Limits *const all = new Limits;
  return *all;
}

}  // namespace

void setSharedLimit(const void *kernel, int device, size_t bytes) {
  const Unwatched unwatched;
  const std::lock_guard<std::mutex> hold(limits().lock);
  limits().largest = std::max(limits().largest, bytes);
  limits().byDevice[device][kernel] = bytes;
}

size_t sharedLimit(const void *kernel, int device) {
  const Unwatched unwatched;
  const std::lock_guard<std::mutex> hold(limits().lock);
  if (runtime.old_token) return limits().largest;
  const std::map<const void *, size_t> &byKernel = limits().byDevice[device];
  const auto found = byKernel.find(kernel);
  return found != byKernel.end() ? found->second : kMaxShared;
}

void resetSharedLimits(int device) {
  const Unwatched unwatched;
  const std::lock_guard<std::mutex> hold(limits().lock);
  limits().byDevice.erase(device);
}

bool hasSharedLimits() {
  const Unwatched unwatched;
  const std::lock_guard<std::mutex> hold(limits().lock);
  return std::any_of(limits().byDevice.begin(), limits().byDevice.end(), [](const auto &entry) { return !entry.second.empty(); });
}

}  // namespace streamsim
