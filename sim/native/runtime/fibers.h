// The stacks of a kernel's threads. A switch saves only what a call must keep, since warps switch at every shuffle.
#pragma once

#include <stddef.h>

namespace streamsim {

// Leaves the running stack, whose place it notes in *from, for one that was left in this way or has been prepared.
extern "C" __attribute__((visibility("hidden"))) void streamsimSwitchStack(void **from, void *to);

// Returns the place of a stack that will call entry, which must not return.
void *prepareStack(char *top, void (*entry)());

}  // namespace streamsim
