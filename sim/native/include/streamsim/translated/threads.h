/* How a translated kernel logs its accesses, and works with other threads. */
#pragma once

#include "../kernel_abi.h"
#include "types.h"

typedef struct streamsimThread Thread;
typedef struct streamsimRun Run;

/* The size of an access is a power of two. */
INLINE int isAligned(u64 address, u64 size) { return __builtin_expect((address & (size - 1)) == 0, 1); }

/* Clang can mostly tell from the offset that there is nothing to check. */
INLINE void checkShared(const char *site, const char *shared, const char *at, u64 size) {
  if (!isAligned(at - shared, size)) streamsimMisaligned(site, (u64)at);
}

/* A function that only ever calls last needs to save no registers. */
#define PASS_ON(log) __attribute__((musttail)) return log(run, key, address, size)

static __attribute__((noinline, unused)) void logOtherwise(Run *run, u64 key, u64 address, u64 size) {
  if (!isAligned(address, size)) streamsimMisaligned((const char *)(key - key % 2), address);
  streamsimLogAccess(run, key, address, size);
}

/* This and the next do what AccessLog::jump and AccessLog::extend do for the host. */
static __attribute__((noinline, unused)) void logJump(Run *run, u64 key, u64 address, u64 size) {
  struct streamsimComb *comb = &run->growing;
  if (!isAligned(address, size) || run->key != key || run->begin != comb->last + comb->stride || run->end - run->begin != comb->width) {
    PASS_ON(logOtherwise);
  }
  __builtin_prefetch((const char *)(address + 8 * comb->stride), 0, 2); /* The processor does not see strides beyond a page. */
  comb->last = run->begin;
  run->begin = address;
  run->end = address + size;
}

/* A run ends at an aligned address, so only an access that does not extend it can be misaligned. */
INLINE int isLogged(const Run *run, u64 address, u64 size) {
  return address >= run->begin && address + size <= run->end && isAligned(address, size);
}

INLINE void logRead(Run *run, const char *site, u64 address, u64 size) {
  const u64 key = (u64)site + streamsimReads;
  if (__builtin_expect(run->key == key, 1)) {
    if (address == run->end) {
      run->end = address + size;
      return;
    }
    if (__builtin_expect(isLogged(run, address, size), 1)) return;
  }
  logJump(run, key, address, size);
}

static __attribute__((noinline, unused)) void saveAndLogWrite(Run *run, u64 key, u64 address, u64 size) {
  const u64 latest = run->end - 1;
  const int isOfLatestPage = run->key == key && ((address ^ latest) | ((address + size - 1) ^ latest)) < streamsimPage;
  if (streamsimIsInWave && !isOfLatestPage) streamsimSaveBeforeWrite(address, size);
  if (run->key == key && address == run->end) {
    run->end = address + size;
  } else {
    logJump(run, key, address, size);
  }
}

static __attribute__((noinline, unused)) void logWriteToAnyPage(Run *run, u64 key, u64 address, u64 size) {
  if (streamsimIsInWave || address == run->end) PASS_ON(saveAndLogWrite);
  PASS_ON(logJump);
}

INLINE void logWrite(Run *run, const char *site, u64 address, u64 size) {
  const u64 key = (u64)site + streamsimWrites;
  if (__builtin_expect(run->key == key, 1)) {
    if (address == run->end && __builtin_expect((address + size - 1) % streamsimPage >= size, 1)) {
      run->end = address + size;
      return;
    }
    if (__builtin_expect(isLogged(run, address, size), 1)) return;
  }
  logWriteToAnyPage(run, key, address, size);
}

/* A function with many accesses calls these, and compiles sooner. */
static __attribute__((noinline, unused)) void logReadByCall(Run *run, const char *site, u64 address, u64 size) {
  logRead(run, site, address, size);
}
static __attribute__((noinline, unused)) void logWriteByCall(Run *run, const char *site, u64 address, u64 size) {
  logWrite(run, site, address, size);
}

INLINE void giveWay(Thread *self, void *place) {
  if (place) streamsimSwitchFromKernel(&self->place, place);
}

INLINE u64 acrossWarp(Thread *self, enum streamsimWarpOperation operation, u32 mask, u64 value, u32 source) {
  giveWay(self, streamsimArriveInWarp(self, operation, mask, value, source));
  return self->value;
}

#define FOR_EACH_THREAD(self, block)                                                                     \
  for (Thread self = {{0, 0, 0}, 0, block}; self.index[2] < block->size[2]; self.index[2]++)             \
    for (self.index[1] = 0; self.index[1] < block->size[1]; self.index[1]++)                             \
      for (self.index[0] = 0; self.index[0] < block->size[0]; self.index[0]++, self.rank++)

enum Shuffle { shuffle_up, shuffle_down, shuffle_bfly, shuffle_idx };

/* Returns the lane that a shuffle reads, or -1 if that is out of range. The limits hold a clamp and a mask of segments. */
INLINE int sourceLane(enum Shuffle mode, int lane, int operand, int limits) {
  const int b = operand & 31, segment = limits >> 8 & 31;
  const int first = lane & segment, last = first | (limits & 31 & ~segment);
  if (mode == shuffle_up) return lane - b >= last ? lane - b : -1;
  const int source = mode == shuffle_down ? lane + b : mode == shuffle_bfly ? lane ^ b : first | (b & ~segment);
  return source <= last ? source : -1;
}
