// Python's stacks as sites: each distinct stack gets a number, and the simulator hears of each frame once.
#pragma once

#include <string>
#include <vector>

#include "engine.h"

namespace streamsim {

// Returns the site of this thread's Python stack. It makes no call of the simulator, so a fault handler may use it.
Word currentSite();

// Returns the site of a frame that is not on this thread's stack, given that of its caller or 0.
Word siteOfFrame(Word caller, const std::string &function, const std::string &file, int line);

// Tells the simulator of the frames that are new since the last time.
void defineNewFrames();

// Frames in files that begin with one of the first prefixes are a library's, and with the second are left out.
void classifyFiles(std::vector<std::string> libraries, std::string hidden);

}  // namespace streamsim
