// Call stacks. The runtime numbers the stacks that reach each instruction, and puts the number
// in the spare bits of the instruction's address. Such a place goes wherever an address does.
#pragma once

#include <stdint.h>

#include <array>
#include <unordered_map>

#include "abi.h"

namespace streamsim {

// Returns the address within a place.
inline uintptr_t instructionOf(uintptr_t place) { return place & ((uintptr_t{1} << SS_STACK_SHIFT) - 1); }

// Stacks finds the stacks of one thread by its frame pointers. Its methods are called while
// Unwatched, from within the call that returns to pc. Where they find no stack, they return pc.
class Stacks {
 public:
  uintptr_t ofCall(uintptr_t pc);

  // The same in a Go program, where the stack goes on in a goroutine's.
  uintptr_t ofCallFromGo(ss_caller &from, uintptr_t pc);

  // Loads and stores are many, so this walks the stack only for an instruction's first few after a flush.
  uintptr_t ofAccess(uintptr_t pc);

  void noteFlush() { flushes_++; }

 private:
  struct Frame;
  struct Recent {
    uintptr_t pc, caller, place;
    unsigned flushes, walks;
  };

  uintptr_t walk(const Frame *innermost);
  uintptr_t placeOfStack(const uintptr_t *pcs, size_t depth);

  std::unordered_map<uint64_t, uintptr_t> places_;  // by the hash of a stack
  std::array<Recent, 512> recent_ = {};
  unsigned flushes_ = 0;
};

// While a Bridge lives, a stack goes on past a library that the runtime has called, and that has called it back.
class Bridge {
 public:
  // The arguments are __builtin_frame_address(0) of the function that was called back, and of the one that made the call.
  Bridge(const void *inner, const void *outer);
  Bridge(const Bridge &) = delete;
  ~Bridge();

  // Returns the outer frame of the calling thread's bridge from a frame, or null.
  static const void *from(const void *frame);

 private:
  const void *inner_, *outer_;
  const Bridge *earlier_;
};

// Tells the engine of the stacks that are new. It is called while Unwatched, before a place is sent.
void announceStacks(ss_caller &from);

}  // namespace streamsim
