// The rest of what -fsanitize=thread makes a program call. We define these in place of ThreadSanitizer.
#include <stdarg.h>

#include "ordering.h"
#include "thread.h"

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

__attribute__((constructor)) void watchMainThread() {
  runtime.instrumented = true;
  self();
}

}  // namespace
