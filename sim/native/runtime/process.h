// The life of the process: the start of the engine, and the verdict at each kind of end.
#pragma once

#include "thread.h"

namespace streamsim {

// Starts Go, which no child of a later fork can use. So it waits for the first runtime call.
void startEngine();

// Reports whether this very process has made a runtime call. The child of a vfork shares `opened`, but has not.
bool openedHere();

// Notes a finding for the exit status of this process, and of the first of its ancestors that loaded the runtime.
void noteFinding();

// Returns the exit status that the findings so far call for, those of descendants included. It is safe in a signal handler.
int verdictSoFar();

// Returns the environment as it was when the library was loaded. A program may clear its own.
const std::vector<char *> &environmentAtLoad();

// Gives the calling thread a large stack for signal handlers, unless it has one. Returns the new stack, or an empty span.
Span addSignalStack();
void removeSignalStack(Span stack);
bool inSignalHandler();

// Stands in for the default action of the signals that end a process, so that the work left is checked first.
void onTermination(int signal);

// Is conclude for a signal handler, which cannot enter the engine itself. It gives up after a while.
void concludeFromHandler(Thread *interrupted);

}  // namespace streamsim
