// The memory through which a scheduled program talks to a driver in another process. Package remote is its other half.
// Each thread has a port. A thread runs from the driver's reply until its next request, and so one runs at a time.
#pragma once

#include <atomic>
#include <vector>

#include "link.h"

namespace streamsim {

struct Thread;

// What a message to the driver is made of, after any number of posts.
enum Envelope : Word { kPost, kRequest, kAnswer, kHello, kFarewell };

// A Port is one thread's end of the channel. All of it is used while the thread is Unwatched.
class Port {
 public:
  // Returns a port that no thread has, or ends the process if there is none.
  static Port *claim();
  Port(const Port &) = delete;

  Word number() const { return number_; }
  // How many messages it has sent, so that a caller can tell whether it has sent any since.
  unsigned sent() const { return sent_; }

  // Makes it the calling thread's.
  void bind();
  // Keeps a request whose reply nobody needs, to go with the next message.
  void post(const Writer &request);
  void send(Envelope kind, ss_message content);
  // Carries out the driver's commands until one of them is the reply.
  void await(Reply &reply);
  // Says that the thread has ended, unless it never began, and gives the port up.
  void release(bool began);

  // The thread whose accesses go through it, once it has one.
  Thread *owner() const { return owner_; }
  void setOwner(Thread *thread) { owner_ = thread; }

 private:
  struct Slot;
  Port(Word number, Slot *slot) : number_(number), slot_(slot) {}
  void receive(std::vector<Word> &words);
  void awaitDelivery();

  Word number_;
  Slot *slot_;
  Thread *owner_ = nullptr;
  Writer outbox_;
  unsigned sent_ = 0;
};

// Connects to `streamsim run`, or else to a server of this process's own. It returns false if neither can be had.
bool openChannel();

// Starts a thread that only carries out commands, and returns the number of its port.
Word startWorker();

}  // namespace streamsim
