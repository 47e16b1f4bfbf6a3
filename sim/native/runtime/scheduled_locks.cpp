// The locks and conditions of a scheduled program. The C library still keeps each lock's state, and so its checks.
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "next.h"
#include "scheduled.h"

namespace streamsim {
namespace {

// These are bits of the C library's own.
constexpr int kMutexType = 3, kMutexShared = 128, kConditionShared = 1, kConditionMonotonic = 2;

struct Held {
  const volatile void *lock;
  LockKind kind;
  bool recursive;
};

// Only one thread uses it.
std::vector<Held> &heldAlone() {
  static auto *held = new std::vector<Held>;
  return *held;
}

bool isOwnedHere(const pthread_mutex_t *mutex) { return mutex->__data.__owner != 0 && mutex->__data.__owner == gettid(); }

// The search cannot reorder what another process does.
bool isPrivate(bool shared) {
  if (shared) doubt("the program uses a lock that it shares with another process");
  return !shared;
}

uintptr_t keyOf(const volatile void *lock) { return uintptr_t(lock); }

// Each of OpenMP's conditions has one waiter, which looks again when it wakes. So a
// semaphore does as well, and the search need not try a signal both before and after a wait.
int waitInOpenMP(pthread_cond_t *condition, pthread_mutex_t *mutex, uintptr_t pc) {
  NEXT(pthread_mutex_unlock)(mutex);
  call(enterScheduler("a wait", pc), goSuspend, keyOf(condition));
  enterOpenMP(pc);
  return NEXT(pthread_mutex_lock)(mutex);
}

// Returns whether the C library should hear of the signal too, for a thread that is not scheduled.
bool wake(pthread_cond_t *condition, bool all, uintptr_t pc) {
  if (!isScheduled()) return true;
  if (!inOpenMP(pc)) {
    call(enterScheduler("pthread_cond_signal", pc), goSignal, keyOf(condition), all);
    return true;
  }
  // The library holds a lock that the scheduler does not know of, so the step waits for the thread's next call.
  Thread &thread = *watched;
  const Unwatched unwatched;
  post(thread.caller, goResume, keyOf(condition));
  return false;
}

// Tells the driver of the locks that the only thread has taken so far. That may come in the middle of a runtime call.
void announceLocksHeldAlone() {
  const ss_caller interrupted = watched->caller;
  for (const Held held : heldAlone()) {
    if (!held.recursive) takeLock(held.lock, held.kind, kForever, 0);
  }
  heldAlone().clear();
  watched->caller = interrupted;
}

__attribute__((constructor)) void install() { announceHeldLocks = announceLocksHeldAlone; }

}  // namespace

void noteLocked(const volatile void *lock, LockKind kind) {
  if (!host() || runtime.concurrent != 0) return;
  const Unwatched unwatched;
  const bool again = std::any_of(heldAlone().begin(), heldAlone().end(), [=](Held held) { return held.lock == lock; });
  heldAlone().push_back({lock, kind, again && kind == kMutex});
}

void noteUnlocked(const volatile void *lock) {
  if (!host() || runtime.concurrent != 0) return;
  const Unwatched unwatched;
  std::vector<Held> &held = heldAlone();
  const auto found = std::find_if(held.rbegin(), held.rend(), [=](Held one) { return one.lock == lock; });
  if (found != held.rend()) held.erase(std::next(found).base());
}

int takeLock(const volatile void *lock, LockKind kind, Limit limit, uintptr_t pc) {
  if (call(enterScheduler("a lock", pc), goLock, keyOf(lock), kind, limit) != 0) return 0;
  if (limit == kNoWait) return EBUSY;
  passTime(limit);
  return ETIMEDOUT;
}

void giveLock(const volatile void *lock, LockKind kind, uintptr_t pc) {
  call(enterScheduler("an unlock", pc), goUnlock, keyOf(lock), kind);
}

int lockScheduled(pthread_mutex_t *mutex, Limit limit, uintptr_t pc) {
  if (!isScheduled() || !isPrivate((mutex->__data.__kind & kMutexShared) != 0)) return kUnscheduled;
  const int type = mutex->__data.__kind & kMutexType;
  const bool knowsItsOwner = type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK;
  if (inOpenMP(pc) || (knowsItsOwner && isOwnedHere(mutex))) {
    return limit == kNoWait ? NEXT(pthread_mutex_trylock)(mutex) : NEXT(pthread_mutex_lock)(mutex);
  }
  const int error = takeLock(mutex, kMutex, limit, pc);
  return error != 0 ? error : NEXT(pthread_mutex_lock)(mutex);
}

int unlockScheduled(pthread_mutex_t *mutex, uintptr_t pc) {
  if (!isScheduled() || (mutex->__data.__kind & kMutexShared) != 0) return kUnscheduled;
  const int error = NEXT(pthread_mutex_unlock)(mutex);
  if (error == 0 && !inOpenMP(pc) && !isOwnedHere(mutex)) giveLock(mutex, kMutex, pc);
  return error;
}

int lockScheduled(pthread_spinlock_t *lock, Limit limit, uintptr_t pc) {
  if (!isScheduled()) return kUnscheduled;
  const int error = takeLock(lock, kMutex, limit, pc);
  return error != 0 ? error : NEXT(pthread_spin_lock)(lock);
}

int unlockScheduled(pthread_spinlock_t *lock, uintptr_t pc) {
  if (!isScheduled()) return kUnscheduled;
  const int error = NEXT(pthread_spin_unlock)(lock);
  giveLock(lock, kMutex, pc);
  return error;
}

int lockScheduled(pthread_rwlock_t *lock, LockKind kind, Limit limit, uintptr_t pc) {
  if (!isScheduled() || !isPrivate(lock->__data.__shared != 0)) return kUnscheduled;
  const int error = takeLock(lock, kind, limit, pc);
  if (error != 0) return error;
  return kind == kWriter ? NEXT(pthread_rwlock_wrlock)(lock) : NEXT(pthread_rwlock_rdlock)(lock);
}

int unlockScheduled(pthread_rwlock_t *lock, uintptr_t pc) {
  if (!isScheduled() || lock->__data.__shared != 0) return kUnscheduled;
  const LockKind kind = lock->__data.__cur_writer != 0 ? kWriter : kReader;
  const int error = NEXT(pthread_rwlock_unlock)(lock);
  if (error == 0) giveLock(lock, kind, pc);
  return error;
}

clockid_t clockOf(const pthread_cond_t *condition) {
  return (condition->__data.__wrefs & kConditionMonotonic) != 0 ? CLOCK_MONOTONIC : CLOCK_REALTIME;
}

int waitScheduled(pthread_cond_t *condition, pthread_mutex_t *mutex, Limit limit, uintptr_t pc) {
  if (!isScheduled()) return kUnscheduled;
  if (inOpenMP(pc)) return waitInOpenMP(condition, mutex, pc);
  if (!isPrivate((condition->__data.__wrefs & kConditionShared) != 0 || (mutex->__data.__kind & kMutexShared) != 0)) return kUnscheduled;
  pthread_testcancel();
  if (const int error = NEXT(pthread_mutex_unlock)(mutex)) return error;
  const bool signalled = call(enterScheduler("pthread_cond_wait", pc), goWait, keyOf(condition), keyOf(mutex), limit) != 0;
  NEXT(pthread_mutex_lock)(mutex);
  pthread_testcancel();
  if (signalled) return 0;
  passTime(limit);
  return ETIMEDOUT;
}

}  // namespace streamsim

using namespace streamsim;

STREAMSIM_EXPORT int pthread_cond_signal(pthread_cond_t *condition) noexcept {
  return wake(condition, false, CALLER_PC) ? NEXT(pthread_cond_signal)(condition) : 0;
}

STREAMSIM_EXPORT int pthread_cond_broadcast(pthread_cond_t *condition) noexcept {
  return wake(condition, true, CALLER_PC) ? NEXT(pthread_cond_broadcast)(condition) : 0;
}
