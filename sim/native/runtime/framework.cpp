// Passes on the calls of a framework such as PyTorch.
#include "streamsim/framework.h"

#include <array>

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
