// The lives of a host thread's locals.
#pragma once

#include "thread.h"

namespace streamsim {

// Notes the end of all the locals in a part of the thread's stack.
void endLocals(Thread &thread, Span span, uintptr_t pc);

// Notes that the frames of code that reports nothing are alive, before a host function may be handed their locals.
void beginUncheckedFrames();

}  // namespace streamsim
