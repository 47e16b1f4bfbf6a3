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
#include "scheduled.h"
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

// What a lock's function is to the scheduler.
template <class Lock>
int lockAs(LockKind, Lock *lock, Limit limit, uintptr_t pc) { return lockScheduled(lock, limit, pc); }
int lockAs(LockKind kind, pthread_rwlock_t *lock, Limit limit, uintptr_t pc) { return lockScheduled(lock, kind, limit, pc); }

int locked(const volatile void *lock, LockKind kind, int result) {
  if (result == 0 || result == EOWNERDEAD) noteLocked(lock, kind);
  return result;
}

int64_t wholeNanosecondsOf(const timespec *t) { return std::min<int64_t>(t->tv_sec, INT32_MAX) * 1000000000 + t->tv_nsec; }

// The C library answers a sleep that is not valid.
int sleepFor(clockid_t clock, int flags, const timespec *t, timespec *left, uintptr_t pc) {
  if (!t || t->tv_sec < 0 || t->tv_nsec < 0 || t->tv_nsec >= 1000000000) return kUnscheduled;
  int error = sleepScheduled(flags ? limitUntil(clock, t) : wholeNanosecondsOf(t), pc);
  if (error == EINTR && left && !flags) *left = {};
  return error;
}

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

// Returns the result of a call that the scheduler has served.
#define SCHEDULED(attempt) \
  if (int served = attempt; served != kUnscheduled) return served

STREAMSIM_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                                    void *argument) noexcept {
  if (!host()) return NEXT(pthread_create)(thread, attributes, routine, argument);
  becomeConcurrent();
  SCHEDULED(createScheduled(thread, attributes, routine, argument, CALLER_PC));
  Start *start = new Start{routine, argument, uintptr_t(routine) + 1};
  release(uintptr_t(start));
  int result = NEXT(pthread_create)(thread, attributes, startThread, start);
  if (result) delete start;
  return result;
}

// Each macro takes the function's name, its parameters and its arguments. The object is called o.
// Some also take the function that notes the outcome, and how long a scheduled call may wait.
#define TRIES(name, kind, note, parameters, arguments) \
  STREAMSIM_EXPORT int name parameters {         \
    SCHEDULED(lockAs(kind, o, kNoWait, CALLER_PC)); \
    mayBePolling();                              \
    return locked(o, kind, note(o, NEXT(name) arguments)); \
  }
#define JOINS(name, until, limit, parameters, arguments)       \
  STREAMSIM_EXPORT int name parameters {                       \
    SCHEDULED(joinScheduled(o, result, limit, CALLER_PC));     \
    Blocked blocked(Until::until, CALLER_PC);                  \
    return acquired((void *)exitKey(o), NEXT(name) arguments); \
  }
#define LOCKS(name, kind, until, limit, attempt, note, parameters, arguments) \
  STREAMSIM_EXPORT int name parameters {                  \
    SCHEDULED(lockAs(kind, o, limit, CALLER_PC));         \
    mayBePolling();                                       \
    int result = NEXT(attempt)(o);                        \
    if (result != EBUSY) return locked(o, kind, note(o, result)); \
    Blocked blocked(untilFor(o, Until::until), CALLER_PC); \
    return locked(o, kind, note(o, NEXT(name) arguments)); \
  }
#define RELEASES(name, Object)                     \
  STREAMSIM_EXPORT int name(Object *o) noexcept {  \
    SCHEDULED(unlockScheduled(o, CALLER_PC));      \
    noteUnlocked(o);                               \
    release(uintptr_t(o));                         \
    return NEXT(name)(o);                          \
  }
#define AWAITS_SIGNAL(name, until, limit, parameters, arguments) \
  STREAMSIM_EXPORT int name parameters {           \
    SCHEDULED(waitScheduled(v, o, limit, CALLER_PC)); \
    release(uintptr_t(o));                         \
    Blocked blocked(Until::until, CALLER_PC);      \
    int result = NEXT(name) arguments;             \
    acquire(uintptr_t(o));                         \
    return result;                                 \
  }
#define PAUSES(Result, name, parameters, arguments, nanoseconds, scheduledSleep, interrupted) \
  STREAMSIM_EXPORT Result name parameters {         \
    if (int error = scheduledSleep; error != kUnscheduled) return error ? (errno = error, interrupted) : 0; \
    if (host()) __atomic_add_fetch(&runtime.slept, nanoseconds, __ATOMIC_RELAXED); \
    letDevicesRun();                                \
    Blocked blocked;                                \
    return NEXT(name) arguments;                    \
  }
#define LOCK_FAMILY(prefix, verb, Object, kind, note)                                                   \
  TRIES(prefix##try##verb, kind, note, (Object * o) noexcept, (o))                                      \
  LOCKS(prefix##verb, kind, kUnlock, kForever, prefix##try##verb, note, (Object * o) noexcept, (o))     \
  LOCKS(prefix##timed##verb, kind, kTime, limitUntil(CLOCK_REALTIME, t), prefix##try##verb, note,       \
        (Object * o, const timespec *t) noexcept, (o, t))                                               \
  LOCKS(prefix##clock##verb, kind, kTime, limitUntil(c, t), prefix##try##verb, note,                    \
        (Object * o, clockid_t c, const timespec *t) noexcept, (o, c, t))

JOINS(pthread_join, kUnlock, kForever, (pthread_t o, void **result), (o, result))
JOINS(pthread_timedjoin_np, kTime, limitUntil(CLOCK_REALTIME, t), (pthread_t o, void **result, const timespec *t), (o, result, t))
JOINS(pthread_tryjoin_np, kTime, kNoWait, (pthread_t o, void **result) noexcept, (o, result))

LOCK_FAMILY(pthread_mutex_, lock, pthread_mutex_t, kMutex, acquired)
RELEASES(pthread_mutex_unlock, pthread_mutex_t)
LOCK_FAMILY(pthread_rwlock_, rdlock, pthread_rwlock_t, kReader, acquired)
LOCK_FAMILY(pthread_rwlock_, wrlock, pthread_rwlock_t, kWriter, acquiredToWrite)
TRIES(pthread_spin_trylock, kMutex, acquired, (pthread_spinlock_t * o) noexcept, (o))
LOCKS(pthread_spin_lock, kMutex, kUnlock, kForever, pthread_spin_trylock, acquired, (pthread_spinlock_t * o) noexcept, (o))
RELEASES(pthread_spin_unlock, pthread_spinlock_t)

STREAMSIM_EXPORT int pthread_rwlock_unlock(pthread_rwlock_t *lock) noexcept {
  SCHEDULED(unlockScheduled(lock, CALLER_PC));
  noteUnlocked(lock);
  release(lock->__data.__cur_writer ? uintptr_t(lock) : readersKey(lock));
  return NEXT(pthread_rwlock_unlock)(lock);
}

// A signal orders nothing by itself, since a wait may return without one. The mutex does.
AWAITS_SIGNAL(pthread_cond_wait, kSignal, kForever, (pthread_cond_t * v, pthread_mutex_t *o), (v, o))
AWAITS_SIGNAL(pthread_cond_timedwait, kTime, limitUntil(clockOf(v), t), (pthread_cond_t * v, pthread_mutex_t *o, const timespec *t),
              (v, o, t))
AWAITS_SIGNAL(pthread_cond_clockwait, kTime, limitUntil(c, t), (pthread_cond_t * v, pthread_mutex_t *o, clockid_t c, const timespec *t),
              (v, o, c, t))

PAUSES(int, sched_yield, () noexcept, (), 0, yieldScheduled(CALLER_PC), -1)
PAUSES(unsigned, sleep, (unsigned seconds), (seconds), seconds * 1000000000ll, sleepScheduled(seconds * 1000000000ll, CALLER_PC), 1)
PAUSES(int, usleep, (useconds_t microseconds), (microseconds), microseconds * 1000ll, sleepScheduled(microseconds * 1000ll, CALLER_PC), -1)
PAUSES(int, nanosleep, (const timespec *t, timespec *left), (t, left), nanosecondsOf(t), sleepFor(CLOCK_MONOTONIC, 0, t, left, CALLER_PC), -1)
PAUSES(int, clock_nanosleep, (clockid_t c, int flags, const timespec *t, timespec *left), (c, flags, t, left),
       flags ? 0 : nanosecondsOf(t), sleepFor(c, flags, t, left, CALLER_PC), EINTR)

STREAMSIM_EXPORT int pthread_once(pthread_once_t *control, void (*routine)()) {
  if (!host()) return NEXT(pthread_once)(control, routine);
  SCHEDULED(onceScheduled(control, routine, __builtin_frame_address(0), CALLER_PC));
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
  if (long result; number == SYS_futex && futexScheduled(a, CALLER_PC, &result)) return result;
  int command = a[1] & FUTEX_CMD_MASK;
  if (number != SYS_futex || (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET)) return pass();
  Blocked blocked(a[3] ? Until::kTime : Until::kSignal, CALLER_PC);
  return pass();
}

// A function's static variables are initialised by whichever thread comes first.
STREAMSIM_EXPORT int __wrap___cxa_guard_acquire(__cxxabiv1::__guard *guard) {
  if (isScheduled()) change(uintptr_t(guard), CALLER_PC);
  int first = __cxxabiv1::__cxa_guard_acquire(guard);
  if (!first) acquire(uintptr_t(guard));
  return first;
}

STREAMSIM_EXPORT void __wrap___cxa_guard_release(__cxxabiv1::__guard *guard) {
  if (isScheduled()) change(uintptr_t(guard), CALLER_PC);
  release(uintptr_t(guard));
  __cxxabiv1::__cxa_guard_release(guard);
}
