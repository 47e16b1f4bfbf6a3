// What package irpatch makes a program call in place of its atomic instructions.
#include <utility>

#include "scheduled_atomics.h"

using namespace streamsim;

namespace {

template <class Operation>
uint64_t atomically(const Atomic &atomic, int kind, Operation operation) {
  maySignalKernels(atomic.address, atomic.pc);
  if (isScheduled() && kind == SS_LOAD) {
    const std::optional<uint64_t> picked = beforeLoad(atomic);
    return picked ? *picked : operation();
  }
  if (isScheduled()) {
    beforeChange(atomic, kind);
    const uint64_t before = operation();
    afterChange(atomic, kind, before);
    return before;
  }
  if (kind == SS_LOAD) maySpinOn(atomic.address, atomic.size, atomic.pc);
  AtomicOperation noted(atomic.address, atomic.size, atomic.pc, kind != SS_LOAD && releases(atomic.order), kind != SS_STORE && acquires(atomic.order));
  const uint64_t result = operation();
  noted.was(kind, atomic.order);
  return result;
}

template <class T, class Operation>
uint64_t update(volatile T *address, const Atomic &atomic, bool surelyChanges, Operation operation) {
  if (surelyChanges || !isScheduled()) return atomically(atomic, SS_UPDATE, [&] { return operation(address); });
  maySignalKernels(address, atomic.pc);
  return updateScheduled(address, atomic, {}, operation).before;
}

template <class T>
Updated compareAndExchange(volatile T *address, const Atomic &atomic, const Comparison &comparison, T value) {
  const auto operation = [&](volatile T *at) { return __sync_val_compare_and_swap(at, T(comparison.expected), value); };
  maySignalKernels(address, atomic.pc);
  if (isScheduled()) return updateScheduled(address, atomic, comparison, operation);
  const bool failsAnyway = comparison.isWeak && failsSpuriously(atomic.pc);
  const int success = atomic.order, failure = comparison.failureOrder;
  AtomicOperation noted(address, sizeof value, atomic.pc, releases(success), acquires(success) || acquires(failure));
  const uint64_t before = failsAnyway ? *address : operation(address);
  const bool swapped = before == comparison.expected && !failsAnyway;
  swapped || runtime.old_token ? noted.was(SS_UPDATE, success) : noted.was(SS_LOAD, failure);
  return {before, swapped};
}

// The operation itself follows, and its outcome is not seen. So it counts as a sequential one on its first byte, which may order too much.
void beforeWide(const volatile uint8_t *address, int kind, uintptr_t pc) {
  static bool doubted;
  if (runtime.old_token) return;
  if (isScheduled() && !std::exchange(doubted, true)) doubt("its threads use an atomic of more than 8 bytes, whose order is not followed exactly");
  atomically({address, 1, pc, __ATOMIC_SEQ_CST}, kind, [=] { return *address; });
}

}  // namespace

#define HOOK(Result, bits, name, ...) STREAMSIM_EXPORT Result streamsimAtomic##bits##_##name(volatile uint##bits##_t *address, __VA_ARGS__)
#define THIS_ATOMIC (Atomic{address, sizeof *address, CALLER_PC, order})
#define UPDATE(bits, name, builtin, surelyChanges)                                                                     \
  HOOK(uint64_t, bits, name, uint64_t value, int order) {                                                              \
    return update(address, THIS_ATOMIC, surelyChanges, [=](auto *at) { return builtin(at, value, __ATOMIC_SEQ_CST); }); \
  }

// An update that has no hook of its own, such as a maximum or a sum of floats, comes just after before_other.
#define HOOKS(bits)                                                                                                    \
  HOOK(uint64_t, bits, load, int order) {                                                                              \
    return atomically(THIS_ATOMIC, SS_LOAD, [=] { return __atomic_load_n(address, __ATOMIC_SEQ_CST); });               \
  }                                                                                                                    \
  HOOK(void, bits, store, uint64_t value, int order) {                                                                 \
    atomically(THIS_ATOMIC, SS_STORE, [=] { return __atomic_exchange_n(address, value, __ATOMIC_SEQ_CST); });          \
  }                                                                                                                    \
  HOOK(void, bits, before_other, int order) {                                                                          \
    if (!runtime.old_token) atomically(THIS_ATOMIC, SS_UPDATE, [=] { return *address; });                              \
  }                                                                                                                    \
  HOOK(Updated, bits, compare, uint64_t expected, uint64_t value, int order, int failureOrder, int weak) {             \
    return compareAndExchange(address, THIS_ATOMIC, {expected, failureOrder, weak != 0}, uint##bits##_t(value));       \
  }                                                                                                                    \
  UPDATE(bits, xchg, __atomic_exchange_n, false)                                                                       \
  UPDATE(bits, add, __atomic_fetch_add, value != 0)                                                                    \
  UPDATE(bits, sub, __atomic_fetch_sub, value != 0)                                                                    \
  UPDATE(bits, and, __atomic_fetch_and, false)                                                                         \
  UPDATE(bits, or, __atomic_fetch_or, false)                                                                           \
  UPDATE(bits, xor, __atomic_fetch_xor, false)                                                                         \
  UPDATE(bits, nand, __atomic_fetch_nand, false)

// NOLINTBEGIN(readability-non-const-parameter): the builtins write through the address.
HOOKS(8)
HOOKS(16)
HOOKS(32)
HOOKS(64)
// NOLINTEND(readability-non-const-parameter)

STREAMSIM_EXPORT void streamsimAtomicBeforeWideLoad(const volatile uint8_t *address) { beforeWide(address, SS_LOAD, CALLER_PC); }
STREAMSIM_EXPORT void streamsimAtomicBeforeWideChange(const volatile uint8_t *address) { beforeWide(address, SS_UPDATE, CALLER_PC); }
STREAMSIM_EXPORT void streamsimAtomicFence(int order) { fence(order); }
