// What a signal handler can learn of the instruction that has faulted, and how it steps over it.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

namespace streamsim {

struct FaultingInstruction {
  uintptr_t pc;
  size_t width;  // how many bytes it surely touches
  bool writes;   // false if the processor does not say
};

FaultingInstruction faultingInstruction(const ucontext_t &context);

// Says whether the thread is to get a SIGTRAP after each instruction. Returns false if the processor cannot do that.
bool setStepping(ucontext_t &context, bool on);

}  // namespace streamsim
