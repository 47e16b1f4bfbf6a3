// Turns a kernel's crash into a device fault, and reports the findings of a host that crashes.
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "process.h"

namespace streamsim {
namespace {

constexpr int kLaunchFailure = 719;
constexpr int kSignals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT};
// Ctrl-C is not among these, since it should stop a program at once.
constexpr int kTerminations[] = {SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2, SIGILL, SIGTRAP};
constexpr int kSecondsToConclude = 30;

struct sigaction previous[NSIG];
bool unhandled[NSIG];  // by the program, before Go set handlers of its own

// A stale value often ends in a failed assertion, with the access that explains it still in the
// log. A signal handler cannot enter the engine, so a thread stands by to do that for it.
Thread *crashed;
sem_t requested, finished;

void *standBy(void *) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  while (sem_wait(&requested)) {
  }
  conclude(crashed, true);
  sem_post(&finished);
  return nullptr;
}

void die(int signal) {
  ::signal(signal, SIG_DFL);
  raise(signal);
}

void concludeAndDie(int signal, Thread *thread) {
  concludeFromHandler(thread);
  die(signal);
}

void onFault(int signal, siginfo_t *info, void *context) {
  Thread *thread = watched;
  uintptr_t address = uintptr_t(info->si_addr);
  if (thread && thread->role == Thread::kKernel) {
    if (signal == SIGABRT) failKernel(kLaunchFailure, "it aborted");
    failKernelAt(address);
  }
  if (signal == SIGSEGV && runtime.guarded_begin <= address && address < runtime.guarded_end) {
    say("the program touched protected device memory; call orMemoryUnprotect first (rule B22)");
  }
  if (thread && opened && unhandled[signal]) return concludeAndDie(signal, thread);
  passOn(previous[signal], signal, info, context);
}

bool hasDefaultAction(int signal) {
  struct sigaction action;
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL;
}

}  // namespace

void passOn(const struct sigaction &next, int signal, siginfo_t *info, void *context) {
  if (next.sa_flags & SA_SIGINFO) {
    next.sa_sigaction(signal, info, context);
  } else if (next.sa_handler != SIG_DFL && next.sa_handler != SIG_IGN) {
    next.sa_handler(signal);
  } else {
    die(signal);
  }
}

void concludeFromHandler(Thread *interrupted) {
  watched = nullptr;
  crashed = interrupted;
  sem_post(&requested);
  timespec deadline;  // the crash may have left a lock held
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += kSecondsToConclude;
  while (sem_timedwait(&finished, &deadline) && errno == EINTR) {
  }
}

// A second signal kills at once, as does one that interrupts the engine.
void onTermination(int signal) {
  if (watched && watched->role == Thread::kHost && openedHere()) concludeFromHandler(watched);
  die(signal);
}

// The child of a fork may have the handlers already.
static bool caught;

void noteFaultHandlers() {
  if (caught) return;
  for (int signal : kSignals) unhandled[signal] = hasDefaultAction(signal);
}

void catchFaults() {
  sem_init(&requested, 0, 0);
  sem_init(&finished, 0, 0);
  pthread_t helper;
  if (pthread_create(&helper, nullptr, standBy, nullptr) == 0) pthread_detach(helper);
  if (caught) return;
  caught = true;

  struct sigaction action = {};
  action.sa_sigaction = onFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (int signal : kSignals) sigaction(signal, &action, &previous[signal]);

  action.sa_handler = onTermination;
  action.sa_flags = SA_ONSTACK | SA_NODEFER | SA_RESETHAND;
  for (int signal : kTerminations) {
    if (hasDefaultAction(signal)) sigaction(signal, &action, nullptr);
  }
}

}  // namespace streamsim
