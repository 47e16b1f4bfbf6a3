// Semaphores. A wait follows the one post whose unit it takes, and not every post so far.
#include <semaphore.h>

#include "next.h"
#include "ordering.h"
#include "process.h"
#include "scheduled.h"
#include "waiting.h"

using namespace streamsim;

namespace {

int taken(sem_t *semaphore, int result) {
  if (result != 0 || !synchronises()) return result;
  Thread &thread = *watched;
  const Unwatched unwatched;
  const std::lock_guard<std::mutex> held(lockFor(uintptr_t(semaphore)));
  int left = 0;
  sem_getvalue(semaphore, &left);
  ask(thread.caller, goTake, uintptr_t(semaphore), left);
  return result;
}

int awaitScheduled(sem_t *semaphore, Limit limit, uintptr_t pc) {
  while (untilDone(uintptr_t(semaphore), limit, pc, [=] { return NEXT(sem_trywait)(semaphore) == 0 ? kChanged : kFailed; }) == kFailed) {
    if (limit != kNoWait) pthread_testcancel();
    if (limit == kForever) continue;
    errno = limit == kNoWait ? EAGAIN : ETIMEDOUT;
    return -1;
  }
  return taken(semaphore, 0);
}

template <class Wait>
int await(sem_t *semaphore, Limit limit, uintptr_t pc, Wait wait) {
  if (isScheduled()) {
    if (limit != kForever || !(hasSignalHandlers() || hasRelatives())) return awaitScheduled(semaphore, limit, pc);
    if (awaitScheduled(semaphore, kNoWait, pc) == 0) return 0;
    doubt("a signal or another process may post a semaphore");
  }
  mayBePolling();
  const Blocked blocked(limit == kForever ? Until::kSignal : Until::kTime, pc);
  return taken(semaphore, wait());
}

}  // namespace

STREAMSIM_EXPORT int sem_init(sem_t *semaphore, int shared, unsigned value) noexcept {
  dropOrder(uintptr_t(semaphore));
  return NEXT(sem_init)(semaphore, shared, value);
}

STREAMSIM_EXPORT int sem_post(sem_t *semaphore) noexcept {
  // Signal handlers may post, and cannot enter the engine.
  if (!host() || inSignalHandler() || !synchronises()) return NEXT(sem_post)(semaphore);
  if (isScheduled()) change(uintptr_t(semaphore), CALLER_PC);
  Thread &thread = *watched;
  int error = 0;
  {
    const Unwatched unwatched;
    const std::lock_guard<std::mutex> held(lockFor(uintptr_t(semaphore)));
    if (NEXT(sem_post)(semaphore) == 0) {
      ask(thread.caller, goPost, uintptr_t(semaphore));
      return 0;
    }
    error = errno;
  }
  errno = error;
  return -1;
}

STREAMSIM_EXPORT int sem_getvalue(sem_t *semaphore, int *value) noexcept {
  if (isScheduled()) call(enterScheduler("sem_getvalue", CALLER_PC), goLoad, uintptr_t(semaphore));
  return NEXT(sem_getvalue)(semaphore, value);
}

STREAMSIM_EXPORT int sem_trywait(sem_t *semaphore) noexcept {
  if (isScheduled()) return awaitScheduled(semaphore, kNoWait, CALLER_PC);
  mayBePolling();
  return taken(semaphore, NEXT(sem_trywait)(semaphore));
}

STREAMSIM_EXPORT int sem_wait(sem_t *semaphore) {
  return await(semaphore, kForever, CALLER_PC, [=] { return NEXT(sem_wait)(semaphore); });
}

STREAMSIM_EXPORT int sem_timedwait(sem_t *semaphore, const timespec *deadline) {
  return await(semaphore, limitUntil(CLOCK_REALTIME, deadline), CALLER_PC, [=] { return NEXT(sem_timedwait)(semaphore, deadline); });
}

STREAMSIM_EXPORT int sem_clockwait(sem_t *semaphore, clockid_t clock, const timespec *deadline) {
  return await(semaphore, limitUntil(clock, deadline), CALLER_PC, [=] { return NEXT(sem_clockwait)(semaphore, clock, deadline); });
}
