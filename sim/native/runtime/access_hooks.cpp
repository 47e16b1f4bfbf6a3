// What -fsanitize=thread calls at each load and store. These are linked into
// the program itself, where a call is cheaper than one into a shared library.
#include "thread.h"

using namespace streamsim;

extern "C" void streamsimBuiltFor(int version);
extern "C" void streamsimInstrumented(void (*inside)());

__attribute__((constructor(101))) static void checkVersion() {
  streamsimBuiltFor(SS_ABI_VERSION);
  streamsimInstrumented(checkVersion);
}

#define ACCESS(name, size, kind)                                                       \
  extern "C" __attribute__((visibility("hidden"))) void __tsan_##name(void *address) { \
    record(address, size, kind, CALLER_PC);                                            \
  }
#define ACCESSES(prefix, size) ACCESS(prefix##read##size, size, SS_READ) ACCESS(prefix##write##size, size, SS_WRITE)
#define SIZES(prefix) \
  ACCESSES(prefix, 1) ACCESSES(prefix, 2) ACCESSES(prefix, 4) ACCESSES(prefix, 8) ACCESSES(prefix, 16)
SIZES()
SIZES(unaligned_)
ACCESS(vptr_read, sizeof(void *), SS_READ)
