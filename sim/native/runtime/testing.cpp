// The calls of streamsim.h that tie findings to a project's tests.
#include "testing.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "live_threads.h"
#include "process.h"
#include "streamsim.h"
#include "streamsim/library.h"
#include "thread.h"

using namespace streamsim;

namespace {

// The first runtime call says whether the program is CUDA's or OpenReg's, so the driver cannot start before it.
struct Early {
  std::vector<std::string> expected;
  bool willFinish = false;
};

// These are never destroyed, since a static object's destructor may make these calls.
Early &early() {
  static auto *asked = new Early;
  return *asked;
}

std::string &drainedText() {
  static auto *text = new std::string;
  return *text;
}

// Returns the calling thread once all that can be checked has been, or null if nothing has run yet.
Thread *checkQueuedWork(uintptr_t pc) {
  if (watched && watched->role != Thread::kHost) {
    say("a kernel or a host function cannot drain or expect findings");
    abort();
  }
  if (!openedHere() || runtime.old_token) return nullptr;
  Thread &thread = self();
  flush(thread);
  thread.caller.pc = placeOfCall(thread, pc);
  call(thread, goFinishQueuedWork);
  return &thread;
}

}  // namespace

void streamsim::announceTesting(ss_caller &from) {
  static std::atomic<bool> announced;
  if (runtime.old_token || announced.exchange(true)) return;
  for (const std::string &kind : early().expected) ask(from, goBeginExpected, kind.c_str());
  if (early().willFinish) ask(from, goWillClose);
}

// A debugger hears even of a signal that the process ignores.
void streamsim::trap() {
  (void)signal(SIGTRAP, SIG_IGN);
  (void)raise(SIGTRAP);
}

void streamsim::halt() {
  halting = false;
  (void)fflush(nullptr);
  trap();
  _exit(0);
}

void streamsimFinishWork() {
  if (host()) checkQueuedWork(CALLER_PC);
}

void streamsimObserve(const char *name, long long value) {
  if (host() && openedHere()) call(*watched, goObserve, name, value);
}

int streamsimDrain() {
  Thread *thread = checkQueuedWork(CALLER_PC);
  if (!thread) return 0;
  const Unwatched unwatched;
  Reply reply;
  exchange(thread->caller, requestOf(thread->caller, goDrain), reply);
  Reader results = reply.reader();
  const int count = int(results.word());
  const Bytes text = results.bytes();
  drainedText().assign(static_cast<const char *>(text.data), text.size);
  return count;
}

const char *streamsimDrainedText() {
  const Unwatched unwatched;
  return drainedText().c_str();
}

int streamsimCountFindings() {
  Thread *thread = checkQueuedWork(CALLER_PC);
  return thread ? call(*thread, goCountFindings) : 0;
}

void streamsimBeginExpected(const char *kind) {
  Thread *thread = checkQueuedWork(CALLER_PC);
  const Unwatched unwatched;
  if (thread) {
    ask(thread->caller, goBeginExpected, kind);
  } else {
    early().expected.emplace_back(kind ? kind : "");
  }
}

int streamsimEndExpected() {
  Thread *thread = checkQueuedWork(CALLER_PC);
  if (thread) return call(*thread, goEndExpected);
  const Unwatched unwatched;
  if (!early().expected.empty()) early().expected.pop_back();
  if (runtime.old_token) return 0;
  say("a finding was expected, and the program has made no runtime call");
  noteFinding();
  return 0;
}

void streamsimWillFinish() {
  const Unwatched unwatched;
  early().willFinish = true;
  if (openedHere()) ask(self().caller, goWillClose);
}

int streamsimFinish() {
  const int status = openedHere() ? conclude(&self(), false) : 0;
  return status != 0 ? status : verdictSoFar();
}
