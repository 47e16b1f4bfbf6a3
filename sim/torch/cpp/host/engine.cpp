#include "engine.h"

#include <pthread.h>

#include <atomic>
#include <mutex>
#include <utility>

#include "interpreter.h"
#include "stacks.h"
#include "watches.h"

namespace streamsim {
namespace {

std::atomic<bool> started;
std::atomic<int> unansweredCalls;
bool badFork;
int mode = STREAMSIM_LIVE;

thread_local int actionDepth;
thread_local Word actionSite;
thread_local std::string unannouncedThread;

__attribute__((constructor)) void noteForks() {
  pthread_atfork(nullptr, nullptr, [] { badFork = started; });
}

// These calls can order the thread after work that it did not follow before.
bool canOrder(streamsim_call call) {
  switch (call) {
    case STREAMSIM_SYNCHRONIZE_DEVICE:
    case STREAMSIM_SYNCHRONIZE_STREAM:
    case STREAMSIM_SYNCHRONIZE_EVENT:
    case STREAMSIM_QUERY_STREAM:
    case STREAMSIM_QUERY_EVENT:
    case STREAMSIM_ACQUIRE:
    case STREAMSIM_END_THREAD:
    case STREAMSIM_LOCK:
    case STREAMSIM_JOIN:
      return true;
    default:
      return false;
  }
}

void announce(Word site) {
  defineNewFrames();
  Results none;
  if (!unannouncedThread.empty()) send(STREAMSIM_BEGIN_THREAD, std::exchange(unannouncedThread, {}).c_str(), site, {}, none);
  reportTouches(site);
}

void chooseModeOnce(bool starting) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (started) return;
  mode = streamsimChooseMode();
  started = starting || mode != STREAMSIM_LIVE;
}

}  // namespace

int chooseMode() {
  if (!started) chooseModeOnce(false);
  return badFork ? STREAMSIM_LIVE : mode;
}

Action::Action() { actionDepth++; }

Action::~Action() {
  actionDepth--;
  if (actionDepth == 0) actionSite = 0;
}

Word Action::site() {
  if (actionDepth == 0) return currentSite();
  if (actionSite == 0) actionSite = currentSite();
  return actionSite;
}

int send(streamsim_call call, const char *name, Word site, Words words, Results &results) {
  if (badFork) return kBadFork;
  if (!started) chooseModeOnce(true);
  unansweredCalls++;
  const int code = streamsimFrameworkCall(call, name, site, words.first, words.count, results.data());
  unansweredCalls--;
  return code;
}

Word prepareCall() {
  const Word site = Action::site();
  const WithoutInterpreter othersMayRun;
  announce(site);
  return site;
}

int tryCall(streamsim_call call, const char *name, Words words, Results &results) {
  if (badFork) return kBadFork;
  const Word site = Action::site();
  const WithoutInterpreter othersMayRun;
  announce(site);
  const int code = send(call, name, site, words, results);
  if (code == 0 && canOrder(call)) dropFinishedWatches();
  return code;
}

Results call(streamsim_call call, const char *name, Words words) {
  Results results;
  const int code = tryCall(call, name, words, results);
  if (code != 0) fail(code);
  return results;
}

void callQuietly(streamsim_call call, const char *name, Words words) noexcept {
  Results results;
  tryCall(call, name, words, results);
}

void nameThread(const std::string &name) { unannouncedThread = name; }

bool engineHasStarted() { return started; }

bool engineIsAnswering() { return unansweredCalls > 0; }

bool inBadFork() { return badFork; }

}  // namespace streamsim
