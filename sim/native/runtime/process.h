// The life of the process: the start of the engine, and the verdict at each kind of end.
#pragma once

#include <string>

#include <signal.h>

#include "thread.h"

namespace streamsim {

// Returns the path of a file in the directory of this library.
std::string besideLibrary(const char *name);

// Starts a thread that is not the program's. The linker sends this library's own calls of pthread_create here.
__attribute__((visibility("hidden"))) int createOwnThread(pthread_t *, const pthread_attr_t *, void *(*)(void *),
                                                          void *) __asm__("__wrap_pthread_create");

// Says that the driver has started.
void noteOpened();

// Reports whether the program was compiled for this version of the runtime.
bool hooksFit();

// Reports whether this very process has made a runtime call. The child of a vfork shares `opened`, but has not.
bool openedHere();

// Ends the process with no exit handler and no check.
[[noreturn]] void exitAtOnce(int status);

// Reports whether the process has a child, or has a parent that loaded the runtime too.
bool hasRelatives();

// Reports whether the program has given any signal a handler.
bool hasSignalHandlers();

// Returns how many threads the process has, or 0 if that cannot be told.
long countThreads();

// Notes a finding for the exit status of this process, and of the first of its ancestors that loaded the runtime.
void noteFinding();

// Returns the exit status that the findings so far call for, those of descendants included. It is safe in a signal handler.
int verdictSoFar();

// Returns the environment as it was when the library was loaded. A program may clear its own.
const std::vector<char *> &environmentAtLoad();

// Puts the present environment in its place. It is for a framework, which loads the library before it is set up.
void retakeEnvironment();

// Gives the calling thread a large stack for signal handlers, unless it has one. Returns the new stack, or an empty span.
Span addSignalStack();
Span newSignalStack();
void useSignalStack(Span stack);
void removeSignalStack(Span stack);
bool inSignalHandler();

// Stands in for the default action of the signals that end a process, so that the work left is checked first.
void onTermination(int signal);

// Gives a signal to the handler that ours has taken the place of.
void passOn(const struct sigaction &next, int signal, siginfo_t *info, void *context);

// Is conclude for a signal handler, which cannot enter the engine itself. It gives up after a while.
void concludeFromHandler(Thread *interrupted);

}  // namespace streamsim
