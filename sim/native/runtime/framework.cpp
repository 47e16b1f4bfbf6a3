// Passes on the calls of a framework such as PyTorch.
#include "streamsim/framework.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include <array>

#include "instruction.h"
#include "process.h"
#include "scheduled.h"

using namespace streamsim;

namespace {

constexpr int kExitTrouble = 2;

bool isSet(const char *variable) {
  const char *value = getenv(variable);
  return value && *value;
}

Thread &enterFrom(const char *name, uint64_t site) {
  if (scheduled && self().caller.thread == 0) streamsimGiveUpSchedule("it has a thread that the threading module did not start");
  runtime.no_stacks = true;  // The site stands for the stack.
  Thread &thread = enter(false, name, 0, false);
  thread.caller.pc = site;
  return thread;
}

}  // namespace

STREAMSIM_EXPORT int streamsimChooseMode() {
  runtime.framework = true;
  Thread &thread = self();
  const Unwatched unwatched;
  retakeEnvironment();
  if (isSet("STREAMSIM_CHANNEL") || isSet("STREAMSIM_REPLAY")) schedule(thread);
  if (!scheduled) return STREAMSIM_LIVE;
  return runtime.direct ? STREAMSIM_SCHEDULED_ALONE : STREAMSIM_SCHEDULED;
}

// The line is a settings.Report.
STREAMSIM_EXPORT void streamsimGiveUpSchedule(const char *why) {
  const char *path = getenv("STREAMSIM_RUN");
  FILE *report = path ? fopen(path, "ae") : nullptr;
  if (!report || fprintf(report, "{\"unscheduled\": \"%s\"}\n", why) < 0 || fclose(report) != 0) {
    say((std::string("the replay token does not fit this program, since ") + why).c_str());
  } else {
    kill(0, SIGKILL);  // The search has given the command a process group, whose other members may be waiting for this one.
  }
  exitAtOnce(kExitTrouble);
}

STREAMSIM_EXPORT void *streamsimNewPort() {
  const Unwatched unwatched;
  return Port::claim();
}

STREAMSIM_EXPORT void streamsimStartThread(void *port, uint64_t key, uint64_t site) {
  call(enterFrom("Thread.start", site), goStartThread, key, static_cast<Port *>(port)->number());
}

STREAMSIM_EXPORT void streamsimAwaitFirstTurn(void *port) {
  auto *own = static_cast<Port *>(port);
  own->bind();
  Reply turn;
  own->await(turn);
  self().caller.thread = Word(own);
  own->setOwner(&self());
}

STREAMSIM_EXPORT int streamsimFrameworkCall(int kind, const char *name, uint64_t site, const uint64_t *words, size_t count,
                                            uint64_t results[STREAMSIM_MAX_RESULTS]) {
  using Results = std::array<uint64_t, STREAMSIM_MAX_RESULTS>;
  return call(enterFrom(name, site), goFramework, kind, Bytes{words, count * sizeof *words}, reinterpret_cast<Results *>(results));
}

STREAMSIM_EXPORT size_t streamsimFaultingAccess(const void *context, int *writes) {
  const FaultingInstruction instruction = faultingInstruction(*static_cast<const ucontext_t *>(context));
  *writes = int(instruction.writes);
  return instruction.width;
}

STREAMSIM_EXPORT int streamsimSetStepping(void *context, int on) { return int(setStepping(*static_cast<ucontext_t *>(context), on != 0)); }
