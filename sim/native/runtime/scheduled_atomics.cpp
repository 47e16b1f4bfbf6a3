#include "scheduled_atomics.h"

#include <stdarg.h>

#include <algorithm>
#include <array>

namespace streamsim {
namespace {

// What a thread has loaded since it last made any other call. Only the driver can let another
// thread run, so a load that is repeated can learn nothing new, and most such loads need not reach it.
class Repeats {
 public:
  // Returns how often the instruction has loaded the same value from the address before.
  unsigned count(const volatile void *address, size_t size, uintptr_t pc) {
    if (sent_ != portOf(*watched).sent()) *this = {};
    const Load load = {address, pc, valueAt(address, size)};
    auto *found = std::find_if(loads_.begin(), loads_.end(), [&](const Seen &old) { return old.load.address == address && old.load.pc == pc; });
    if (found != loads_.end() && found->load.value == load.value) return ++found->repeats;
    *(found != loads_.end() ? found : &loads_[next_++ % loads_.size()]) = {load, 0};
    return 0;
  }

  // Says that the thread's calls so far do not end the row.
  void keep() { sent_ = portOf(*watched).sent(); }

 private:
  struct Load {
    const volatile void *address;
    uintptr_t pc;
    uint64_t value;
  };
  struct Seen {
    Load load;
    unsigned repeats;
  };
  std::array<Seen, 4> loads_ = {};
  unsigned next_ = 0, sent_ = 0;
};

thread_local Repeats atomicLoads, unseenLoads;

void noteOrder(const Atomic &operation) {
  if (operation.order == __ATOMIC_RELAXED) runtime.relaxed = 1;
}

void stepAndOrder(const Atomic &operation, Call step, int kind) {
  noteOrder(operation);
  Thread &thread = enterScheduler("an atomic operation", operation.pc);
  const Unwatched unwatched;
  post(thread.caller, step, uintptr_t(operation.address));
  ask(thread.caller, goAtomic, uintptr_t(operation.address), kind, kind != SS_LOAD && releases(operation.order),
      kind != SS_STORE && acquires(operation.order));
}

}  // namespace

uint64_t valueAt(const volatile void *address, size_t size) {
  uint64_t value = 0;
  for (size_t i = 0; i < std::min(size, sizeof value); i++) value = value << 8 | static_cast<const volatile uint8_t *>(address)[i];
  return value;
}

void beforeLoad(const Atomic &load) {
  // The driver parks a thread well within the first repeats.
  constexpr unsigned kAlwaysSent = 256, kStrideOfSearch = 64, kStrideOfDirectRun = 4096;
  const unsigned repeats = atomicLoads.count(load.address, load.size, load.pc);
  if (repeats == 0) record(load.address, load.size, SS_ATOMIC, load.pc);
  if (repeats <= kAlwaysSent || repeats % (runtime.direct ? kStrideOfDirectRun : kStrideOfSearch) == 0) stepAndOrder(load, goLoad, SS_LOAD);
  atomicLoads.keep();
}

void beforeChange(const Atomic &change, int kind) {
  record(change.address, change.size, SS_ATOMIC, change.pc);
  stepAndOrder(change, goChange, kind);
}

void beforeUpdate(const Atomic &update) {
  record(update.address, update.size, SS_ATOMIC, update.pc);
  noteOrder(update);
}

void maySpinOn(const volatile void *address, size_t size, uintptr_t pc) {
  constexpr unsigned kSpin = 1 << 16;
  if (!scheduled || !host()) return;
  if (unseenLoads.count(address, size, pc) == kSpin) {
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
