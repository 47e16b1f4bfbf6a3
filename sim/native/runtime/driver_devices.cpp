// The driver API's calls about errors and devices, and those that it refuses.
#include <cstdio>
#include <optional>

#include "driver_call.h"

using namespace streamsim;

namespace {

// Reports whether an attribute is a limit of textures or surfaces, which a simulated device does not have.
bool limitsTextures(CUdevice_attribute attribute) {
  const auto within = [=](CUdevice_attribute first, CUdevice_attribute last) { return first <= attribute && attribute <= last; };
  return within(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH, CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT) ||
         within(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_WIDTH, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE) ||
         within(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT) ||
         attribute == CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH;
}

// Returns an attribute that the runtime's API does not have.
std::optional<int> ownAttribute(CUdevice_attribute attribute) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR:
    case CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO: return 1;
    case CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_CAN_FLUSH_REMOTE_WRITES:
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD_GROUP_ID: return 0;
    default: return limitsTextures(attribute) ? std::optional(0) : std::nullopt;
  }
}

cudaError_t refuse() { return CALL(goReject, int(cudaErrorNotSupported), "it is not simulated"); }

}  // namespace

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
  const std::optional<int> own = ownAttribute(attribute);
  if (!own) return cudaDeviceGetAttribute(value, cudaDeviceAttr(attribute), device);
  REQUIRE_OUTPUT(value);
  TRY(goCheckDevice, device);
  *value = *own;
  return cudaSuccess;
}

DRIVER_CALL(cuDeviceCanAccessPeer, (int *can, CUdevice device, CUdevice peer), (can, device, peer)) {
  return cudaDeviceCanAccessPeer(can, device, peer);
}

DRIVER_CALL(cuDeviceGetP2PAttribute, (int *value, CUdevice_P2PAttribute attribute, CUdevice device, CUdevice peer), (value, attribute, device, peer)) {
  return cudaDeviceGetP2PAttribute(value, cudaDeviceP2PAttr(attribute), device, peer);
}

DRIVER_CALL(cuDeviceGetPCIBusId, (char *id, int size, CUdevice device), (id, size, device)) { return cudaDeviceGetPCIBusId(id, size, device); }

DRIVER_CALL(cuDeviceGetUuid, (CUuuid * uuid, CUdevice device), (uuid, device)) {
  REQUIRE_OUTPUT(uuid);
  cudaDeviceProp properties = {};
  const cudaError_t error = cudaGetDeviceProperties(&properties, device);
  *uuid = properties.uuid;
  return error;
}

SECOND_VERSION(cuDeviceTotalMem);
SECOND_VERSION(cuDeviceGetUuid);

#define REFUSED(name, ...)                             \
  CUresult name(__VA_ARGS__) {                         \
    const OnBehalf behalf(#name, CALLER_PC, true);     \
    return CUresult(refuse());                         \
  }
STREAMSIM_REFUSED(REFUSED)
