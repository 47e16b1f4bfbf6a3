// CUDA's launches with attributes, and the attributes of streams and kernel nodes.
#include "cuda_call.h"
#include "on_behalf.h"

using namespace streamsim;

namespace {

// Most attributes only tune a GPU. Those that would change what is ordered are refused.
cudaError_t check(cudaLaunchAttributeID id, const cudaLaunchAttributeValue &value) {
  switch (id) {
    case cudaLaunchAttributeCooperative:
      REQUIRE_OR(cudaErrorNotSupported, value.cooperative == 0, "a cooperative launch is not simulated");
      return cudaSuccess;
    case cudaLaunchAttributeClusterDimension:
      REQUIRE_OR(cudaErrorNotSupported, value.clusterDim.x * value.clusterDim.y * value.clusterDim.z <= 1, "clusters of blocks are not simulated");
      return cudaSuccess;
    case cudaLaunchAttributeProgrammaticStreamSerialization:
      REQUIRE_OR(cudaErrorNotSupported, value.programmaticStreamSerializationAllowed == 0,
                 "a programmatic launch, which may overlap the kernel before it, is not simulated");
      return cudaSuccess;
    case cudaLaunchAttributeProgrammaticEvent:
    case cudaLaunchAttributeLaunchCompletionEvent:
      return CALL(goReject, int(cudaErrorNotSupported), "an event that is recorded before its kernel ends is not simulated");
    case cudaLaunchAttributeIgnore:
    case cudaLaunchAttributeAccessPolicyWindow:
    case cudaLaunchAttributeSynchronizationPolicy:
    case cudaLaunchAttributeClusterSchedulingPolicyPreference:
    case cudaLaunchAttributePriority:
    case cudaLaunchAttributeMemSyncDomainMap:
    case cudaLaunchAttributeMemSyncDomain:
    case cudaLaunchAttributePreferredSharedMemoryCarveout: return cudaSuccess;
  }
  return CALL(goReject, int(cudaErrorInvalidValue), "unknown attribute");
}

cudaError_t launchWith(const cudaLaunchConfig_t *config, const void *kernel, void **arguments, bool perThread) {
  REQUIRE(config && (config->attrs || config->numAttrs == 0), "the configuration or its list of attributes is null");
  for (const cudaLaunchAttribute *a = config->attrs; a != config->attrs + config->numAttrs; a++) {
    if (const cudaError_t error = check(a->id, a->val)) return error;
  }
  cudaStream_t stream = !config->stream && perThread ? cudaStreamPerThread : config->stream;
  return cudaLaunchKernel(kernel, config->gridDim, config->blockDim, arguments, config->dynamicSmemBytes, stream);
}

}  // namespace

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel, void **arguments) {
  const OnBehalf behalf(nullptr, CALLER_PC);
  return launchWith(config, kernel, arguments, false);
}

STREAMSIM_EXPORT cudaError_t cudaLaunchKernelExC_per_thread(const cudaLaunchConfig_t *config, const void *kernel, void **arguments) {
  const OnBehalf behalf(nullptr, CALLER_PC);
  return launchWith(config, kernel, arguments, true);
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute, const cudaStreamAttrValue *value) {
  ON_BEHALF;
  REQUIRE_POINTER(value);
  unsigned flags = 0;
  const cudaError_t error = cudaStreamGetFlags(stream, &flags);
  return error != cudaSuccess ? error : check(attribute, *value);
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID attribute, const cudaKernelNodeAttrValue *value) {
  ON_BEHALF;
  REQUIRE_POINTER(value);
  cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
  if (const cudaError_t error = cudaGraphNodeGetType(node, &type)) return error;
  REQUIRE(type == cudaGraphNodeTypeKernel, "the node is of another type");
  return check(attribute, *value);
}
