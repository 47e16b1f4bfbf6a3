// NCCL's calls, which only convert. An ncclComm_t is the driver's handle of one rank.
#include <nccl.h>
#include <string.h>
#include <unistd.h>

#include "../library_call.h"

using namespace streamsim;

namespace {

ncclResult_t resultOf(cudaError_t error) {
  switch (error) {
    case cudaSuccess: return ncclSuccess;
    case cudaErrorInvalidValue:
    case cudaErrorInvalidDevice:
    case cudaErrorInvalidResourceHandle: return ncclInvalidArgument;
    case cudaErrorIllegalState:
    case cudaErrorNotSupported: return ncclInvalidUsage;
    default: return ncclUnhandledCudaError;
  }
}

#define NCCL_TRY(...) \
  if (const cudaError_t error = __VA_ARGS__) return resultOf(error)
#define NCCL_REQUIRE(condition, code, problem) \
  if (!(condition)) return resultOf(streamsimRejectCall(code, problem))
#define NCCL_REQUIRE_POINTER(name) NCCL_REQUIRE(name, cudaErrorInvalidValue, "the argument " #name " is null")

// This is what an ncclUniqueId holds.
struct UniqueId {
  uintptr_t process, handle;
};

cudaError_t join(ncclComm_t *comm, uintptr_t id, int device, int rank, int ranks) {
  uintptr_t member = 0;
  const cudaError_t error = streamsimJoinComm(&member, id, device, rank, ranks);
  store(comm, reinterpret_cast<ncclComm_t>(member));
  return error;
}

ncclResult_t describe(ncclComm_t comm, intptr_t streamsimMember::*field, int *output) {
  NCCL_REQUIRE_POINTER(output);
  streamsimMember member = {};
  NCCL_TRY(streamsimDescribeMember(&member, uintptr_t(comm)));
  store(output, int(member.*field));
  return ncclSuccess;
}

ncclResult_t check(ncclComm_t comm) {
  streamsimMember member = {};
  return resultOf(streamsimDescribeMember(&member, uintptr_t(comm)));
}

ncclResult_t enqueue(int kind, const void *src, void *dst, size_t count, ncclDataType_t type, ncclRedOp_t op, int peer, ncclComm_t comm,
                     cudaStream_t stream) {
  const streamsimCollective call = {kind, uintptr_t(dst), uintptr_t(src), count, type, op, peer, uintptr_t(comm), uintptr_t(stream)};
  return resultOf(streamsimEnqueueCollective(&call));
}

}  // namespace

ncclResult_t ncclGetVersion(int *version) {
  LIBRARY_CALL;
  NCCL_REQUIRE_POINTER(version);
  store(version, NCCL_VERSION_CODE);
  return ncclSuccess;
}

const char *ncclGetErrorString(ncclResult_t result) {
  constexpr const char *kTexts[ncclNumResults] = {"no error",         "a CUDA call failed", "a system call failed", "internal error",
                                                  "invalid argument", "invalid usage",      "another rank failed",  "still in progress"};
  return unsigned(result) < ncclNumResults ? kTexts[result] : "unknown result";
}

// Each failure is a finding, which says more.
const char *ncclGetLastError(ncclComm_t /*comm*/) { return ""; }

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
  LIBRARY_CALL;
  NCCL_REQUIRE_POINTER(id);
  UniqueId made = {uintptr_t(getpid()), 0};
  NCCL_TRY(streamsimOpenComm(&made.handle));
  store(id, {});
  memcpy(id->internal, &made, sizeof made);
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int ranks, ncclUniqueId id, int rank) {
  LIBRARY_CALL;
  NCCL_REQUIRE_POINTER(comm);
  UniqueId given = {};
  memcpy(&given, id.internal, sizeof given);
  NCCL_REQUIRE(given.process == uintptr_t(getpid()), cudaErrorNotSupported,
               "the id does not come from this process's ncclGetUniqueId, and ranks in several processes are not simulated");
  int device = 0;
  NCCL_TRY(cudaGetDevice(&device));
  return resultOf(join(comm, given.handle, device, rank, ranks));
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int ranks, ncclUniqueId id, int rank, ncclConfig_t *config) {
  LIBRARY_CALL;
  NCCL_REQUIRE(!config || load(config).blocking != 0, cudaErrorNotSupported, "a communicator that does not block is not simulated");
  return ncclCommInitRank(comm, ranks, id, rank);
}

ncclResult_t ncclCommInitAll(ncclComm_t *comms, int ranks, const int *devices) {
  LIBRARY_CALL;
  NCCL_REQUIRE(comms && ranks >= 0, cudaErrorInvalidValue, "the array is null, or the number of ranks negative");
  int count = 0;
  NCCL_TRY(cudaGetDeviceCount(&count));
  // Once some ranks have joined, the group's end would wait for one that cannot.
  for (int rank = 0; rank < ranks; rank++) {
    const int device = devices ? load(devices + rank) : rank;
    NCCL_REQUIRE(device >= 0 && device < count, cudaErrorInvalidDevice, "a rank's device does not exist; the option devices=N gives more");
  }
  uintptr_t id = 0;
  NCCL_TRY(streamsimOpenComm(&id));
  NCCL_TRY(streamsimBeginGroup());
  for (int rank = 0; rank < ranks; rank++) join(comms + rank, id, devices ? devices[rank] : rank, rank, ranks);
  return resultOf(streamsimEndGroup());
}

ncclResult_t ncclCommFinalize(ncclComm_t comm) {
  LIBRARY_CALL;
  return comm ? check(comm) : ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  LIBRARY_CALL;
  return comm ? resultOf(streamsimDestroyMember(uintptr_t(comm))) : ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *error) {
  LIBRARY_CALL;
  NCCL_REQUIRE_POINTER(error);
  store(error, ncclSuccess);
  return check(comm);
}

ncclResult_t ncclCommCount(ncclComm_t comm, int *ranks) {
  LIBRARY_CALL;
  return describe(comm, &streamsimMember::ranks, ranks);
}

ncclResult_t ncclCommCuDevice(ncclComm_t comm, int *device) {
  LIBRARY_CALL;
  return describe(comm, &streamsimMember::device, device);
}

ncclResult_t ncclCommUserRank(ncclComm_t comm, int *rank) {
  LIBRARY_CALL;
  return describe(comm, &streamsimMember::rank, rank);
}

ncclResult_t ncclMemAlloc(void **pointer, size_t size) {
  LIBRARY_CALL;
  streamsimLibraryAccess(pointer, sizeof *pointer, true);
  return resultOf(cudaMalloc(pointer, size));
}

ncclResult_t ncclMemFree(void *pointer) {
  LIBRARY_CALL;
  return resultOf(cudaFree(pointer));
}

// Registering a buffer only makes a real transfer faster.
ncclResult_t ncclCommRegister(ncclComm_t comm, void *buffer, size_t /*size*/, void **handle) {
  LIBRARY_CALL;
  NCCL_REQUIRE_POINTER(handle);
  store(handle, buffer);
  return check(comm);
}

ncclResult_t ncclCommDeregister(ncclComm_t comm, void * /*handle*/) {
  LIBRARY_CALL;
  return check(comm);
}

ncclResult_t ncclGroupStart() {
  LIBRARY_CALL;
  return resultOf(streamsimBeginGroup());
}

ncclResult_t ncclGroupEnd() {
  LIBRARY_CALL;
  return resultOf(streamsimEndGroup());
}

ncclResult_t ncclAllReduce(const void *src, void *dst, size_t count, ncclDataType_t type, ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  LIBRARY_CALL;
  return enqueue(streamsimAllReduce, src, dst, count, type, op, 0, comm, stream);
}

ncclResult_t ncclReduce(const void *src, void *dst, size_t count, ncclDataType_t type, ncclRedOp_t op, int root, ncclComm_t comm,
                        cudaStream_t stream) {
  LIBRARY_CALL;
  return enqueue(streamsimReduce, src, dst, count, type, op, root, comm, stream);
}

ncclResult_t ncclReduceScatter(const void *src, void *dst, size_t count, ncclDataType_t type, ncclRedOp_t op, ncclComm_t comm,
                               cudaStream_t stream) {
  LIBRARY_CALL;
  return enqueue(streamsimReduceScatter, src, dst, count, type, op, 0, comm, stream);
}

ncclResult_t ncclAllGather(const void *src, void *dst, size_t count, ncclDataType_t type, ncclComm_t comm, cudaStream_t stream) {
  LIBRARY_CALL;
  return enqueue(streamsimAllGather, src, dst, count, type, ncclSum, 0, comm, stream);
}

ncclResult_t ncclBroadcast(const void *src, void *dst, size_t count, ncclDataType_t type, int root, ncclComm_t comm, cudaStream_t stream) {
  LIBRARY_CALL;
  return enqueue(streamsimBroadcast, src, dst, count, type, ncclSum, root, comm, stream);
}

ncclResult_t ncclBcast(void *buffer, size_t count, ncclDataType_t type, int root, ncclComm_t comm, cudaStream_t stream) {
  LIBRARY_CALL;
  return ncclBroadcast(buffer, buffer, count, type, root, comm, stream);
}

ncclResult_t ncclSend(const void *src, size_t count, ncclDataType_t type, int peer, ncclComm_t comm, cudaStream_t stream) {
  LIBRARY_CALL;
  return enqueue(streamsimSend, src, nullptr, count, type, ncclSum, peer, comm, stream);
}

ncclResult_t ncclRecv(void *dst, size_t count, ncclDataType_t type, int peer, ncclComm_t comm, cudaStream_t stream) {
  LIBRARY_CALL;
  return enqueue(streamsimReceive, nullptr, dst, count, type, ncclSum, peer, comm, stream);
}
