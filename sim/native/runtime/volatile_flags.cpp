// Programs often signal between the host and a kernel through a volatile flag in pinned or managed memory.
// Package irpatch adds these calls, whose arguments are a size and an address.
#include <stdarg.h>

#include "scheduled_atomics.h"

using namespace streamsim;

// A load that a loop repeats counts there as an atomic one that acquires.
STREAMSIM_EXPORT void streamsimPolledLoad(size_t size, ...) {
  va_list rest;
  va_start(rest, size);
  const void *address = va_arg(rest, const void *);
  va_end(rest);
  noteUnseenSignal();
  if (!isSharedWithKernels(address)) {
    record(address, size, SS_READ, CALLER_PC);
    return maySpinOn(address, size, CALLER_PC);
  }
  maySignalKernels(address, CALLER_PC);
  if (isScheduled()) {
    beforeLoad({address, size, CALLER_PC, __ATOMIC_SEQ_CST});
  } else {
    AtomicOperation(address, size, CALLER_PC, false, true).was(SS_LOAD, __ATOMIC_ACQUIRE);
  }
}

// A store there after a fence publishes what came before that.
STREAMSIM_EXPORT void streamsimVolatileStore(size_t zero, ...) {
  va_list rest;
  va_start(rest, zero);
  const void *address = va_arg(rest, const void *);
  va_end(rest);
  if (!host() || !watched->hasFenced || !isSharedWithKernels(address)) return;
  maySignalKernels(address, CALLER_PC);
  if (synchronises()) call(*watched, goAtomic, uintptr_t(address), SS_STORE, false, false);
}
