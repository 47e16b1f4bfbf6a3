// What the definitions of the driver API's calls share. Each converts its arguments, and forwards them to the runtime's call.
#pragma once

#include "cuda.h"
#include "cuda_call.h"
#include "on_behalf.h"

namespace streamsim {

// Refuses a call of a thread that has no current context.
cudaError_t enterContext();
// Returns the context that a call has entered.
CUcontext enteredContext();
// Finds the device of a context that has not ended.
cudaError_t deviceOf(CUcontext context, int *device);
// Refuses a function that no loaded module has. Any other can be launched as a stub on the host would be.
cudaError_t checkFunction(CUfunction function);

inline void *pointerAt(CUdeviceptr address) { return reinterpret_cast<void *>(address); }
inline void **pointerIn(CUdeviceptr *address) { return reinterpret_cast<void **>(address); }

}  // namespace streamsim

#define CHECK(...) \
  if (const cudaError_t failure = (__VA_ARGS__)) return failure

// Begins a call, whose body returns one of the runtime's errors. The errors of the two have the same numbers.
#define DRIVER_CALL(name, parameters, arguments)   \
  static cudaError_t name##Body parameters;        \
  CUresult name parameters {                       \
    const OnBehalf behalf(#name, CALLER_PC, true); \
    return CUresult(name##Body arguments);         \
  }                                                \
  static cudaError_t name##Body parameters

#define DEFINE_IN_CONTEXT(symbol, name, perThread, parameters, arguments) \
  STREAMSIM_EXPORT CUresult symbol parameters {                           \
    const OnBehalf behalf(#name, CALLER_PC, true, perThread);             \
    const cudaError_t error = enterContext();                             \
    return CUresult(error != cudaSuccess ? error : name##Body arguments); \
  }

// Begins a call that needs a current context. It is defined twice, for each thing that stream 0 can mean.
#define CONTEXT_CALL(name, parameters, arguments)                         \
  static cudaError_t name##Body parameters;                               \
  DEFINE_IN_CONTEXT(name, name, false, parameters, arguments)             \
  DEFINE_IN_CONTEXT(name##_per_thread, name, true, parameters, arguments) \
  static cudaError_t name##Body parameters

// NVIDIA's header renames some calls, and a binding that loads the library by itself asks for those names.
#define SECOND_VERSION(name) STREAMSIM_EXPORT decltype(name) name##_v2 __attribute__((alias(#name)))
