#include "scheduled_atomics.h"

#include <stdarg.h>

#include "repeats.h"

namespace streamsim {
namespace {

// A loop may both load and update, so those share their row.
thread_local Repeats atomicPolls, unseenLoads;

// A spin is so quick that its rounds can reach the driver more seldom than a query's do. A search counts each for more.
bool reachesDriver(const Repeats::Poll &earlier) {
  constexpr unsigned kStrideOfDirectRun = 4096, kWeight = 8, kStrideOfSpin = kWeight * kStrideOfSearch;
  if (runtime.direct) return isSent(earlier.count, kStrideOfDirectRun);
  if (earlier.count != 0 && earlier.count % kStrideOfSpin == 0) {
    Thread &thread = *watched;
    const Unwatched unwatched;
    post(thread.caller, goSkippedPolls, kWeight - 1);
  }
  return isSent(earlier.count, kStrideOfSpin);
}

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
  Repeats::Poll &earlier = atomicPolls.of(uintptr_t(load.address), load.pc);
  if (earlier.count == 0) record(load.address, load.size, SS_ATOMIC, load.pc);
  // The value before the step depends on when the thread last ran, so it may decide only whether a long loop's load is sent.
  const bool isNews = reachesDriver(earlier) || earlier.answer != valueAt(load.address, load.size);
  uint64_t value = 0;
  const bool picked =
      isNews && call(enterAtomic(load), goLoad, uintptr_t(load.address), acquires(load.order), load.order == __ATOMIC_SEQ_CST, &value) != 0;
  note(earlier, picked ? value : valueAt(load.address, load.size));
  atomicPolls.keep();
  return picked ? std::optional(value) : std::nullopt;
}

void beforeChange(const Atomic &change, int kind) {
  record(change.address, change.size, SS_ATOMIC, change.pc);
  Thread &thread = enterAtomic(change);
  const Unwatched unwatched;
  post(thread.caller, goChange, uintptr_t(change.address));
  if (!runtime.direct) post(thread.caller, goDoubtOrderOf, uintptr_t(change.address), change.order == __ATOMIC_SEQ_CST, false, 0);
  ask(thread.caller, goAtomic, uintptr_t(change.address), kind, releases(change.order), kind != SS_STORE && acquires(change.order));
}

void afterChange(const Atomic &change, int kind, uint64_t before) {
  Thread &thread = *watched;
  const Unwatched unwatched;
  const uint64_t after = valueAt(change.address, change.size);
  if (after == before) return post(thread.caller, goSawLatest, uintptr_t(change.address));
  post(thread.caller, goWrote, uintptr_t(change.address), kind, before, after, change.order == __ATOMIC_SEQ_CST);
}

bool beforeUpdate(const Atomic &update, bool wouldChange) {
  Repeats::Poll &earlier = atomicPolls.of(uintptr_t(update.address), update.pc);
  if (earlier.count == 0) record(update.address, update.size, SS_ATOMIC, update.pc);
  noteOrder(update);
  if (wouldChange || reachesDriver(earlier) || earlier.answer != valueAt(update.address, update.size)) return true;
  note(earlier, earlier.answer);
  return false;
}

void afterUpdate(const Atomic &update, const std::optional<Comparison> &comparison, Updated updated) {
  Thread &thread = *watched;
  const auto key = uintptr_t(update.address);
  const int order = comparison && updated.succeeded == 0 ? comparison->failureOrder : update.order;
  {
    const Unwatched unwatched;
    if (!runtime.direct) post(thread.caller, goDoubtOrderOf, key, order == __ATOMIC_SEQ_CST, comparison.has_value(), comparison ? comparison->expected : 0);
    ask(thread.caller, goAtomic, key, updated.succeeded != 0 ? SS_UPDATE : SS_LOAD, releases(order), acquires(order));
  }
  afterChange(update, SS_UPDATE, updated.before);
  if (valueAt(update.address, update.size) != updated.before) return;
  atomicPolls.keep();
  note(atomicPolls.of(key, update.pc), updated.before);
}

// Under the usual rule the driver need only learn, once, that the program has such an exchange.
bool failsSpuriously(uintptr_t pc) {
  static bool told;
  if (!scheduled || !host()) return false;
  if (runtime.spurious) return call(enterScheduler("an atomic operation", pc), goFailsSpuriously) != 0;
  if (!told) call(*watched, goFailsSpuriously);
  told = true;
  return false;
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
  streamsim::noteUnseenSignal();
  streamsim::maySpinOn(address, size, CALLER_PC);
}
