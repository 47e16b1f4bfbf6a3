#include "threads.h"

#include "../host/engine.h"
#include "binding.h"

// streamsim.h declares it, and is not among our sources.
extern "C" int streamsimFinish();

namespace streamsim {
namespace {

// Returns a call's first result, or 0 once the simulator is done. Python's own lock could not fail either.
Word answerOf(streamsim_call call, const char *name, Words words) {
  Results results{};
  return tryCall(call, name, words, results) == 0 ? results[0] : 0;
}

bool isScheduled() { return chooseMode() != STREAMSIM_LIVE; }
void giveUpSchedule(const std::string &why) { streamsimGiveUpSchedule(why.c_str()); }

void releaseKey(Word key) { callQuietly(STREAMSIM_RELEASE, "", {key}); }
void acquireKey(Word key) { callQuietly(STREAMSIM_ACQUIRE, "", {key}); }
void dropKey(Word key) { callQuietly(STREAMSIM_DROP_ORDER, "", {key}); }
Word chooseThread(Word count) { return answerOf(STREAMSIM_CHOOSE_THREAD, "", {count}); }
void endThread() { callQuietly(STREAMSIM_END_THREAD, "", {}); }

void *newPort() { return streamsimNewPort(); }

void startThread(void *port, Word key) {
  const Word site = prepareCall();
  const WithoutInterpreter othersMayRun;
  hasScheduledThreads = true;
  streamsimStartThread(port, key, site);
}

void awaitFirstTurn(void *port) {
  const WithoutInterpreter othersMayRun;
  streamsimAwaitFirstTurn(port);
}

bool joinThread(Word key, Word limit) { return answerOf(STREAMSIM_JOIN, "Thread.join", {key, limit}) != 0; }
bool lockKey(Word key, Word limit) { return answerOf(STREAMSIM_LOCK, "Lock.acquire", {key, limit}) != 0; }
void unlockKey(Word key) { callQuietly(STREAMSIM_UNLOCK, "Lock.release", {key}); }
void useKey(Word key, bool changes) { callQuietly(STREAMSIM_USE, "SimpleQueue", {key, Word(changes)}); }
void meetAt(Word key) { callQuietly(STREAMSIM_MEET, "Thread.start", {key}); }
void sleepFor(Word nanoseconds) { callQuietly(STREAMSIM_SLEEP, "time.sleep", {nanoseconds}); }
bool readClock() { return answerOf(STREAMSIM_READ_CLOCK, "", {}) != 0; }
void doubtSearch(const std::string &why) { callQuietly(STREAMSIM_DOUBT, why.c_str(), {}); }

void finishProcess() {
  prepareCall();
  const WithoutInterpreter othersMayRun;
  streamsimFinish();
}

}  // namespace

PyMethodDef threadMethods[] = {
    method<chooseMode>("choose_mode"),
    method<isScheduled>("is_scheduled"),
    method<giveUpSchedule>("give_up_schedule"),

    method<releaseKey>("release"),
    method<acquireKey>("acquire"),
    method<dropKey>("drop_order"),
    method<nameThread>("name_thread"),
    method<chooseThread>("choose"),
    method<endThread>("end_thread"),

    method<newPort>("new_port"),
    method<startThread>("start_thread"),
    method<awaitFirstTurn>("await_first_turn"),
    method<joinThread>("join"),
    method<lockKey>("lock"),
    method<unlockKey>("unlock"),
    method<useKey>("use"),
    method<meetAt>("meet"),
    method<sleepFor>("sleep"),
    method<readClock>("read_clock"),
    method<doubtSearch>("doubt"),
    method<finishProcess>("finish"),
    {},
};

}  // namespace streamsim
