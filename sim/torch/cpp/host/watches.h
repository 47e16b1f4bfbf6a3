// Sees the host touch pinned memory that a copy may still be using, whatever code does it.
//
// A watch covers the bytes of one such copy until every thread is ordered after it. Its pages are protected against
// the accesses that would conflict. A fault is noted as a touch, which the simulator checks at the thread's next call.
#pragma once

#include <cstddef>

#include "engine.h"

namespace streamsim {

// Pinned is a block of pinned memory.
struct Pinned {
  Word block;
  char *data;
  size_t size;
  bool ownsPages;  // Otherwise other data may share its first and last pages, which then cannot be protected.
};

// Returns a number for a watch.
Word newWatch();

// Starts a watch of some bytes of a block, which a device reads or writes.
void startWatch(Word watch, const Pinned &pinned, const char *begin, size_t size, bool deviceWrites);

// Ends the watches of a block that is being released.
void endWatches(const Pinned &pinned);

// Ends the watches that the simulator says are no longer needed.
void dropFinishedWatches();

// Tells the simulator of this thread's touches, and protects the pages that they opened.
// The site is for those made on its behalf by threads that have no Python stack.
void reportTouches(Word site);

// Unprotected opens the block that holds an address for its lifetime, so that a copy's values can be moved.
class Unprotected {
 public:
  explicit Unprotected(const void *address);
  ~Unprotected();
  Unprotected(const Unprotected &) = delete;

 private:
  const void *address_;
};

// What follows is for faults.cpp.

enum class Fault {
  kNotOurs,
  kOpened,  // The page stays open, since no other touch of it could be news.
  kStep,    // The page is open, and should be closed after one instruction.
};

// Notes a fault, and opens its page. A write that is not known to be one faults a second time.
Fault noteFault(const char *address, size_t width, bool knownWrite);

// Protects again the page that holds an address.
void closePage(const char *address);

// Notes that a system call is about to use a buffer, and opens it, or else that the call has returned.
void aroundSystemCall(const void *buffer, size_t size, bool writesIt, bool before);

// Installs the signal handlers, unless they are still in place.
void catchWatchFaults();

}  // namespace streamsim
