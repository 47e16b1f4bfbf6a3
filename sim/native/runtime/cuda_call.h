// What the definitions of CUDA's calls share.
#pragma once

#include "cuda_runtime_api.h"
#include "repeats.h"
#include "streamsim/kernel_abi.h"
#include "thread.h"

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define PER_THREAD true
#else
#define PER_THREAD false
#endif

#define CALL(...) cudaError_t(call(enter(false, __func__, CALLER_PC, PER_THREAD), __VA_ARGS__))
#define QUERY(function, handle)                                                          \
  queryAgain(handle, CALLER_PC, cudaErrorNotReady, [=, name = __func__, pc = CALLER_PC] { \
    return cudaError_t(call(enter(false, name, pc, PER_THREAD), function, uintptr_t(handle))); \
  })
#define REQUIRE_OR(error, condition, problem) \
  if (!(condition)) return CALL(goReject, int(error), const_cast<char *>(problem))
#define REQUIRE(condition, problem) REQUIRE_OR(cudaErrorInvalidValue, condition, problem)
#define REQUIRE_POINTER(name) REQUIRE(name, "the argument " #name " is null")
#define OUTPUT(name) recordOutput(name, CALLER_PC)
#define REQUIRE_OUTPUT(name) \
  REQUIRE_POINTER(name);     \
  OUTPUT(name)
#define REQUIRE_FLAGS(known) REQUIRE(!(flags & ~(known)), "unknown flags")
#define TRY(...) \
  if (cudaError_t error = CALL(__VA_ARGS__)) return error
// Managed memory can be prefetched and advised on, and so can the host's own if kernels may touch it.
#define REQUIRE_MIGRATABLE(pointer, size)                                                             \
  ss_block block;                                                                                     \
  TRY(goFindBlock, uintptr_t(pointer), &block);                                                       \
  const bool isSystemMemory = block.kind == SS_PAGEABLE && runtime.system_memory;                     \
  REQUIRE(isSystemMemory || (block.kind == SS_MANAGED && (size) <= block.base + block.size - uintptr_t(pointer)), \
          "the range is not managed memory")

namespace streamsim {

constexpr unsigned kMaxBlock[3] = {1024, 1024, 64}, kMaxGrid[3] = {0x7fffffff, 65535, 65535};
constexpr size_t kMaxBlockThreads = 1024, kMaxShared = 48 << 10, kMaxArguments = 32764;

// How much dynamic shared memory a kernel may have. Each device keeps its own limit for each kernel.
void setSharedLimit(const void *kernel, int device, size_t bytes);
size_t sharedLimit(const void *kernel, int device);
void resetSharedLimits(int device);

// Reports whether any kernel's limit has been set.
bool hasSharedLimits();

// Returns the kernel that a stub on the host stands for, or null.
const streamsimKernel *kernelOf(const void *stub);
const void *stubOf(const streamsimKernel *kernel);

}  // namespace streamsim
