// A scheduled thread that asks the same again can learn nothing new, since only the driver can let anything else run.
// So most rounds of a polling loop need not reach the driver, and a search can follow one for millions of them.
#pragma once

#include <algorithm>
#include <array>

#include "scheduled.h"

namespace streamsim {

// What a thread has polled since it last made any other call.
class Repeats {
 public:
  struct Poll {
    uintptr_t what, pc;
    uint64_t answer;  // the latest
    unsigned count;   // how often in a row it has had that
  };

  // Returns what is known of an instruction's polls of one thing.
  Poll &of(uintptr_t what, uintptr_t pc) {
    if (sent_ != portOf(*watched).sent()) *this = {};
    auto *found = std::find_if(polls_.begin(), polls_.end(), [&](const Poll &old) { return old.what == what && old.pc == pc; });
    return found != polls_.end() ? *found : polls_[next_++ % polls_.size()] = {what, pc, 0, 0};
  }

  // Says that the thread's calls so far do not end the row.
  void keep() { sent_ = portOf(*watched).sent(); }

 private:
  std::array<Poll, 4> polls_ = {};
  unsigned next_ = 0, sent_ = 0;
};

// Notes a poll's answer, and returns how often in a row it has had that.
inline unsigned note(Repeats::Poll &poll, uint64_t answer) {
  poll.count = poll.answer == answer ? poll.count + 1 : 1;
  poll.answer = answer;
  return poll.count;
}

// Reports whether a repeat is to reach the driver. That parks a thread well within the first ones.
// A search tries each round of a loop that ends by itself, so kAlwaysSent must exceed its mostProcessRounds.
inline bool isSent(unsigned repeats, unsigned stride) {
  constexpr unsigned kAlwaysSent = 2048, kAlwaysSentInDirectRun = 256;
  return repeats <= (runtime.direct ? kAlwaysSentInDirectRun : kAlwaysSent) || repeats % stride == 0;
}

constexpr unsigned kStrideOfSearch = 128;

// Makes a query of a stream or an event, unless it is sure to fail again. A loop that also computes gains nothing by that.
template <class Status, class Query>
Status queryAgain(const void *handle, uintptr_t pc, Status notReady, Query query) {
  constexpr size_t kBytesOfAnIdleLoop = 64;
  static thread_local Repeats failures;
  if (!scheduled || !host()) return query();
  const unsigned repeats = note(failures.of(uintptr_t(handle), pc), 0);
  if (!isSent(repeats, kStrideOfSearch) && watched->log.openBytes() <= kBytesOfAnIdleLoop) return notReady;
  const Status status = query();
  if (status == notReady) failures.keep();
  return status;
}

}  // namespace streamsim
