// Joins the configuration of a launch to the kernel's stub, as streamsim/launch.h describes.
#include <exception>
#include <string_view>

#include "cuda_call.h"
#include "streamsim/kernel_abi.h"

using namespace streamsim;

namespace {

// The innermost launch that waits for its stub. There are several if an argument launches a kernel too.
__thread streamsimConfig *waiting __attribute__((tls_model("initial-exec")));

bool fits(dim3 d, const unsigned (&limit)[3]) {
  return d.x && d.y && d.z && d.x <= limit[0] && d.y <= limit[1] && d.z <= limit[2];
}

// Reports whether a launch spells out its kernel, perhaps with a namespace or a template's arguments.
bool names(std::string_view spelling, std::string_view kernel) {
  spelling = spelling.substr(0, spelling.find('<'));
  return spelling.substr(spelling.rfind(':') + 1) == kernel;
}

cudaError_t reject(Thread &thread, cudaError_t error, const char *problem) {
  return cudaError_t(call(thread, goReject, int(error), const_cast<char *>(problem)));
}

size_t launchedKernelsLimit(Thread &thread, const streamsimConfig &config) {
  if (config.shared == 0 || !hasSharedLimits()) return kMaxShared;
  int device = 0;
  call(thread, goGetDevice, &device);
  return sharedLimit(launchedKernel(), device);
}

cudaError_t launch(const streamsimConfig &c, void (*run)(void *), const void *closure, size_t size) {
  Thread &thread = enter(false, c.name, c.pc, c.perThread);
  if (!fits(c.grid, kMaxGrid)) return reject(thread, cudaErrorInvalidConfiguration, "the grid is empty or too large");
  if (!fits(c.block, kMaxBlock) || c.block.x * c.block.y * c.block.z > kMaxBlockThreads) {
    return reject(thread, cudaErrorInvalidConfiguration, "a block must have 1 to 1024 threads, at most 64 deep");
  }
  if (c.shared > launchedKernelsLimit(thread, c)) {
    return reject(thread, cudaErrorInvalidValue,
                  "a block may have 48 KiB of shared memory, or what cudaFuncSetAttribute set for this kernel on this device");
  }
  if (size > kMaxArguments + sizeof run) return reject(thread, cudaErrorInvalidValue, "the arguments exceed 32764 bytes");
  ss_kernel kernel = {uintptr_t(run), {c.grid.x, c.grid.y, c.grid.z}, {c.block.x, c.block.y, c.block.z}, size};
  return cudaError_t(call(thread, goLaunch, uintptr_t(c.stream), kernel, Bytes{closure, size}));
}

}  // namespace

void streamsimBeginLaunch(streamsimConfig *config) {
  config->pc = CALLER_PC;
  config->exceptions = std::uncaught_exceptions();
  // A kernel that tries this is abandoned, and would leave its launch waiting.
  if (watched && watched->role == Thread::kKernel) enter(false, config->name, config->pc, config->perThread);
  config->pc = placeOfCall(self(), config->pc);
  config->outer = waiting;
  waiting = config;
}

void streamsimSubmit(const char *kernel, void (*run)(void *), const void *closure, size_t size) {
  streamsimConfig *config = waiting;
  if (!config) {
    reject(enter(false, "a call of a kernel", CALLER_PC, false), cudaErrorMissingConfiguration, "it has no <<< >>>");
    return;
  }
  waiting = config->outer;
  if (!names(config->name, kernel)) config->name = kernel;
  config->result = launch(*config, run, closure, size);
}

cudaError_t streamsimEndLaunch(streamsimConfig *config) {
  if (waiting != config) return config->result;
  waiting = config->outer;
  if (std::uncaught_exceptions() > config->exceptions) return cudaSuccess;  // an argument has thrown
  return reject(enter(false, config->name, config->pc, config->perThread), cudaErrorInvalidDeviceFunction,
                "it is not a __global__ function of a .cu file, and has run on the host");
}
