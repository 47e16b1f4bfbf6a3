#include "cores.h"

#include <semaphore.h>
#include <signal.h>
#include <sys/personality.h>

#include <algorithm>

#include "process.h"

namespace streamsim {
namespace {

constexpr size_t kMostCores = 64;

// One kernel runs at a time, so there is one job.
struct {
  const std::function<void(size_t)> *work;
  std::atomic<size_t> untaken;
  sem_t offered, finished;
  size_t helpers;
} job;

bool doOnePart() {
  size_t left = job.untaken;
  while (left > 0 && !job.untaken.compare_exchange_weak(left, left - 1)) continue;
  if (left > 0) (*job.work)(left - 1);
  return left > 0;
}

void await(sem_t &semaphore) {
  while (sem_wait(&semaphore) != 0) continue;
}

void *help(void * /*unused*/) {
  for (;;) {
    await(job.offered);
    while (doOnePart()) sem_post(&job.finished);
  }
}

// The program's signals go to its own threads. A kernel's faults cannot be blocked.
void startHelpers(size_t count) {
  if (job.helpers == 0) {
    sem_init(&job.offered, 0, 0);
    sem_init(&job.finished, 0, 0);
  }
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  for (; job.helpers < count; job.helpers++) {
    pthread_t helper = {};
    if (createOwnThread(&helper, nullptr, help, nullptr) == 0) pthread_detach(helper);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

size_t countCores() {
  // A search or a debugger has asked for the same addresses in every run, and what other threads map would move them.
  constexpr unsigned long kOnlyAsk = 0xffffffff;
  if ((personality(kOnlyAsk) & ADDR_NO_RANDOMIZE) != 0) return 1;
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? std::min<size_t>(CPU_COUNT(&allowed), kMostCores) : 1;
}

}  // namespace

size_t coresForKernels() {
  static const size_t cores = countCores();
  return cores;
}

void shareAmongCores(size_t count, const std::function<void(size_t)> &work) {
  if (job.helpers + 1 < count) startHelpers(count - 1);
  job.work = &work;
  job.untaken = count;
  for (size_t i = 1; i < count; i++) sem_post(&job.offered);
  while (doOnePart()) count--;
  for (; count > 0; count--) await(job.finished);
}

}  // namespace streamsim
