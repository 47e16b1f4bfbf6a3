// Passes on the calls of a framework such as PyTorch.
#include "streamsim/framework.h"

#include <array>

#include "instruction.h"
#include "thread.h"

using namespace streamsim;

STREAMSIM_EXPORT int streamsimFrameworkCall(int kind, const char *name, uint64_t site, const uint64_t *words, size_t count,
                                            uint64_t results[STREAMSIM_MAX_RESULTS]) {
  if (!opened) runtime.framework = true;
  runtime.no_stacks = true;  // The site stands for the stack.
  Thread &thread = enter(false, name, 0, false);
  thread.caller.pc = site;
  using Results = std::array<uint64_t, STREAMSIM_MAX_RESULTS>;
  return call(thread, goFramework, kind, Bytes{words, count * sizeof *words}, reinterpret_cast<Results *>(results));
}

STREAMSIM_EXPORT size_t streamsimFaultingAccess(const void *context, int *writes) {
  const FaultingInstruction instruction = faultingInstruction(*static_cast<const ucontext_t *>(context));
  *writes = int(instruction.writes);
  return instruction.width;
}

STREAMSIM_EXPORT int streamsimSetStepping(void *context, int on) { return int(setStepping(*static_cast<ucontext_t *>(context), on != 0)); }
