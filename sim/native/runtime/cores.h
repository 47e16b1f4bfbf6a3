// Threads of the runtime's own, which take on parts of a kernel's work.
#pragma once

#include <stddef.h>

#include <functional>

namespace streamsim {

// Returns how many cores a kernel may use.
size_t coresForKernels();

// Calls work with each number below count, and returns when all those calls have. The
// caller takes whichever numbers no other thread has, so a busy machine costs it little.
void shareAmongCores(size_t count, const std::function<void(size_t)> &work);

}  // namespace streamsim
