#pragma once

#include <atomic>

#include "link.h"

namespace streamsim {

// Tells the driver of what the program has asked for before its first runtime call.
void announceTesting(ss_caller &from);

// The option halt is on, and there has been a finding.
inline std::atomic<bool> halting;

// Stops a debugger, if there is one.
void trap();

// Stops a debugger in the program's own call, and then ends the process.
[[noreturn]] void halt();

}  // namespace streamsim
