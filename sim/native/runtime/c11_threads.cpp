// C11's threads. The C library builds them on its pthread functions, but calls those directly and so bypasses ours.
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <threads.h>
#include <time.h>

#include "thread.h"

// The linker keeps this library's calls of pthread_create for the engine's own threads.
int createProgramThread(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *) __asm__("__real_pthread_create");

namespace {

int outcome(int error) {
  switch (error) {
    case 0: return thrd_success;
    case EBUSY: return thrd_busy;
    case ENOMEM: return thrd_nomem;
    case ETIMEDOUT: return thrd_timedout;
    default: return thrd_error;
  }
}

pthread_mutex_t *asPthread(mtx_t *mutex) { return reinterpret_cast<pthread_mutex_t *>(mutex); }
pthread_cond_t *asPthread(cnd_t *condition) { return reinterpret_cast<pthread_cond_t *>(condition); }

struct Start {
  thrd_start_t routine;
  void *argument;
};

// thrd_exit gives its result in the same form.
void *runThread(void *pointer) {
  const Start start = *static_cast<Start *>(pointer);
  delete static_cast<Start *>(pointer);
  return reinterpret_cast<void *>(intptr_t{start.routine(start.argument)});
}

}  // namespace

STREAMSIM_EXPORT int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument) {
  auto *start = new Start{routine, argument};
  const int error = createProgramThread(thread, nullptr, runThread, start);
  if (error != 0) delete start;
  return outcome(error);
}

STREAMSIM_EXPORT int thrd_join(thrd_t thread, int *result) {
  void *value = nullptr;
  const int error = pthread_join(thread, &value);
  if (error == 0 && result) *result = int(intptr_t(value));
  return outcome(error);
}

STREAMSIM_EXPORT void thrd_yield() { sched_yield(); }

STREAMSIM_EXPORT int thrd_sleep(const timespec *duration, timespec *left) {
  const int error = clock_nanosleep(CLOCK_REALTIME, 0, duration, left);
  if (error == 0) return 0;
  return error == EINTR ? -1 : -2;
}

STREAMSIM_EXPORT int mtx_lock(mtx_t *mutex) { return outcome(pthread_mutex_lock(asPthread(mutex))); }
STREAMSIM_EXPORT int mtx_trylock(mtx_t *mutex) { return outcome(pthread_mutex_trylock(asPthread(mutex))); }
STREAMSIM_EXPORT int mtx_unlock(mtx_t *mutex) { return outcome(pthread_mutex_unlock(asPthread(mutex))); }

STREAMSIM_EXPORT int mtx_timedlock(mtx_t *mutex, const timespec *deadline) {
  return outcome(pthread_mutex_timedlock(asPthread(mutex), deadline));
}

STREAMSIM_EXPORT int cnd_signal(cnd_t *condition) { return outcome(pthread_cond_signal(asPthread(condition))); }
STREAMSIM_EXPORT int cnd_broadcast(cnd_t *condition) { return outcome(pthread_cond_broadcast(asPthread(condition))); }

STREAMSIM_EXPORT int cnd_wait(cnd_t *condition, mtx_t *mutex) {
  return outcome(pthread_cond_wait(asPthread(condition), asPthread(mutex)));
}

STREAMSIM_EXPORT int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const timespec *deadline) {
  return outcome(pthread_cond_timedwait(asPthread(condition), asPthread(mutex), deadline));
}

STREAMSIM_EXPORT void call_once(once_flag *flag, void (*routine)()) {
  pthread_once(reinterpret_cast<pthread_once_t *>(flag), routine);
}
