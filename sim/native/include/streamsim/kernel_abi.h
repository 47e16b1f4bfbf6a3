/* What a kernel and the runtime know of each other. The kernel is C, which package translate has made from PTX. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The bytes that one instruction is walking through; see AccessLog. The key is its site's address plus its kind. */
struct streamsimRun {
  uintptr_t key, begin, end;
  struct streamsimComb {
    uintptr_t first, last, stride, width;
  } growing;
  uintptr_t label;
};

enum { streamsimWrites, streamsimReads };
enum { streamsimPage = 4096 };

struct streamsimBlock {
  uint32_t index[3], size[3], count[3]; /* blockIdx, blockDim and gridDim */
  uint32_t dynamicShared;             /* its size */
  uint32_t staticStart, dynamicStart; /* addresses in the shared space */
  char *shared; /* an address in the shared space is an offset from here */
  char *stacks; /* those of its threads, which hold the local space */
  uintptr_t stackBytes;
  struct streamsimRun *runs;
};

/* One thread of a kernel. */
struct streamsimThread {
  uint32_t index[3], rank;
  struct streamsimBlock *block;
  void *place;    /* of its stack while it waits, or null if it has not begun */
  uint64_t value; /* what it gave to a warp operation, and then its result */
};

/* The shared space holds a kernel's own variables and the dynamic part, and then the variables of device functions.
 * The dynamic part and each of those end at a guard, in whole units as on the device that we describe. */
enum { streamsimSharedUnit = 128, streamsimSharedSize = 256 << 20 };

/* A tile of several warps has a barrier that PTX lacks: this one, plus its place in a binary tree over the largest block. */
enum { streamsimMaxThreads = 1024, streamsimBarriersOfTiles = 1 << 16 };

/* What a kernel may do, it or the functions that it calls. */
enum {
  streamsimMayWait = 1,    /* for another thread */
  streamsimMayInteract = 2, /* with other blocks, so that their order matters */
  streamsimMayPublish = 4  /* by a fence, or a release */
};

struct streamsimParameter {
  uint32_t offset, size;
};

struct streamsimKernel {
  const char *name;
  /* It runs one thread if the kernel may wait, and otherwise all the threads of the block. */
  void (*run)(struct streamsimThread *thread, const char *arguments);
  uint32_t traits;
  uint32_t bound; /* from __launch_bounds__, or 0 */
  uint32_t staticShared, sharedAlignment, argumentBytes, parameterCount;
  const struct streamsimParameter *parameters;
};

/* A library that was made from a module's PTX has an array of these, streamsimModule, whose last has no name. */
struct streamsimExport {
  const char *name;
  const struct streamsimKernel *kernel;
  void *variable;
};

/* How an atomic operation, a volatile access or a fence works. */
enum {
  streamsimLoads = 1,
  streamsimStores = 2,
  streamsimAcquires = 4,
  streamsimReleases = 8,
  streamsimVolatile = 16,
  streamsimAcrossDevice = 32, /* with neither of these, its scope is the block */
  streamsimAcrossSystem = 64,
  streamsimPolls = 128 /* a volatile load that a loop repeats */
};

/* What the lanes of a warp do together. A vote gives the lanes that said yes, and above them those that took part. */
enum streamsimWarpOperation {
  streamsimVote,
  streamsimShuffle,
  streamsimMatch,
  streamsimSum,
  streamsimMin,
  streamsimMax,
  streamsimAnd,
  streamsimOr,
  streamsimXor
};

#pragma GCC visibility push(default)

/* Logs an access that does not fit its run. The access then belongs to the running thread. */
void streamsimLogAccess(struct streamsimRun *run, uintptr_t key, uintptr_t address, uintptr_t size);
/* In a wave, of which waves.h tells, this must come before an instruction's first write to a page. */
extern bool streamsimIsInWave;
void streamsimSaveBeforeWrite(uintptr_t address, uintptr_t size);
/* Comes just before an atomic or volatile access. Other threads may run first, if this one is spinning. */
void streamsimBeforeAtomic(struct streamsimThread *thread, struct streamsimRun *run, const char *site, uintptr_t address,
                           unsigned size, unsigned how);
/* Ends the kernel, unless the layout at the address is only our own. */
void streamsimMisaligned(const char *site, uintptr_t address);
void streamsimFence(struct streamsimThread *thread, unsigned how);

/* These two return the stack that the thread must now switch to, or null if it may go on.
 * A barrier is for some threads, or for all if that is 0. */
void *streamsimArriveAtBarrier(struct streamsimThread *thread, unsigned barrier, unsigned threads, int vote, int waits);
void *streamsimArriveInWarp(struct streamsimThread *thread, enum streamsimWarpOperation operation, uint32_t mask, uint64_t value,
                            unsigned source);
void streamsimSwitchFromKernel(void **from, void *to);
/* Returns how many voted yes when a barrier was last full, and from bit 16 up how many took part. */
uint32_t streamsimTally(struct streamsimThread *thread, unsigned barrier);
/* Returns the lanes that come to the same site when the warp can go no further. */
uint32_t streamsimActiveLanes(struct streamsimThread *thread, const char *site);

/* Returns the address of a device function's variable in the shared space. */
uint32_t streamsimPlaceShared(uint32_t size, uint32_t alignment);
uint64_t streamsimKernelClock(void);
int streamsimKernelPrint(const char *site, const char *format, const char *arguments);
void *streamsimKernelMalloc(uintptr_t size);
void streamsimKernelFree(const char *site, void *block);
__attribute__((noreturn)) void streamsimExitThread(struct streamsimThread *thread);
__attribute__((noreturn)) void streamsimKernelAssert(const char *condition, const char *file, unsigned line);
__attribute__((noreturn)) void streamsimKernelFail(const char *reason);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
