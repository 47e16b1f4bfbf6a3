// CUDA's calls about memory pools, and about the memory of graphs.
#include <iterator>

#include "cuda_call.h"

using namespace streamsim;

namespace {

bool isSwitch(cudaMemPoolAttr attribute) { return attribute < cudaMemPoolAttrReleaseThreshold; }

// The driver knows the figures of graphs by the attributes of a pool's.
int asPoolAttribute(cudaGraphMemAttributeType attribute) {
  constexpr cudaMemPoolAttr kSame[] = {cudaMemPoolAttrUsedMemCurrent, cudaMemPoolAttrUsedMemHigh, cudaMemPoolAttrReservedMemCurrent,
                                       cudaMemPoolAttrReservedMemHigh};
  return size_t(attribute) < std::size(kSame) ? kSame[attribute] : 0;
}

}  // namespace

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *properties) {
  REQUIRE_OUTPUT(pool);
  REQUIRE_POINTER(properties);
  REQUIRE(properties->allocType == cudaMemAllocationTypePinned, "the type of allocation must be cudaMemAllocationTypePinned");
  REQUIRE_OR(cudaErrorNotSupported, properties->location.type == cudaMemLocationTypeDevice, "only pools on a device are simulated");
  return CALL(goPoolCreate, handleAt(pool), properties->location.id, properties->maxSize);
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) { return CALL(goPoolDestroy, uintptr_t(pool)); }

// A default pool's handle is one more than its device's index.
cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device) {
  REQUIRE_OUTPUT(pool);
  TRY(goCheckDevice, device);
  *handleAt(pool) = device + 1;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device) {
  REQUIRE_OUTPUT(pool);
  return CALL(goPoolCurrent, handleAt(pool), device);
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) { return CALL(goPoolSetCurrent, device, uintptr_t(pool)); }

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void *value) {
  REQUIRE_POINTER(value);
  const uint64_t number = isSwitch(attribute) ? *static_cast<int *>(value) : *static_cast<uint64_t *>(value);
  return CALL(goPoolSet, uintptr_t(pool), int(attribute), number);
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void *value) {
  REQUIRE_POINTER(value);
  if (isSwitch(attribute)) {
    OUTPUT(static_cast<int *>(value));
    return CALL(goPoolGet, static_cast<int *>(value), uintptr_t(pool), int(attribute));
  }
  OUTPUT(static_cast<uint64_t *>(value));
  return CALL(goPoolGet, static_cast<uint64_t *>(value), uintptr_t(pool), int(attribute));
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc *list, size_t count) {
  REQUIRE(list || count == 0, "the list is null");
  for (const cudaMemAccessDesc *access = list; access != list + count; access++) {
    REQUIRE(access->location.type == cudaMemLocationTypeDevice, "the location is not a device");
    TRY(goPoolSetAccess, uintptr_t(pool), access->location.id, unsigned(access->flags));
  }
  return cudaSuccess;
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags *flags, cudaMemPool_t pool, cudaMemLocation *location) {
  REQUIRE_OUTPUT(flags);
  REQUIRE(location && location->type == cudaMemLocationTypeDevice, "the location is not a device");
  return CALL(goPoolAccess, flags, uintptr_t(pool), location->id);
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t keep) { return CALL(goPoolTrim, uintptr_t(pool), keep); }

cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void *value) {
  REQUIRE_POINTER(value);
  OUTPUT(static_cast<uint64_t *>(value));
  return CALL(goGraphMemoryGet, static_cast<uint64_t *>(value), device, asPoolAttribute(attribute));
}

cudaError_t cudaDeviceSetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void *value) {
  REQUIRE_POINTER(value);
  return CALL(goGraphMemorySet, device, asPoolAttribute(attribute), *static_cast<uint64_t *>(value));
}

cudaError_t cudaDeviceGraphMemTrim(int device) { return CALL(goGraphMemoryTrim, device); }
