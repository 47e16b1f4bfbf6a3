// Runs the blocks of a kernel on all cores, with the result that running them in order would have.
//
// A wave gives each core some consecutive blocks, and a log of its own. If the logs show that one core has touched what
// another has written, or if a block faults, the wave's writes are undone. Its blocks are then left to run in order.
#pragma once

#include "access_log.h"

namespace streamsim {

// Reports whether a launch is large, and has blocks that are not meant to meet.
bool suitsWaves(const ss_kernel &launch);

// Runs the first blocks of such a launch, adds their accesses to a log, and returns how many they are.
uint64_t runInWaves(const ss_kernel &launch, const void *arguments, AccessLog &log);

}  // namespace streamsim
