// How a process comes under the scheduler, and how its threads and itself end there.
#pragma once

#include "thread.h"

namespace streamsim {

// Set by the parts that only instrumented programs link.
extern void (*announceHeldLocks)();
extern void (*awaitOtherThreads)();

// Puts the process under the scheduler if it can be, at its first thread or its first runtime call. The thread is Unwatched.
void trySchedule(Thread &thread);

// The same, for a framework, which declares its own accesses and threads.
void schedule(Thread &thread);

// Undoes that in the child of a fork, which may then have a scheduler of its own.
void forgetScheduler(Thread *survivor);

// Keeps an ending thread's freed blocks from reuse, and notes its stack. Waiting for queued work instead would hide orders from the search.
void leaveRemains(Thread &thread);

// Returns a new thread's attributes, with a stack that no earlier one has had. Queued work need not then finish with that first.
pthread_attr_t withUnusedStack(const pthread_attr_t *attributes);

// Reports whether a stack was that of an earlier thread.
bool wasStack(Span stack);

// Returns the accesses that a thread has not told of. It is for one that is left waiting when the process ends.
std::vector<ss_range> takeLastAccesses(Thread *thread);

// Is conclude. The driver answers only the first thread that asks, and only once all the others have come to rest.
int concludeScheduled(Thread *ending, bool failing);

}  // namespace streamsim
