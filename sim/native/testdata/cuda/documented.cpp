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
