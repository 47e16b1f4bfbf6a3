// The driver API's virtual memory.
#include <unistd.h>

#include "driver_call.h"

using namespace streamsim;

namespace {

constexpr size_t kGranularity = 2 << 20;  // as driver.granularity

}  // namespace

#define REQUIRE_DEVICE(location) \
  REQUIRE_OR(cudaErrorNotSupported, (location).type == CU_MEM_LOCATION_TYPE_DEVICE, "only a device is simulated as a location")

DRIVER_CALL(cuMemGetAllocationGranularity, (size_t * granularity, const CUmemAllocationProp *properties, CUmemAllocationGranularity_flags option),
            (granularity, properties, option)) {
  REQUIRE_OUTPUT(granularity);
  REQUIRE(properties && unsigned(option) <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED, "the properties are null, or the option is unknown");
  *granularity = kGranularity;
  return cudaSuccess;
}

// CUDA need not follow the hint, and a program must compare the address with it.
DRIVER_CALL(cuMemAddressReserve, (CUdeviceptr * address, size_t size, size_t alignment, CUdeviceptr hint, unsigned long long flags),
            (address, size, alignment, hint, flags)) {
  REQUIRE_OUTPUT(address);
  REQUIRE_FLAGS(0);
  REQUIRE(hint % sysconf(_SC_PAGESIZE) == 0, "the address is not that of a page");
  return CALL(goAddressReserve, address, size, alignment);
}

DRIVER_CALL(cuMemAddressFree, (CUdeviceptr address, size_t size), (address, size)) { return CALL(goAddressFree, address, size); }

DRIVER_CALL(cuMemCreate, (CUmemGenericAllocationHandle * handle, size_t size, const CUmemAllocationProp *properties, unsigned long long flags),
            (handle, size, properties, flags)) {
  REQUIRE_OUTPUT(handle);
  REQUIRE_FLAGS(0);
  REQUIRE(properties && properties->type == CU_MEM_ALLOCATION_TYPE_PINNED, "the type of allocation must be CU_MEM_ALLOCATION_TYPE_PINNED");
  REQUIRE_DEVICE(properties->location);
  return CALL(goPhysicalCreate, handle, size, properties->location.id);
}

DRIVER_CALL(cuMemGetAllocationPropertiesFromHandle, (CUmemAllocationProp * properties, CUmemGenericAllocationHandle handle), (properties, handle)) {
  REQUIRE_OUTPUT(properties);
  *properties = {};
  properties->type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties->location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  return CALL(goPhysicalDevice, &properties->location.id, handle);
}

DRIVER_CALL(cuMemRelease, (CUmemGenericAllocationHandle handle), (handle)) { return CALL(goPhysicalRelease, handle); }

DRIVER_CALL(cuMemMap, (CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle, unsigned long long flags),
            (address, size, offset, handle, flags)) {
  REQUIRE_FLAGS(0);
  REQUIRE_OR(cudaErrorNotSupported, offset == 0, "the offset must be 0");
  return CALL(goMap, address, size, handle);
}

DRIVER_CALL(cuMemUnmap, (CUdeviceptr address, size_t size), (address, size)) { return CALL(goUnmap, address, size); }

DRIVER_CALL(cuMemSetAccess, (CUdeviceptr address, size_t size, const CUmemAccessDesc *list, size_t count), (address, size, list, count)) {
  REQUIRE(list && count != 0, "the list is null or empty");
  for (const CUmemAccessDesc *access = list; access != list + count; access++) {
    REQUIRE_DEVICE(access->location);
    TRY(goMappingSetAccess, address, size, access->location.id, unsigned(access->flags));
  }
  return cudaSuccess;
}

DRIVER_CALL(cuMemGetAccess, (unsigned long long *flags, const CUmemLocation *location, CUdeviceptr address), (flags, location, address)) {
  REQUIRE_OUTPUT(flags);
  REQUIRE_POINTER(location);
  REQUIRE_DEVICE(*location);
  return CALL(goMappingAccess, flags, address, location->id);
}
