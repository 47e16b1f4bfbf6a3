// What tells the guard that control may pass to other code, whose calls package irpatch adds, or that its signals may be blocked.
#include <stdarg.h>
#include <unistd.h>

#include "code_kinds.h"
#include "guard.h"
#include "next.h"

using namespace streamsim;

namespace {

void leaveCheckedCode(Thread &thread, bool isHandedMemory) {
  whereabouts().unchecked = true;
  if (isHandedMemory || !guardIsOverworked()) return raiseGuard(thread);
  static std::atomic<bool> said;
  if (said.exchange(true)) return;
  say("warning: a loop takes turns between pinned or managed memory and code that streamsim cc did not compile, too often to "
      "follow; until the next runtime call that code is checked only where it is handed such memory");
}

}  // namespace

// The access hooks of each module call this when it is loaded.
STREAMSIM_EXPORT void streamsimManagedVariables(const char *begin, const char *end) {
  const Unwatched unwatched;
  const bool hasWholePages = (uintptr_t(begin) | uintptr_t(end)) % sysconf(_SC_PAGESIZE) == 0;
  if (begin != end && hasWholePages) setGuarded(uintptr_t(begin), uintptr_t(end), true);
}

// The arguments are the callee, which is null for inline assembly, and count pointers that it is given.
STREAMSIM_EXPORT void streamsimCalls(size_t count, ...) {
  Thread *thread = streamsimMayGuard ? host() : nullptr;
  if (!thread) return;
  const Unwatched unwatched;
  va_list arguments;
  va_start(arguments, count);
  const auto callee = uintptr_t(va_arg(arguments, void *));
  const Code code = callee != 0 ? codeAt(callee) : Code::kSystem;
  bool isHandedMemory = false;
  for (size_t i = 0; i < count && (code == Code::kSystem || code == Code::kForeign); i++) {
    isHandedMemory |= isGuarded(va_arg(arguments, void *));
  }
  va_end(arguments);

  whereabouts().site = CALLER_PC;
  whereabouts().unchecked = false;
  if (isHandedMemory || code == Code::kForeign) {
    leaveCheckedCode(*thread, isHandedMemory);
  } else if (code != Code::kChecked) {
    lowerGuard();
  }
}

// The argument is the return address.
STREAMSIM_EXPORT void streamsimReturns(size_t zero, ...) {
  Thread *thread = host();
  va_list arguments;
  va_start(arguments, zero);
  const Code code = codeAt(uintptr_t(va_arg(arguments, void *)));
  va_end(arguments);
  // A library that was handed the memory, as qsort is, goes on to use it.
  if (!thread || (code != Code::kForeign && !(code == Code::kSystem && whereabouts().unchecked))) return;
  const Unwatched unwatched;
  if (code == Code::kForeign) whereabouts().site = 0;
  leaveCheckedCode(*thread, false);
}

#define MASKS(name)                                                                  \
  STREAMSIM_EXPORT int name(int how, const sigset_t *mask, sigset_t *old) noexcept { \
    const int result = NEXT(name)(how, mask, old);                                   \
    keepGuardSignals();                                                              \
    return result;                                                                   \
  }
MASKS(pthread_sigmask)
MASKS(sigprocmask)
