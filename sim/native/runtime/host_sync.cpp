// The host synchronisation that the checker sees. These definitions replace the C library's for
// the whole process, since std::thread and its kin call them from inside the C++ library.
// On the engine's threads, and inside the runtime, they only pass the call on.
#include <cxxabi.h>
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <algorithm>

#include "next.h"
#include "waiting.h"

using namespace streamsim;

namespace {

int acquired(const volatile void *object, int result) {
  if (result == 0 || result == EOWNERDEAD) acquire(uintptr_t(object));
  return result;
}

// Readers of a lock follow only its writers, so what they release has a key of its own.
uintptr_t readersKey(pthread_rwlock_t *lock) { return uintptr_t(lock) + 1; }

int acquiredToWrite(pthread_rwlock_t *lock, int result) {
  if (result == 0) acquire(readersKey(lock));
  return acquired(lock, result);
}

// Another process may hold a lock that is shared, and a spin lock does not say whether it is.
Until untilFor(pthread_mutex_t *lock, Until until) { return lock->__data.__kind & 128 ? Until::kTime : until; }
Until untilFor(pthread_rwlock_t *lock, Until until) { return lock->__data.__shared ? Until::kTime : until; }
Until untilFor(pthread_spinlock_t *, Until until) { return std::min(until, Until::kSignal); }

int64_t nanosecondsOf(const timespec *t) { return t ? std::min<int64_t>(t->tv_sec, 3600) * 1000000000 + t->tv_nsec : 0; }

struct Start {
  void *(*routine)(void *);
  void *argument;
  uintptr_t pc;  // in the routine
};

void *startThread(void *pointer) {
  Start start = *static_cast<Start *>(pointer);
  Thread &thread = self();
  acquire(uintptr_t(pointer));
  dropOrder(exitKey(pthread_self()));  // an earlier thread may have had the same id
  delete static_cast<Start *>(pointer);
  {
    Unwatched unwatched;
    // The stack may have been another thread's.
    forget(thread, {ownStack()});
  }
  thread.start_pc = start.pc;
  return start.routine(start.argument);
}

__thread struct {
  pthread_once_t *control;
  void (*routine)();
  const void *frame;
} once __attribute__((tls_model("initial-exec")));

__attribute__((constructor)) void checkInterposition() {
  runtime.sees_threads = dlsym(RTLD_DEFAULT, "pthread_create") != reinterpret_cast<void *>(NEXT(pthread_create));
}

}  // namespace

STREAMSIM_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                                    void *argument) noexcept {
  if (!host()) return NEXT(pthread_create)(thread, attributes, routine, argument);
  becomeConcurrent();
  Start *start = new Start{routine, argument, uintptr_t(routine) + 1};
  release(uintptr_t(start));
  int result = NEXT(pthread_create)(thread, attributes, startThread, start);
  if (result) delete start;
  return result;
}

// Each macro takes the function's name, its parameters and its arguments. The object is called o.
// Some also take the function that notes the outcome.
#define TRIES(name, note, parameters, arguments) \
  STREAMSIM_EXPORT int name parameters {         \
    mayBePolling();                              \
    return note(o, NEXT(name) arguments);        \
  }
#define JOINS(name, until, parameters, arguments)              \
  STREAMSIM_EXPORT int name parameters {                       \
    Blocked blocked(Until::until, CALLER_PC);                  \
    return acquired((void *)exitKey(o), NEXT(name) arguments); \
  }
#define LOCKS(name, until, attempt, note, parameters, arguments) \
  STREAMSIM_EXPORT int name parameters {                  \
    mayBePolling();                                       \
    int result = NEXT(attempt)(o);                        \
    if (result != EBUSY) return note(o, result);          \
    Blocked blocked(untilFor(o, Until::until), CALLER_PC); \
    return note(o, NEXT(name) arguments);                 \
  }
#define RELEASES(name, Object)                     \
  STREAMSIM_EXPORT int name(Object *o) noexcept {  \
    release(uintptr_t(o));                         \
    return NEXT(name)(o);                          \
  }
#define AWAITS_SIGNAL(name, until, parameters, arguments) \
  STREAMSIM_EXPORT int name parameters {           \
    release(uintptr_t(o));                         \
    Blocked blocked(Until::until, CALLER_PC);      \
    int result = NEXT(name) arguments;             \
    acquire(uintptr_t(o));                         \
    return result;                                 \
  }
#define PAUSES(Result, name, parameters, arguments, nanoseconds) \
  STREAMSIM_EXPORT Result name parameters {         \
    if (host()) __atomic_add_fetch(&runtime.slept, nanoseconds, __ATOMIC_RELAXED); \
    letDevicesRun();                                \
    Blocked blocked;                                \
    return NEXT(name) arguments;                    \
  }
#define LOCK_FAMILY(prefix, verb, Object, note)                                                         \
  TRIES(prefix##try##verb, note, (Object * o) noexcept, (o))                                            \
  LOCKS(prefix##verb, kUnlock, prefix##try##verb, note, (Object * o) noexcept, (o))                              \
  LOCKS(prefix##timed##verb, kTime, prefix##try##verb, note, (Object * o, const timespec *t) noexcept, (o, t)) \
  LOCKS(prefix##clock##verb, kTime, prefix##try##verb, note, (Object * o, clockid_t c, const timespec *t) noexcept, (o, c, t))

JOINS(pthread_join, kUnlock, (pthread_t o, void **result), (o, result))
JOINS(pthread_timedjoin_np, kTime, (pthread_t o, void **result, const timespec *t), (o, result, t))
JOINS(pthread_tryjoin_np, kTime, (pthread_t o, void **result) noexcept, (o, result))

LOCK_FAMILY(pthread_mutex_, lock, pthread_mutex_t, acquired)
RELEASES(pthread_mutex_unlock, pthread_mutex_t)
LOCK_FAMILY(pthread_rwlock_, rdlock, pthread_rwlock_t, acquired)
LOCK_FAMILY(pthread_rwlock_, wrlock, pthread_rwlock_t, acquiredToWrite)
TRIES(pthread_spin_trylock, acquired, (pthread_spinlock_t * o) noexcept, (o))
LOCKS(pthread_spin_lock, kUnlock, pthread_spin_trylock, acquired, (pthread_spinlock_t * o) noexcept, (o))
RELEASES(pthread_spin_unlock, pthread_spinlock_t)

STREAMSIM_EXPORT int pthread_rwlock_unlock(pthread_rwlock_t *lock) noexcept {
  release(lock->__data.__cur_writer ? uintptr_t(lock) : readersKey(lock));
  return NEXT(pthread_rwlock_unlock)(lock);
}

// A signal orders nothing by itself, since a wait may return without one. The mutex does.
AWAITS_SIGNAL(pthread_cond_wait, kSignal, (pthread_cond_t * v, pthread_mutex_t *o), (v, o))
AWAITS_SIGNAL(pthread_cond_timedwait, kTime, (pthread_cond_t * v, pthread_mutex_t *o, const timespec *t), (v, o, t))
AWAITS_SIGNAL(pthread_cond_clockwait, kTime, (pthread_cond_t * v, pthread_mutex_t *o, clockid_t c, const timespec *t),
              (v, o, c, t))

PAUSES(int, sched_yield, () noexcept, (), 0)
PAUSES(unsigned, sleep, (unsigned seconds), (seconds), seconds * 1000000000ll)
PAUSES(int, usleep, (useconds_t microseconds), (microseconds), microseconds * 1000ll)
PAUSES(int, nanosleep, (const timespec *t, timespec *left), (t, left), nanosecondsOf(t))
PAUSES(int, clock_nanosleep, (clockid_t c, int flags, const timespec *t, timespec *left), (c, flags, t, left),
       flags ? 0 : nanosecondsOf(t))

STREAMSIM_EXPORT int pthread_once(pthread_once_t *control, void (*routine)()) {
  if (!host()) return NEXT(pthread_once)(control, routine);
  once = {control, routine, __builtin_frame_address(0)};
  return acquired(control, NEXT(pthread_once)(control, [] {
                    auto mine = once;
                    Bridge bridge(__builtin_frame_address(0), mine.frame);
                    mine.routine();
                    release(uintptr_t(mine.control));
                  }));
}

// Futures and C++20's waits order through atomics, which we see, and sleep in a futex.
STREAMSIM_EXPORT long syscall(long number, ...) noexcept {
  va_list list;
  va_start(list, number);
  long a[6];
  for (long &argument : a) argument = va_arg(list, long);
  va_end(list);
  auto pass = [&] { return NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]); };
  int command = a[1] & FUTEX_CMD_MASK;
  if (number != SYS_futex || (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET)) return pass();
  Blocked blocked(a[3] ? Until::kTime : Until::kSignal, CALLER_PC);
  return pass();
}

// A function's static variables are initialised by whichever thread comes first.
STREAMSIM_EXPORT int __wrap___cxa_guard_acquire(__cxxabiv1::__guard *guard) {
  int first = __cxxabiv1::__cxa_guard_acquire(guard);
  if (!first) acquire(uintptr_t(guard));
  return first;
}

STREAMSIM_EXPORT void __wrap___cxa_guard_release(__cxxabiv1::__guard *guard) {
  release(uintptr_t(guard));
  __cxxabiv1::__cxa_guard_release(guard);
}
