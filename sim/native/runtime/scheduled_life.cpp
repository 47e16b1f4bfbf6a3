#include "scheduled_life.h"

#include <sys/mman.h>

#include <set>

#include "channel.h"
#include "process.h"

namespace streamsim {

void (*announceHeldLocks)();
void (*awaitOtherThreads)();

namespace {

std::atomic<bool> tried;

// What the threads that have ended have left.
struct Remains {
  std::set<uintptr_t> stacks;  // by their ends
  std::vector<Span> quarantine;
  size_t quarantined = 0;  // bytes
};

Remains &remains() {
  static auto *only = new Remains;
  return *only;
}

}  // namespace

// A thread that has started behind our back could never be scheduled.
void trySchedule(Thread &thread) {
  if (tried.exchange(true) || !runtime.instrumented || !runtime.sees_threads || runtime.framework) return;
  if (!hooksFit() || countThreads() != 1) return;
  schedule(thread);
}

void schedule(Thread &thread) {
  openScheduledLink(thread.caller);
  if (!scheduled) return;
  reinterpret_cast<Port *>(thread.caller.thread)->setOwner(&thread);
  noteFaultHandlers();
  catchFaults();
  noteOpened();
}

void forgetScheduler(Thread *survivor) {
  scheduled = false;
  opened = tried = false;
  runtime.concurrent = 0;
  if (survivor) survivor->caller.thread = 0;
}

void becomeConcurrent() {
  if (__atomic_load_n(&runtime.concurrent, __ATOMIC_SEQ_CST) != 0) return;
  if (host() && !opened) {
    Thread &thread = *watched;
    flush(thread);
    const Unwatched unwatched;
    trySchedule(thread);
  }
  __atomic_store_n(&runtime.concurrent, 1, __ATOMIC_SEQ_CST);
  if (scheduled && host()) announceHeldLocks();
}

void leaveRemains(Thread &thread) {
  constexpr size_t kMostBlocks = 4096, kMostBytes = 32 << 20;
  Remains &left = remains();
  left.stacks.insert(ownStack().end);
  left.quarantine.insert(left.quarantine.end(), thread.quarantine.begin(), thread.quarantine.end());
  left.quarantined += thread.quarantined;
  thread.quarantine.clear();
  if (left.quarantine.size() < kMostBlocks && left.quarantined < kMostBytes) return;
  thread.quarantine.swap(left.quarantine);  // so that the thread frees them all
  left.quarantined = 0;
}

pthread_attr_t withUnusedStack(const pthread_attr_t *attributes) {
  constexpr size_t kMostStacks = 256, kGuard = 64 << 10;
  static size_t given;
  pthread_attr_t copy;
  if (attributes) {
    copy = *attributes;  // The C library's may be copied, as long as only one of the two is destroyed.
  } else {
    pthread_attr_init(&copy);
  }
  void *bottom = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&copy, &bottom, &size);
  const bool hasOwnStack = uintptr_t(bottom) + size != 0;
  if (hasOwnStack || given == kMostStacks) return copy;

  pthread_attr_getstacksize(&copy, &size);
  void *mapped = mmap(nullptr, kGuard + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (mapped == MAP_FAILED) return copy;
  mprotect(mapped, kGuard, PROT_NONE);
  pthread_attr_setstack(&copy, static_cast<char *>(mapped) + kGuard, size);
  given++;
  return copy;
}

bool wasStack(Span stack) { return remains().stacks.count(stack.end) != 0; }

std::vector<ss_range> takeLastAccesses(Thread *thread) {
  std::vector<ss_range> ranges;
  if (!thread || thread->logBusy.exchange(true)) return ranges;
  thread->log.drain(ranges, runtime.max_ranges);
  thread->logBusy = false;
  return ranges;
}

int concludeScheduled(Thread *ending, bool failing) {
  if (ending && ending->role == Thread::kKernel) say("the program exited in a kernel, so the work left is not checked");
  if (!ending || ending->role == Thread::kKernel) return 0;
  const Unwatched unwatched;
  flushBeforeCall(*ending);
  const int status = ask(ending->caller, goExit, failing);
  closeLink();
  if (halting) trap();
  return status;
}

}  // namespace streamsim
