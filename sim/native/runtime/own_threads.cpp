// Keeps the runtime's own threads, and Go's, from holding the process open.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <atomic>

#include "process.h"

int createThread(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *) __asm__("__real_pthread_create");

namespace streamsim {
namespace {

std::atomic<int> ownThreads;  // None of them ever ends.

struct Start {
  void *(*routine)(void *);
  void *argument;
  Span signalStack;  // The system may deliver the program's signals here too.
  unsigned long timerSlack;  // in nanoseconds, or 0 to keep that of its parent
};

// Go's second thread is its monitor. Calls in quick succession keep that waking every 20 µs, which
// costs a framework a tenth of its time. It is allowed to oversleep, and the threads that it starts are not.
unsigned long timerSlackOfNextThread() {
  constexpr unsigned long kUsual = 50'000, kOfMonitor = 2'000'000;
  if (!runtime.framework) return 0;
  return ownThreads == 1 ? kOfMonitor : kUsual;
}

// It runs beside the program, so it allocates and frees nothing: the program's addresses would then depend on timing.
void *runOwnThread(void *pointer) {
  const Start &start = *static_cast<Start *>(pointer);
  useSignalStack(start.signalStack);
  if (start.timerSlack != 0) prctl(PR_SET_TIMERSLACK, start.timerSlack);
  return start.routine(start.argument);
}

// The C library exits when the last thread ends, which the engine's never do.
void *exitAfterLastThread(void * /*unused*/) {
  constexpr useconds_t kInterval = 1000;
  for (;; usleep(kInterval)) {
    const long own = ownThreads;
    if (countThreads() == own + 1) exit(0);  // The main thread is counted even after its end.
  }
}

// A thread's keys are destroyed when it leaves by pthread_exit, and not when the process exits.
void mainThreadEnded(void * /*unused*/) {
  if (scheduled) return;  // The main thread then stays, and exits for itself.
  const Unwatched unwatched;
  pthread_t watcher;
  if (pthread_create(&watcher, nullptr, exitAfterLastThread, nullptr) == 0) pthread_detach(watcher);
}

__attribute__((constructor)) void watchForMainThreadsEnd() {
  pthread_atfork(nullptr, nullptr, [] { ownThreads = 0; });
  pthread_key_t key;
  if (gettid() == getpid() && pthread_key_create(&key, mainThreadEnded) == 0) pthread_setspecific(key, &ownThreads);
}

}  // namespace

long countThreads() {
  FILE *status = fopen("/proc/self/status", "re");
  if (!status) return 0;
  constexpr char kField[] = "Threads:";
  char line[256];
  long count = 0;
  while (fgets(line, sizeof line, status)) {
    if (__builtin_strncmp(line, kField, sizeof kField - 1) == 0) count = strtol(line + sizeof kField, nullptr, 10);
  }
  (void)fclose(status);
  return count;
}

}  // namespace streamsim

int streamsim::createOwnThread(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *), void *argument) {
  auto *start = new streamsim::Start{routine, argument, newSignalStack(), streamsim::timerSlackOfNextThread()};
  const int error = createThread(thread, attributes, streamsim::runOwnThread, start);
  if (error == 0) {
    streamsim::ownThreads++;
  } else {
    delete start;
  }
  return error;
}
