// What the definitions of CUDA's calls share.
#pragma once

#include "cuda_runtime_api.h"
#include "thread.h"

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define PER_THREAD true
#else
#define PER_THREAD false
#endif

#define CALL(...) cudaError_t(call(enter(false, __func__, CALLER_PC, PER_THREAD), __VA_ARGS__))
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

namespace streamsim {

constexpr unsigned kMaxBlock[3] = {1024, 1024, 64}, kMaxGrid[3] = {0x7fffffff, 65535, 65535};
constexpr size_t kMaxBlockThreads = 1024, kMaxShared = 48 << 10, kMaxArguments = 32764;

// The most that any kernel has asked for. A launch does not say which function it runs.
inline std::atomic<size_t> sharedLimit{kMaxShared};

}  // namespace streamsim
