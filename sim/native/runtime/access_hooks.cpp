// What -fsanitize=thread calls at each load and store. These are linked into
// the program itself, where a call is cheaper than one into a shared library.
#include "thread.h"

using namespace streamsim;

extern "C" void streamsimBuiltFor(int version);
extern "C" void streamsimInstrumented(void (*inside)());
extern "C" void streamsimCheckedCode(const char *begin, const char *end);

// Package irpatch puts each function in this section.
extern const char checkedBegin[] __asm__("__start_streamsim_text") __attribute__((weak, visibility("hidden")));
extern const char checkedEnd[] __asm__("__stop_streamsim_text") __attribute__((weak, visibility("hidden")));

// This object is linked last, so its alignment gives the __managed__ variables whole pages, which can be guarded.
extern "C" void streamsimManagedVariables(const char *begin, const char *end);
__asm__(".pushsection streamsim_managed, \"aw\"\n.balign 4096\n.popsection");
extern const char managedBegin[] __asm__("__start_streamsim_managed") __attribute__((weak, visibility("hidden")));
extern const char managedEnd[] __asm__("__stop_streamsim_managed") __attribute__((weak, visibility("hidden")));

// Package irpatch lists each kernel here, with its stub.
extern "C" void streamsimAddKernels(const char *begin, const char *end);
__asm__(".pushsection streamsim_kernels, \"aw\"\n.balign 8\n.popsection");
extern const char kernelsBegin[] __asm__("__start_streamsim_kernels") __attribute__((weak, visibility("hidden")));
extern const char kernelsEnd[] __asm__("__stop_streamsim_kernels") __attribute__((weak, visibility("hidden")));

__attribute__((constructor(101))) static void checkVersion() {
  streamsimBuiltFor(SS_ABI_VERSION);
  streamsimInstrumented(checkVersion);
  streamsimCheckedCode(checkedBegin, checkedEnd);
  streamsimManagedVariables(managedBegin, managedEnd);
  streamsimAddKernels(kernelsBegin, kernelsEnd);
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
