// Small rules that CUDA's header states.
#include <string.h>

#include "pending.h"

static char *managed(size_t size) {
  char *memory = nullptr;
  OK(cudaMallocManaged(&memory, size));
  return memory;
}

WORKS(errors_have_cudas_own_texts) {
  CHECK(strcmp(cudaGetErrorString(cudaErrorIllegalAddress), "an illegal memory access was encountered") == 0);
  CHECK(strcmp(cudaGetErrorString(cudaErrorLaunchFailure), "unspecified launch failure") == 0);
}

BUG(managed_memory_of_no_bytes, "the size is 0") {
  char *memory = nullptr;
  OK(cudaMallocManaged(&memory, fixed ? 1 : 0));  // <-
}

BUG(attached_to_the_legacy_stream_alone, "legacy stream alone") {
  OK(cudaStreamAttachMemAsync(fixed ? cudaStreamPerThread : nullptr, managed(8), 0, cudaMemAttachSingle));  // <-
}

BUG(part_of_an_allocation_attached, "only a whole allocation") {
  OK(cudaStreamAttachMemAsync(newStream(), managed(8192), fixed ? 8192 : 4096, cudaMemAttachSingle));  // <-
}

WORKS(managed_memory_can_be_oversubscribed) {
  constexpr size_t kMoreThanADevice = size_t{81} << 30;
  managed(kMoreThanADevice)[kMoreThanADevice - 1] = 1;
  onDevice();
}

WORKS(only_memory_in_reach_has_a_device_pointer) {
  OK(cudaSetDevice(1));
  const int *remote = onDevice();
  OK(cudaSetDevice(0));
  cudaPointerAttributes attributes = {};
  OK(cudaPointerGetAttributes(&attributes, remote));
  CHECK(attributes.device == 1 && attributes.devicePointer == nullptr);
  OK(cudaDeviceEnablePeerAccess(1, 0));
  OK(cudaPointerGetAttributes(&attributes, remote));
  CHECK(attributes.devicePointer == remote);
}

static void callInHostFunction(cudaHostFn_t function) {
  if (fixed) return function(nullptr);
  OK(cudaLaunchHostFunc(newStream(), function, nullptr));
}

BUG(host_function_asks_for_its_device, "cudaGetDevice: .*may not call the runtime") {
  callInHostFunction([](void * /*unused*/) {
    int device = 0;
    OK(cudaGetDevice(&device));  // <-
  });
}

BUG(host_function_asks_about_a_pointer, "cudaPointerGetAttributes: .*may not call the runtime") {
  callInHostFunction([](void *pointer) {
    cudaPointerAttributes attributes = {};
    OK(cudaPointerGetAttributes(&attributes, pointer));  // <-
  });
}
