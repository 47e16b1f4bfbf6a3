#include "scheduled_life.h"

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
