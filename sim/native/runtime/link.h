// The way to the driver. All of it is used while the thread is Unwatched.
#pragma once

#include "calls.h"
#include "guard.h"
#include "message.h"

namespace streamsim {

// A Reply is a call's status, and then the values of its outputs.
class Reply {
 public:
  Reply() = default;
  Reply(const Reply &) = delete;
  ~Reply();

  ss_message room() { return {room_, kRoom}; }
  // Takes a message that is in the room, or else in memory from malloc.
  void adopt(ss_message message) { message_ = message; }
  void copy(ss_message message);
  Reader reader() const { return Reader(message_); }

 private:
  static constexpr size_t kRoom = 8;
  Word room_[kRoom] = {};
  ss_message message_ = {room_, 0};
};

// It is set while the driver is in another process, and schedules the program's threads.
extern bool scheduled;

// Tries to make it so, for a process of one thread. If the driver refuses the program, the process ends.
void openScheduledLink(ss_caller &main);
// Starts the driver of a live run in this process, and returns 0 or the status to exit with.
int openLiveLink(int version);
// Has every later call fail, since the driver is done.
void closeLink();
bool linkIsClosed();

void exchange(ss_caller &from, const Writer &request, Reply &reply);
// Is exchange for a request whose reply nobody needs. It may wait to go with the thread's next one.
void post(ss_caller &from, const Writer &request);
void leaveLink(ss_caller &from);

template <class... Args>
Writer requestOf(const ss_caller &from, Call call, const Args &...args) {
  constexpr size_t kUsualWords = 32;
  Writer request;
  request.reserve(kUsualWords);
  request.putAll(call.name, from.pc, from.name, from.per_thread, args...);
  return request;
}

// Makes a call, sets its outputs, and returns its status.
template <class... Args>
int ask(ss_caller &from, Call call, const Args &...args) {
  Reply reply;
  lowerGuardForDriver();
  exchange(from, requestOf(from, call, args...), reply);
  Reader results = reply.reader();
  const int status = int(results.word());
  (results.take(args), ...);
  return status;
}

template <class... Args>
void post(ss_caller &from, Call call, const Args &...args) {
  post(from, requestOf(from, call, args...));
}

// Carries out one of the driver's commands. The answer is good until the next command that has one.
ss_message obey(ss_message command);

}  // namespace streamsim
