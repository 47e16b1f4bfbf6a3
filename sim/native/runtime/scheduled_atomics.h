// The atomic operations of a scheduled program. Each is a step, and happens while its thread has the turn.
#pragma once

#include <optional>

#include "ordering.h"
#include "scheduled.h"

namespace streamsim {

// An Atomic describes one operation. The order is __ATOMIC_RELAXED or one of its kin.
struct Atomic {
  const volatile void *address;
  size_t size;
  uintptr_t pc;
  int order;
};

// Comes just before a load. If it returns a value, the load gets that, which may be older than the one in memory.
std::optional<uint64_t> beforeLoad(const Atomic &load);

// These come around an operation of the given kind that is taken to change the value.
void beforeChange(const Atomic &change, int kind);
void afterChange(const Atomic &change, int kind, uint64_t before);

// A Comparison is what a compare-and-exchange has beyond other updates.
struct Comparison {
  uint64_t expected;
  int failureOrder;
  bool isWeak;
};

// Reports whether a weak exchange is to fail for no reason.
bool failsSpuriously(uintptr_t pc);

// It is returned in two registers.
struct Updated {
  uint64_t before, succeeded;
};

// It returns false if the update has been tried in vain so often that the driver need not hear of it.
bool beforeUpdate(const Atomic &update, bool wouldChange);
void afterUpdate(const Atomic &update, const std::optional<Comparison> &comparison, Updated updated);
uint64_t valueAt(const volatile void *address, size_t size);

// Carries out an exchange or the like, which may leave the value as it is, as a spin lock's does while it waits.
template <class T, class Operation>
Updated updateScheduled(volatile T *address, const Atomic &update, const std::optional<Comparison> &comparison, Operation operation) {
  const auto fails = [&](uint64_t value) { return comparison && comparison->expected != value; };
  Updated updated = {*address, 0};
  volatile T trial = updated.before;  // to learn whether the operation would change anything
  operation(&trial);
  if (!beforeUpdate(update, trial != updated.before)) return {updated.before, !fails(updated.before)};

  const bool failsAnyway = comparison && comparison->isWeak && failsSpuriously(update.pc);
  untilDone(uintptr_t(address), kNoWait, update.pc, [&] {
    updated.before = *address;
    if (fails(updated.before)) return kLooked;
    if (failsAnyway) return kChanged;  // The thread must not be taken to be waiting.
    operation(address);
    updated.succeeded = 1;
    return *address == updated.before ? kLooked : kChanged;
  });
  afterUpdate(update, comparison, updated);
  return updated;
}

}  // namespace streamsim
