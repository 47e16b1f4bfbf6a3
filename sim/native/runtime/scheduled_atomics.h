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
void afterChange(const Atomic &change, uint64_t before);

void beforeUpdate(const Atomic &update);
uint64_t valueAt(const volatile void *address, size_t size);

// Carries out an exchange or the like, which may leave the value as it is, as a spin lock's does
// while it waits. The operation returns false if it has failed, and so was a load with the other order.
template <class Operation>
void updateScheduled(const Atomic &update, int failureOrder, Operation operation) {
  beforeUpdate(update);
  bool succeeded = false;
  uint64_t before = 0;
  untilDone(uintptr_t(update.address), kNoWait, update.pc, [&] {
    before = valueAt(update.address, update.size);
    succeeded = operation();
    return valueAt(update.address, update.size) == before ? kLooked : kChanged;
  });
  const int order = succeeded ? update.order : failureOrder;
  call(*watched, goAtomic, uintptr_t(update.address), succeeded ? SS_UPDATE : SS_LOAD, releases(order), acquires(order));
  afterChange(update, before);
}

}  // namespace streamsim
