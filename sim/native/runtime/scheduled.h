// The waits of a scheduled program. The driver decides when each ends, so the C library's own call that follows never blocks.
#pragma once

#include <errno.h>
#include <time.h>

#include "channel.h"
#include "scheduled_life.h"
#include "thread.h"

namespace streamsim {

// Reports whether the calling thread's synchronisation is the scheduler's business. That of a lone thread is not.
inline bool isScheduled() { return scheduled && host() && runtime.concurrent != 0; }

inline Port &portOf(const Thread &thread) { return *reinterpret_cast<Port *>(thread.caller.thread); }

// How long a call may wait, in nanoseconds, or one of these.
using Limit = int64_t;
constexpr Limit kForever = -1, kNoWait = -2;

// Returns the time that is left until a deadline.
Limit limitUntil(clockid_t clock, const timespec *deadline);

// Moves the program's clocks on, as a sleep or a timeout does.
void passTime(int64_t nanoseconds);

// Prepares a step of the calling thread, which the program has asked for at pc.
Thread &enterScheduler(const char *name, uintptr_t pc);

// Takes a step that changes the object at key, in a way that other threads can see.
void change(uintptr_t key, uintptr_t pc);

// As api.Effect.
enum Effect : Word { kFailed, kLooked, kChanged };

// Calls attempt in a step on the object at key, and again after each change of that until it does
// not fail or the time is up. It may be called on another thread, and while Unwatched.
template <class Attempt>
Effect untilDone(uintptr_t key, Limit limit, uintptr_t pc, Attempt attempt) {
  Effect (*invoke)(void *) = [](void *closure) -> Effect { return (*static_cast<Attempt *>(closure))(); };
  const auto effect = Effect(call(enterScheduler("a wait", pc), goAttempt, key, limit, Word(invoke), Word(&attempt)));
  if (effect == kFailed && limit > 0) passTime(limit);
  return effect;
}

// Counts a load that may be one of a spin on something that the scheduler does not see change.
void maySpinOn(const volatile void *address, size_t size, uintptr_t pc);

// Comes before a read or a write of a file, through which threads may be talking to each other.
void beforeUsingFile(int file, bool writes, uintptr_t pc);

// Says why the search cannot be complete.
void doubt(const char *reason);

// Says that the thread uses something through which another may be signalling to it, and that orders nothing.
void noteUnseenSignal();

// As driver.LockKind.
enum LockKind : Word { kMutex, kReader, kWriter };

// Returns 0 once the scheduler has given the thread a lock, or else EBUSY or ETIMEDOUT.
int takeLock(const volatile void *lock, LockKind kind, Limit limit, uintptr_t pc);
void giveLock(const volatile void *lock, LockKind kind, uintptr_t pc);

// These note what a lone thread holds.
void noteLocked(const volatile void *lock, LockKind kind);
void noteUnlocked(const volatile void *lock);

// Reports whether pc is in OpenMP's library, whose own locks and waits order nothing of the program's.
bool inOpenMP(uintptr_t pc);

// Takes the step that comes before each use of the state that OpenMP's library keeps to itself.
void enterOpenMP(uintptr_t pc);

// Sleeps in virtual time, and returns 0, EINTR or kUnscheduled.
int sleepScheduled(int64_t nanoseconds, uintptr_t pc);
int yieldScheduled(uintptr_t pc);

// These stand in for the C library's functions, if the thread is scheduled. Each returns kUnscheduled if it is not.
constexpr int kUnscheduled = -1;
int lockScheduled(pthread_mutex_t *mutex, Limit limit, uintptr_t pc);
int lockScheduled(pthread_spinlock_t *lock, Limit limit, uintptr_t pc);
int lockScheduled(pthread_rwlock_t *lock, LockKind kind, Limit limit, uintptr_t pc);
int unlockScheduled(pthread_mutex_t *mutex, uintptr_t pc);
int unlockScheduled(pthread_spinlock_t *lock, uintptr_t pc);
int unlockScheduled(pthread_rwlock_t *lock, uintptr_t pc);
int waitScheduled(pthread_cond_t *condition, pthread_mutex_t *mutex, Limit limit, uintptr_t pc);
int createScheduled(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *), void *argument, uintptr_t pc);
int joinScheduled(pthread_t thread, void **result, Limit limit, uintptr_t pc);
int onceScheduled(pthread_once_t *control, void (*routine)(), const void *frame, uintptr_t pc);

// Takes the arguments of the system call. It returns false if the call is left to the system, and else sets its result.
bool futexScheduled(const long *arguments, uintptr_t pc, long *result);

// Returns the clock of a condition's deadlines.
clockid_t clockOf(const pthread_cond_t *condition);

}  // namespace streamsim
