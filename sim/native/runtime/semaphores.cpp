// Semaphores. A wait follows the one post whose unit it takes, and not every post so far.
#include <semaphore.h>

#include "next.h"
#include "ordering.h"
#include "process.h"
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

template <class Wait>
int await(sem_t *semaphore, Until until, uintptr_t pc, Wait wait) {
  mayBePolling();
  const Blocked blocked(until, pc);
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

STREAMSIM_EXPORT int sem_trywait(sem_t *semaphore) noexcept {
  mayBePolling();
  return taken(semaphore, NEXT(sem_trywait)(semaphore));
}

STREAMSIM_EXPORT int sem_wait(sem_t *semaphore) {
  return await(semaphore, Until::kSignal, CALLER_PC, [=] { return NEXT(sem_wait)(semaphore); });
}

STREAMSIM_EXPORT int sem_timedwait(sem_t *semaphore, const timespec *deadline) {
  return await(semaphore, Until::kTime, CALLER_PC, [=] { return NEXT(sem_timedwait)(semaphore, deadline); });
}

STREAMSIM_EXPORT int sem_clockwait(sem_t *semaphore, clockid_t clock, const timespec *deadline) {
  return await(semaphore, Until::kTime, CALLER_PC, [=] { return NEXT(sem_clockwait)(semaphore, clock, deadline); });
}
