/* How a translated kernel logs its accesses, and works with other threads. */
#pragma once

#include "../kernel_abi.h"
#include "types.h"

typedef struct streamsimThread Thread;
typedef struct streamsimRun Run;

/* This and the next do what AccessLog::jump and AccessLog::extend do for the host. */
static __attribute__((noinline, unused)) void logJump(Run *run, u64 key, u64 address, u64 size) {
  struct streamsimComb *comb = &run->growing;
  if (run->key != key || run->begin != comb->last + comb->stride || run->end - run->begin != comb->width) {
    streamsimLogAccess(run, key, address, size);
    return;
  }
  comb->last = run->begin;
  run->begin = address;
  run->end = address + size;
}

INLINE void logAccess(Run *run, u64 key, u64 address, u64 size) {
  if (__builtin_expect(run->key == key, 1)) {
    if (address == run->end) {
      run->end = address + size;
      return;
    }
    if (__builtin_expect(address >= run->begin && address + size <= run->end, 1)) return;
  }
  logJump(run, key, address, size);
}

/* A function with many accesses calls this, and compiles sooner. */
static __attribute__((noinline, unused)) void logAccessByCall(Run *run, u64 key, u64 address, u64 size) {
  logAccess(run, key, address, size);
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
