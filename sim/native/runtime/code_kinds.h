// Tells the code whose accesses are reported from the rest.
#pragma once

#include <stdint.h>

namespace streamsim {

enum class Code {
  kChecked,  // streamsim cc compiled it
  kRuntime,  // it is ours
  kSystem,   // the C or C++ library, which touches only what it is handed
  kForeign,  // anything else
};

Code codeAt(uintptr_t pc);

// Reports whether an instruction is the executable's, and no library's.
bool isInExecutable(uintptr_t pc);

}  // namespace streamsim
