/* What a simulated library, such as cuBLAS, asks of the runtime. The results are CUDA's errors. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "../cuda_runtime_api.h"

/* Memory that some work reads or writes: runs of width bytes, a pitch apart, for each item of a batch. */
typedef struct {
  uintptr_t address;
  size_t width, runs, pitch;
  size_t batch, stride;
  /* If this is set, it is an array on the device that holds where each item is, and address counts from there. */
  uintptr_t pointers;
  uintptr_t writes; /* if it is not 0 */
} streamsimOperand;

enum {
  streamsimAllReduce,
  streamsimReduce,
  streamsimReduceScatter,
  streamsimAllGather,
  streamsimBroadcast,
  streamsimSend,
  streamsimReceive
};

/* One rank's call, with NCCL's count, type and operator. */
typedef struct {
  intptr_t kind;
  uintptr_t dst, src;
  size_t count;
  intptr_t type, op, peer;
  uintptr_t member, stream;
} streamsimCollective;

typedef struct {
  intptr_t rank, ranks, device;
} streamsimMember;

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Between these, the thread's runtime calls count as the one that returns to pc, and its own accesses are not checked. */
void streamsimEnterLibrary(const char *call, const void *pc);
void streamsimLeaveLibrary(void);

/* Checks an access that the call makes to the host's memory, before it makes it. */
void streamsimLibraryAccess(const void *address, size_t size, bool writes);

/* Reports the call as misuse. */
cudaError_t streamsimRejectCall(cudaError_t error, const char *problem);

/* Enqueues a kernel that touches just the operands, and calls compute with a copy of the closure. */
cudaError_t streamsimEnqueueWork(cudaStream_t stream, const streamsimOperand *operands, size_t count,
                                 void (*compute)(const void *closure), const void *closure, size_t size);

/* Runs the queued work, and orders nothing. It is for a library that could not do that work later. */
void streamsimFinishWork(void);

cudaError_t streamsimOpenComm(uintptr_t *id);
cudaError_t streamsimJoinComm(uintptr_t *member, uintptr_t id, int device, int rank, int ranks);
cudaError_t streamsimDescribeMember(streamsimMember *description, uintptr_t member);
cudaError_t streamsimDestroyMember(uintptr_t member);
cudaError_t streamsimBeginGroup(void);
cudaError_t streamsimEndGroup(void);
cudaError_t streamsimEnqueueCollective(const streamsimCollective *call);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
