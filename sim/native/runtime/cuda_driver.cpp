// The calls of cuda.h. A primary context's handle is one more than its device's index.
#include <stdio.h>
#include <unistd.h>

#include "cuda.h"
#include "cuda_call.h"
#include "on_behalf.h"

using namespace streamsim;

namespace {

constexpr size_t kGranularity = 2 << 20;  // as driver.granularity

}  // namespace

// Begins a call, whose body returns one of the runtime's errors. The errors of the two have the same numbers.
#define DRIVER_CALL(name, parameters, arguments) \
  static cudaError_t name##Body parameters;      \
  CUresult name parameters {                     \
    ON_BEHALF;                                   \
    return CUresult(name##Body arguments);       \
  }                                              \
  static cudaError_t name##Body parameters

#define REQUIRE_DEVICE(location) \
  REQUIRE_OR(cudaErrorNotSupported, (location).type == CU_MEM_LOCATION_TYPE_DEVICE, "only a device is simulated as a location")

CUresult cuGetErrorName(CUresult error, const char **name) {
  if (!name) return CUDA_ERROR_INVALID_VALUE;
  *name = nullptr;
#define NAME(enumerator, value) \
  if (error == (enumerator)) *name = #enumerator;
  STREAMSIM_RESULTS(NAME)
  return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char **text) {
  const CUresult known = cuGetErrorName(error, text);
  if (known == CUDA_SUCCESS) *text = cudaGetErrorString(cudaError_t(error));
  return known;
}

DRIVER_CALL(cuInit, (unsigned flags), (flags)) {
  REQUIRE_FLAGS(0);
  return CALL(goCheckDevice, 0);
}

DRIVER_CALL(cuDriverGetVersion, (int *version), (version)) { return cudaDriverGetVersion(version); }
DRIVER_CALL(cuDeviceGetCount, (int *count), (count)) { return cudaGetDeviceCount(count); }
DRIVER_CALL(cuCtxGetDevice, (CUdevice * device), (device)) { return cudaGetDevice(device); }
DRIVER_CALL(cuCtxSynchronize, (), ()) { return cudaDeviceSynchronize(); }

DRIVER_CALL(cuDeviceGet, (CUdevice * device, int index), (device, index)) {
  REQUIRE_OUTPUT(device);
  TRY(goCheckDevice, index);
  *device = index;
  return cudaSuccess;
}

DRIVER_CALL(cuDeviceGetName, (char *name, int size, CUdevice device), (name, size, device)) {
  REQUIRE(name && size > 0, "the buffer is null or empty");
  cudaDeviceProp properties = {};
  const cudaError_t error = cudaGetDeviceProperties(&properties, device);
  snprintf(name, size, "%s", properties.name);
  return error;
}

DRIVER_CALL(cuDeviceTotalMem, (size_t * bytes, CUdevice device), (bytes, device)) {
  REQUIRE_OUTPUT(bytes);
  size_t available = 0;
  return CALL(goMemInfo, device, &available, bytes);
}

DRIVER_CALL(cuDeviceGetAttribute, (int *value, CUdevice_attribute attribute, CUdevice device), (value, attribute, device)) {
  const bool has = attribute == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED ||
                   attribute == CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS || attribute == CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR;
  const bool lacks = attribute == CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED || attribute == CU_DEVICE_ATTRIBUTE_CAN_FLUSH_REMOTE_WRITES ||
                     attribute == CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED;
  if (!has && !lacks) return cudaDeviceGetAttribute(value, cudaDeviceAttr(attribute), device);
  REQUIRE_OUTPUT(value);
  TRY(goCheckDevice, device);
  *value = has ? 1 : 0;
  return cudaSuccess;
}

DRIVER_CALL(cuDeviceCanAccessPeer, (int *can, CUdevice device, CUdevice peer), (can, device, peer)) {
  return cudaDeviceCanAccessPeer(can, device, peer);
}

DRIVER_CALL(cuDevicePrimaryCtxRetain, (CUcontext * context, CUdevice device), (context, device)) {
  REQUIRE_OUTPUT(context);
  TRY(goCheckDevice, device);
  *handleAt(context) = device + 1;
  return cudaSuccess;
}

// The runtime holds every primary context too, so none ends.
DRIVER_CALL(cuDevicePrimaryCtxRelease, (CUdevice device), (device)) { return CALL(goCheckDevice, device); }

DRIVER_CALL(cuCtxGetCurrent, (CUcontext * context), (context)) {
  REQUIRE_OUTPUT(context);
  int device = 0;
  TRY(goGetDevice, &device);
  *handleAt(context) = device + 1;
  return cudaSuccess;
}

// With no context, the runtime's next call takes that of device 0.
DRIVER_CALL(cuCtxSetCurrent, (CUcontext context), (context)) { return cudaSetDevice(context ? int(uintptr_t(context) - 1) : 0); }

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

namespace {

CUresult writeValue(CUstream stream, CUdeviceptr flag, size_t size, uint64_t value, unsigned flags) {
  if (flags > CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER) return CUresult(CALL(goReject, int(cudaErrorInvalidValue), "unknown flags"));
  return CUresult(CALL(goWriteValue, uintptr_t(stream), flag, size, value, flags == CU_STREAM_WRITE_VALUE_DEFAULT));
}

CUresult waitValue(CUstream stream, CUdeviceptr flag, size_t size, uint64_t value, unsigned flags) {
  if (flags > CU_STREAM_WAIT_VALUE_NOR) return CUresult(CALL(goReject, int(cudaErrorNotSupported), "the flags are unknown, or ask for a flush"));
  return CUresult(CALL(goWaitValue, uintptr_t(stream), flag, size, value, flags));
}

}  // namespace

// Defines a call twice, for each thing that stream 0 can mean.
#define VALUE_CALL(name, Value, serve)                                                                           \
  CUresult name(CUstream stream, CUdeviceptr flag, Value value, unsigned flags) {                                \
    ON_BEHALF;                                                                                                   \
    return serve(stream, flag, sizeof value, value, flags);                                                      \
  }                                                                                                              \
  STREAMSIM_EXPORT CUresult name##_per_thread(CUstream stream, CUdeviceptr flag, Value value, unsigned flags) {  \
    const OnBehalf behalf(#name, CALLER_PC);                                                                     \
    return serve(stream ? stream : CU_STREAM_PER_THREAD, flag, sizeof value, value, flags);                      \
  }
VALUE_CALL(cuStreamWriteValue32, cuuint32_t, writeValue)
VALUE_CALL(cuStreamWriteValue64, cuuint64_t, writeValue)
VALUE_CALL(cuStreamWaitValue32, cuuint32_t, waitValue)
VALUE_CALL(cuStreamWaitValue64, cuuint64_t, waitValue)
