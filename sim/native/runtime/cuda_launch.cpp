// Joins the configuration of a launch to the kernel's stub, as streamsim/launch.h describes.
#include <string.h>

#include <exception>
#include <mutex>
#include <unordered_map>

#include "cuda_call.h"
#include "streamsim/launch.h"

using namespace streamsim;

namespace {

// The innermost launch that waits for its stub. There are several if an argument launches a kernel too.
__thread streamsimConfig *waiting __attribute__((tls_model("initial-exec")));
// The launch of the stub that is about to call cudaLaunchKernel.
__thread const streamsimConfig *taken __attribute__((tls_model("initial-exec")));

const streamsimConfig kUnconfigured = {};

struct Kernels {
  std::mutex lock;
  std::unordered_map<const void *, const streamsimKernel *> byStub;
};

// It is never destroyed, since a kernel may be launched while the process exits.
Kernels &kernels() {
  static Kernels *const all = new Kernels;
  return *all;
}

bool fits(dim3 d, const unsigned (&limit)[3]) {
  return d.x && d.y && d.z && d.x <= limit[0] && d.y <= limit[1] && d.z <= limit[2];
}

cudaError_t reject(Thread &thread, cudaError_t error, const char *problem) {
  return cudaError_t(call(thread, goReject, int(error), const_cast<char *>(problem)));
}

cudaError_t rejectHostFunction(const streamsimConfig &c, const char *problem) {
  return reject(enter(false, "a launch", c.pc, c.perThread), cudaErrorInvalidDeviceFunction, problem);
}

// In version 1 a launch was compiled into the program, and each of its stores was a step. Its tokens count them.
constexpr size_t kStoresOfConfig = 8, kFirstStoreOfArguments = 16;

void takeStepsOfVersion1(const streamsimConfig *config, size_t first, size_t count) {
  if (!runtime.old_token) return;
  for (size_t i = first; i < first + count; i++) record(config, 1, SS_WRITE, uintptr_t(&takeStepsOfVersion1) + 8 * i);
}

unsigned mostThreadsOf(const streamsimKernel *kernel) {
  const bool isBounded = kernel && kernel->bound != 0 && kernel->bound < kMaxBlockThreads && !runtime.old_token;
  return isBounded ? kernel->bound : kMaxBlockThreads;
}

size_t limitOfLaunch(Thread &thread, const void *stub, size_t shared) {
  if (shared == 0 || !hasSharedLimits()) return kMaxShared;
  int device = 0;
  call(thread, goGetDevice, &device);
  return sharedLimit(stub, device);
}

cudaError_t launch(const streamsimConfig &c, const void *stub, const streamsimKernel *kernel, void **values) {
  if (!kernel) return rejectHostFunction(c, "it is not a __global__ function of a .cu file");
  Thread &thread = enter(false, kernel->name, c.pc, c.perThread);
  if (!fits(c.grid, kMaxGrid)) return reject(thread, cudaErrorInvalidConfiguration, "the grid is empty or too large");
  if (!fits(c.block, kMaxBlock) || c.block.x * c.block.y * c.block.z > kMaxBlockThreads) {
    return reject(thread, cudaErrorInvalidConfiguration, "a block must have 1 to 1024 threads, at most 64 deep");
  }
  if (c.block.x * c.block.y * c.block.z > mostThreadsOf(kernel)) {
    return reject(thread, cudaErrorInvalidValue, "the block has more threads than the kernel's __launch_bounds__ allow");
  }
  if (c.shared > limitOfLaunch(thread, stub, c.shared)) {
    return reject(thread, cudaErrorInvalidValue,
                  "a block may have 48 KiB of shared memory, or what cudaFuncSetAttribute set for this kernel on this device");
  }
  const size_t size = kernel->argumentBytes;
  if (size > kMaxArguments) return reject(thread, cudaErrorInvalidValue, "the arguments exceed 32764 bytes");
  if (!values && kernel->parameterCount) return reject(thread, cudaErrorInvalidValue, "the list of arguments is null");

  char arguments[kMaxArguments];
  memset(arguments, 0, size);
  for (uint32_t i = 0; i < kernel->parameterCount; i++) memcpy(arguments + kernel->parameters[i].offset, values[i], kernel->parameters[i].size);
  ss_kernel shape = {uintptr_t(kernel), {c.grid.x, c.grid.y, c.grid.z}, {c.block.x, c.block.y, c.block.z}, c.shared, 0, 0, size};
  return cudaError_t(call(thread, goLaunch, uintptr_t(c.stream), shape, Bytes{arguments, size}));
}

cudaError_t launchKernel(const void *stub, dim3 grid, dim3 block, void **values, size_t shared, cudaStream_t stream, bool perThread,
                         uintptr_t pc) {
  const streamsimConfig *config = taken;
  taken = nullptr;
  if (config == &kUnconfigured) return reject(enter(false, "a call of a kernel", pc, false), cudaErrorMissingConfiguration, "it has no <<< >>>");
  const streamsimKernel *kernel = kernelOf(stub);
  if (config) {
    takeStepsOfVersion1(config, kFirstStoreOfArguments, kernel ? kernel->parameterCount + 1 : 0);
    const cudaError_t result = launch(*config, stub, kernel, values);
    takeStepsOfVersion1(config, kFirstStoreOfArguments - 1, 1);
    return result;
  }
  for (uint32_t i = 0; kernel && values && i < kernel->parameterCount; i++) record(values[i], kernel->parameters[i].size, SS_READ, placeOfAccess(pc));
  return launch({perThread, grid, block, shared, stream, nullptr, pc, 0}, stub, kernel, values);
}

}  // namespace

const streamsimKernel *streamsim::kernelOf(const void *stub) {
  Unwatched unwatched;
  std::lock_guard<std::mutex> hold(kernels().lock);
  auto found = kernels().byStub.find(stub);
  return found != kernels().byStub.end() ? found->second : nullptr;
}

const void *streamsim::stubOf(const streamsimKernel *kernel) {
  Unwatched unwatched;
  std::lock_guard<std::mutex> hold(kernels().lock);
  for (const auto &[stub, known] : kernels().byStub) {
    if (known == kernel) return stub;
  }
  return nullptr;
}

// The access hooks of each module call this when it is loaded, with pairs of a stub and its kernel.
STREAMSIM_EXPORT void streamsimAddKernels(const void *const *begin, const void *const *end) {
  Unwatched unwatched;
  std::lock_guard<std::mutex> hold(kernels().lock);
  for (; begin != end; begin += 2) kernels().byStub[begin[0]] = static_cast<const streamsimKernel *>(begin[1]);
}

int streamsimMostThreads(const void *kernel) { return int(mostThreadsOf(kernelOf(kernel))); }

void streamsimBeginLaunch(streamsimConfig *config, dim3 grid, dim3 block, size_t shared, cudaStream_t stream, bool perThread, int stated) {
  *config = {perThread, grid, block, shared, stream, waiting, placeOfCall(self(), CALLER_PC), std::uncaught_exceptions()};
  waiting = config;
  takeStepsOfVersion1(config, 0, kStoresOfConfig + stated);
}

// A stub passes what this gives it on to cudaLaunchKernel, which has the configuration already.
STREAMSIM_EXPORT unsigned __cudaPopCallConfiguration(dim3 *, dim3 *, size_t *, void *) {
  taken = waiting ? waiting : &kUnconfigured;
  if (waiting) waiting = waiting->outer;
  return 0;
}

void streamsimEndLaunch(streamsimConfig *config) {
  if (waiting != config) return;
  waiting = config->outer;
  if (std::uncaught_exceptions() > config->exceptions) return;  // an argument has thrown
  rejectHostFunction(*config, "it is not a __global__ function of a .cu file, and has run on the host");
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **values, size_t shared, cudaStream_t stream) {
  return launchKernel(kernel, grid, block, values, shared, stream, false, CALLER_PC);
}

STREAMSIM_EXPORT cudaError_t cudaLaunchKernel_per_thread(const void *kernel, dim3 grid, dim3 block, void **values, size_t shared,
                                                         cudaStream_t stream) {
  return launchKernel(kernel, grid, block, values, shared, stream, true, CALLER_PC);
}
