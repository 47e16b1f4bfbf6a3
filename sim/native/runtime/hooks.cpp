// The rest of what -fsanitize=thread makes a program call. We define these in place of ThreadSanitizer.
#include <stdarg.h>

#include "scheduled_atomics.h"

using namespace streamsim;

STREAMSIM_EXPORT void __tsan_read_range(void *address, size_t size) { record(address, size, SS_READ, CALLER_PC); }
STREAMSIM_EXPORT void __tsan_write_range(void *address, size_t size) { record(address, size, SS_WRITE, CALLER_PC); }

// The calls that package irpatch adds.
#define PATCHED(name, kind, condition)                                         \
  STREAMSIM_EXPORT void name(size_t size, ...) {                               \
    va_list rest;                                                              \
    va_start(rest, size);                                                      \
    if (condition) record(va_arg(rest, const void *), size, kind, CALLER_PC);  \
    va_end(rest);                                                              \
  }
PATCHED(streamsimRead, SS_READ, true)
PATCHED(streamsimDroppedRead, SS_READ, checksAll())
PATCHED(streamsimWrite, SS_WRITE, true)

// A destructor stores the pointer that is already there, before it joins the object's threads.
STREAMSIM_EXPORT void __tsan_vptr_update(void **address, void *value) {
  if (*address != value) record(address, sizeof value, SS_WRITE, CALLER_PC);
}

STREAMSIM_EXPORT void __tsan_func_entry(void *) {}
STREAMSIM_EXPORT void __tsan_func_exit() {}
STREAMSIM_EXPORT void __tsan_ignore_thread_begin() {}
STREAMSIM_EXPORT void __tsan_ignore_thread_end() {}

STREAMSIM_EXPORT void __tsan_release(void *key) { release(uintptr_t(key)); }
STREAMSIM_EXPORT void __tsan_acquire(void *key) { acquire(uintptr_t(key)); }
STREAMSIM_EXPORT void streamsimRelease(const void *key) { release(uintptr_t(key)); }
STREAMSIM_EXPORT void streamsimAcquire(const void *key) { acquire(uintptr_t(key)); }

namespace {

template <class Operation>
auto atomically(const volatile void *address, size_t size, uintptr_t pc, int kind, int order, Operation operation,
                bool changes = true) {
  maySignalKernels(address, pc);
  if (isScheduled()) {
    Atomic atomic = {address, size, pc, order};
    decltype(operation()) result = 0;
    if (!changes) return updateScheduled(atomic, order, [&] { return result = operation(), true; }), result;
    if (kind == SS_LOAD) {
      const std::optional<uint64_t> picked = beforeLoad(atomic);
      return picked ? decltype(result)(*picked) : operation();
    }
    beforeChange(atomic, kind);
    result = operation();
    afterChange(atomic, result);
    return result;
  }
  if (kind == SS_LOAD) maySpinOn(address, size, pc);
  AtomicOperation noted(address, size, pc, kind != SS_LOAD && releases(order), kind != SS_STORE && acquires(order));
  auto result = operation();
  noted.was(kind, order);
  return result;
}

template <class T>
bool exchange(volatile T *address, T *expected, T value, uintptr_t pc, int success, int failure) {
  maySignalKernels(address, pc);
  if (isScheduled()) {
    bool swapped = false;
    updateScheduled({address, sizeof value, pc, success}, failure, [&] {
      return swapped = __atomic_compare_exchange_n(address, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    });
    return swapped;
  }
  AtomicOperation noted(address, sizeof value, pc, releases(success), acquires(success) || acquires(failure));
  bool swapped = __atomic_compare_exchange_n(address, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  swapped || runtime.old_token ? noted.was(SS_UPDATE, success) : noted.was(SS_LOAD, failure);
  return swapped;
}

__attribute__((constructor)) void watchMainThread() {
  runtime.instrumented = true;
  self();
}

}  // namespace

#define UPDATE(bits, name, builtin, changes)                                                                   \
  STREAMSIM_EXPORT uint##bits##_t __tsan_atomic##bits##_##name(volatile uint##bits##_t *address,           \
                                                               uint##bits##_t value, int order) {          \
    return atomically(address, bits / 8, CALLER_PC, SS_UPDATE, order,                                      \
                      [=] { return builtin(address, value, __ATOMIC_SEQ_CST); }, changes);                 \
  }
#define SWAP(bits, name, Result, Expected, expected, result)                                               \
  STREAMSIM_EXPORT Result __tsan_atomic##bits##_compare_exchange_##name(                                   \
      volatile uint##bits##_t *address, Expected old, uint##bits##_t value, int order, int failure) {      \
    bool swapped = exchange(address, expected, value, CALLER_PC, order, failure);                          \
    (void)swapped;                                                                                         \
    return result;                                                                                         \
  }
#define ATOMICS(bits)                                                                                      \
  STREAMSIM_EXPORT uint##bits##_t __tsan_atomic##bits##_load(const volatile uint##bits##_t *address, int order) { \
    return atomically(address, bits / 8, CALLER_PC, SS_LOAD, order,                                        \
                      [=] { return __atomic_load_n(address, __ATOMIC_SEQ_CST); });                         \
  }                                                                                                        \
  STREAMSIM_EXPORT void __tsan_atomic##bits##_store(volatile uint##bits##_t *address, uint##bits##_t value, \
                                                    int order) {                                           \
    atomically(address, bits / 8, CALLER_PC, SS_STORE, order,                                              \
               [=] { return __atomic_exchange_n(address, value, __ATOMIC_SEQ_CST); });                     \
  }                                                                                                        \
  UPDATE(bits, exchange, __atomic_exchange_n, false)                                                       \
  UPDATE(bits, fetch_add, __atomic_fetch_add, value != 0)                                                  \
  UPDATE(bits, fetch_sub, __atomic_fetch_sub, value != 0)                                                  \
  UPDATE(bits, fetch_and, __atomic_fetch_and, false)                                                       \
  UPDATE(bits, fetch_or, __atomic_fetch_or, false)                                                         \
  UPDATE(bits, fetch_xor, __atomic_fetch_xor, false)                                                       \
  UPDATE(bits, fetch_nand, __atomic_fetch_nand, false)                                                     \
  SWAP(bits, strong, int, uint##bits##_t *, old, swapped)                                                  \
  SWAP(bits, weak, int, uint##bits##_t *, old, swapped)                                                    \
  SWAP(bits, val, uint##bits##_t, uint##bits##_t, &old, old)
ATOMICS(8)
ATOMICS(16)
ATOMICS(32)
ATOMICS(64)

STREAMSIM_EXPORT void __tsan_atomic_thread_fence(int order) { fence(order); }
STREAMSIM_EXPORT void __tsan_atomic_signal_fence(int) {}
