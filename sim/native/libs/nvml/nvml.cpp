// NVML's queries, answered from the runtime's. A handle is one more than its device's index.
#include <nvml.h>
#include <stdio.h>
#include <string.h>

#include "../library_call.h"

using namespace streamsim;

namespace {

int indexOf(nvmlDevice_t device) { return int(uintptr_t(device) - 1); }

unsigned deviceCount() {
  int count = 0;
  cudaGetDeviceCount(&count);
  return count;
}

// Programs count devices by asking until an index fails, so that is no finding.
bool describe(nvmlDevice_t device, cudaDeviceProp *properties) {
  return uintptr_t(device) - 1 < deviceCount() && cudaGetDeviceProperties(properties, indexOf(device)) == cudaSuccess;
}

template <class T>
nvmlReturn_t give(T *output, const T &value) {
  if (!output) return NVML_ERROR_INVALID_ARGUMENT;
  store(output, value);
  return NVML_SUCCESS;
}

nvmlReturn_t giveText(char *output, unsigned size, const char *text) {
  if (!output) return NVML_ERROR_INVALID_ARGUMENT;
  const size_t needed = strlen(text) + 1;
  if (needed > size) return NVML_ERROR_INSUFFICIENT_SIZE;
  streamsimLibraryAccess(output, needed, true);
  memcpy(output, text, needed);
  return NVML_SUCCESS;
}

}  // namespace

// This begins a query about a device.
#define DEVICE_QUERY              \
  LIBRARY_CALL;                   \
  cudaDeviceProp properties = {}; \
  if (!describe(device, &properties)) return NVML_ERROR_INVALID_ARGUMENT

nvmlReturn_t nvmlInit() { return NVML_SUCCESS; }
nvmlReturn_t nvmlShutdown() { return NVML_SUCCESS; }

const char *nvmlErrorString(nvmlReturn_t result) {
  switch (result) {
    case NVML_SUCCESS: return "success";
    case NVML_ERROR_INVALID_ARGUMENT: return "invalid argument";
    case NVML_ERROR_NOT_SUPPORTED: return "not supported by a simulated device";
    case NVML_ERROR_NOT_FOUND: return "not found";
    case NVML_ERROR_INSUFFICIENT_SIZE: return "the buffer is too small";
    default: return "unknown error";
  }
}

// This is the first driver for the runtime's version.
nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned size) {
  LIBRARY_CALL;
  return giveText(version, size, "570.26");
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion(int *version) {
  LIBRARY_CALL;
  return give(version, CUDART_VERSION);
}

nvmlReturn_t nvmlDeviceGetCount(unsigned *count) {
  LIBRARY_CALL;
  return give(count, deviceCount());
}

nvmlReturn_t nvmlDeviceGetHandleByIndex(unsigned index, nvmlDevice_t *device) {
  LIBRARY_CALL;
  return index < deviceCount() ? give(device, reinterpret_cast<nvmlDevice_t>(uintptr_t(index) + 1)) : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId(const char *id, nvmlDevice_t *device) {
  LIBRARY_CALL;
  unsigned domain = 0, bus = 0, slot = 0;
  if (!id || sscanf(id, "%x:%x:%x", &domain, &bus, &slot) != 3) return NVML_ERROR_INVALID_ARGUMENT;
  nvmlDevice_t candidate = nullptr;
  nvmlPciInfo_t info = {};
  for (unsigned index = 0; nvmlDeviceGetHandleByIndex(index, &candidate) == NVML_SUCCESS; index++) {
    nvmlDeviceGetPciInfo(candidate, &info);
    if (info.domain == domain && info.bus == bus && info.device == slot) return give(device, candidate);
  }
  return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetIndex(nvmlDevice_t device, unsigned *index) {
  DEVICE_QUERY;
  return give(index, unsigned(indexOf(device)));
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned size) {
  DEVICE_QUERY;
  return giveText(name, size, properties.name);
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned size) {
  DEVICE_QUERY;
  char text[NVML_DEVICE_UUID_BUFFER_SIZE] = "GPU";
  for (size_t i = 0; i < sizeof properties.uuid.bytes; i++) {
    const bool beginsGroup = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    snprintf(text + strlen(text), sizeof "-00", "%s%02x", beginsGroup ? "-" : "", uint8_t(properties.uuid.bytes[i]));
  }
  return giveText(uuid, size, text);
}

nvmlReturn_t nvmlDeviceGetPciInfo(nvmlDevice_t device, nvmlPciInfo_t *info) {
  DEVICE_QUERY;
  nvmlPciInfo_t made = {{}, unsigned(properties.pciDomainID), unsigned(properties.pciBusID), unsigned(properties.pciDeviceID), 0, 0, {}};
  snprintf(made.busIdLegacy, sizeof made.busIdLegacy, "%04X:%02X:%02X.0", made.domain, made.bus, made.device);
  snprintf(made.busId, sizeof made.busId, "%08X:%02X:%02X.0", made.domain, made.bus, made.device);
  return give(info, made);
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory) {
  DEVICE_QUERY;
  int current = 0;
  size_t available = 0, total = 0;
  cudaGetDevice(&current);
  cudaSetDevice(indexOf(device));
  cudaMemGetInfo(&available, &total);
  cudaSetDevice(current);
  return give(memory, {total, available, total - available});
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int *major, int *minor) {
  DEVICE_QUERY;
  return give(major, properties.major) == NVML_SUCCESS ? give(minor, properties.minor) : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *megahertz) {
  DEVICE_QUERY;
  return give(megahertz, unsigned(type == NVML_CLOCK_MEM ? properties.memoryClockRate : properties.clockRate) / 1000);
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *megahertz) {
  LIBRARY_CALL;
  return nvmlDeviceGetClockInfo(device, type, megahertz);
}

#define LACKS_SENSOR(name, ...) \
  nvmlReturn_t name(nvmlDevice_t, __VA_ARGS__) { return NVML_ERROR_NOT_SUPPORTED; }
STREAMSIM_NVML_SENSORS(LACKS_SENSOR)
