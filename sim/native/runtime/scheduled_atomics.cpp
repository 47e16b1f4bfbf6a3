#include "scheduled_atomics.h"

#include <stdarg.h>

#include "repeats.h"

namespace streamsim {
namespace {

thread_local Repeats atomicLoads, unseenLoads;

void noteOrder(const Atomic &operation) {
  if (operation.order == __ATOMIC_RELAXED) runtime.relaxed = 1;
}

Thread &enterAtomic(const Atomic &operation) {
  noteOrder(operation);
  return enterScheduler("an atomic operation", operation.pc);
}

}  // namespace

uint64_t valueAt(const volatile void *address, size_t size) {
  uint64_t value = 0;
  for (size_t i = 0; i < std::min(size, sizeof value); i++) value |= uint64_t{static_cast<const volatile uint8_t *>(address)[i]} << 8 * i;
  return value;
}

std::optional<uint64_t> beforeLoad(const Atomic &load) {
  constexpr unsigned kStrideOfDirectRun = 4096;
  Repeats::Poll &earlier = atomicLoads.of(uintptr_t(load.address), load.pc);
  if (earlier.count == 0) record(load.address, load.size, SS_ATOMIC, load.pc);
  // The value before the step depends on when the thread last ran, so it may decide only whether a long loop's load is sent.
  const bool isNews = isSent(earlier.count, runtime.direct ? kStrideOfDirectRun : kStrideOfSearch) || earlier.answer != valueAt(load.address, load.size);
  uint64_t value = 0;
  const bool picked =
      isNews && call(enterAtomic(load), goLoad, uintptr_t(load.address), acquires(load.order), load.order == __ATOMIC_SEQ_CST, &value) != 0;
  note(earlier, picked ? value : valueAt(load.address, load.size));
  atomicLoads.keep();
  return picked ? std::optional(value) : std::nullopt;
}

void beforeChange(const Atomic &change, int kind) {
  record(change.address, change.size, SS_ATOMIC, change.pc);
  Thread &thread = enterAtomic(change);
  const Unwatched unwatched;
  post(thread.caller, goChange, uintptr_t(change.address));
  ask(thread.caller, goAtomic, uintptr_t(change.address), kind, releases(change.order), kind != SS_STORE && acquires(change.order));
}

void afterChange(const Atomic &change, uint64_t before) {
  Thread &thread = *watched;
  const Unwatched unwatched;
  const uint64_t after = valueAt(change.address, change.size);
  if (after == before) return post(thread.caller, goSawLatest, uintptr_t(change.address));
  post(thread.caller, goWrote, uintptr_t(change.address), before, after, change.order == __ATOMIC_SEQ_CST);
}

void beforeUpdate(const Atomic &update) {
  record(update.address, update.size, SS_ATOMIC, update.pc);
  noteOrder(update);
}

void maySpinOn(const volatile void *address, size_t size, uintptr_t pc) {
  constexpr unsigned kSpin = 1 << 16;
  if (!scheduled || !host()) return;
  if (note(unseenLoads.of(uintptr_t(address), pc), valueAt(address, size)) == kSpin) {
    call(enterScheduler("a load", pc), goSpin);
  } else {
    unseenLoads.keep();
  }
}

}  // namespace streamsim

// Package irpatch adds a call before each volatile load.
STREAMSIM_EXPORT void streamsimVolatileLoad(size_t size, ...) {
  va_list rest;
  va_start(rest, size);
  const void *address = va_arg(rest, const void *);
  va_end(rest);
  streamsim::maySpinOn(address, size, CALLER_PC);
}
