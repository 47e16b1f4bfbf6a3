// The lives of a host thread's locals. Package irpatch adds the calls of these hooks.
#include "locals.h"

#include <setjmp.h>
#include <stdarg.h>
#include <unwind.h>

#include <algorithm>
#include <utility>

#include "code_kinds.h"

using namespace streamsim;

#define CALLER_STACK uintptr_t(__builtin_dwarf_cfa())

namespace {

// Where the thread's latest longjmp came from.
struct Jump {
  uintptr_t stack, pc;
};
__thread Jump jump __attribute__((tls_model("initial-exec")));

// The locals of a host function are not checked, and neither are a kernel's.
Thread *hostThread() { return watched && watched->role == Thread::kHost ? watched : nullptr; }

// Ranges are sorted by kind, so the steps of a version 1 token depend on the kind that it had.
int kindOfAnEnd() {
  if (!runtime.old_token) return SS_END_OF_LOCAL;
  return runtime.relaxed != 0 ? SS_ATOMIC : SS_WRITE;
}

void begin(Thread &thread, Span local) {
  std::vector<Span> &begun = thread.begunLocals;
  // A parameter that is passed in memory begins at each call, and has no end.
  const auto same = [=](Span other) { return other.begin == local.begin && other.end == local.end; };
  if (std::any_of(begun.rbegin(), begun.rbegin() + std::min<ptrdiff_t>(begun.end() - begun.begin(), 16), same)) return;
  const Unwatched unwatched;
  const LogLock lock(thread);
  begun.push_back(local);
}

// A jump may be to a coroutine's stack, which ends nothing.
bool isOnOwnStack(Span span) { return ownStack().begin <= span.begin && span.begin < span.end && span.end <= ownStack().end; }

struct FrameWalk {
  std::vector<Span> unchecked;
  uintptr_t begin, pc;  // of the frame before
};

_Unwind_Reason_Code noteFrame(_Unwind_Context *frame, void *state) {
  FrameWalk &walk = *static_cast<FrameWalk *>(state);
  // The unwinder gives a frame the canonical frame address of its callee, which is where the callee's frame ends.
  const uintptr_t end = _Unwind_GetCFA(frame);
  const Code code = codeAt(walk.pc);
  if (code != Code::kChecked && code != Code::kRuntime && isOnOwnStack({walk.begin, end})) walk.unchecked.push_back({walk.begin, end});
  walk.begin = end;
  walk.pc = _Unwind_GetIP(frame);
  return _URC_NO_REASON;
}

}  // namespace

void streamsim::endLocals(Thread &thread, Span span, uintptr_t pc) {
  record(reinterpret_cast<void *>(span.begin), span.end - span.begin, kindOfAnEnd(), pc);
  std::vector<Span> &begun = thread.begunLocals;
  const auto isInside = [=](Span local) { return span.begin <= local.begin && local.end <= span.end; };
  if (begun.empty()) return;
  const Unwatched unwatched;
  const LogLock lock(thread);
  // Locals nearly always end in the reverse of the order in which they began.
  if (!begun.empty() && begun.back().begin == span.begin && begun.back().end == span.end) return begun.pop_back();
  begun.erase(std::remove_if(begun.begin(), begun.end(), isInside), begun.end());
}

void streamsim::beginUncheckedFrames() {
  Thread *thread = hostThread();
  if (!thread || !checksAll()) return;
  FrameWalk walk = {};
  const Unwatched unwatched;
  _Unwind_Backtrace(noteFrame, &walk);
  for (const Span frame : std::exchange(walk.unchecked, {})) begin(*thread, frame);
}

STREAMSIM_EXPORT void streamsimBeginScope(size_t size, ...) {
  Thread *thread = hostThread();
  if (!thread || !checksAll()) return;
  va_list rest;
  va_start(rest, size);
  const auto address = uintptr_t(va_arg(rest, const void *));
  va_end(rest);
  begin(*thread, {address, address + size});
}

// The end of a local is a write, as a free is.
STREAMSIM_EXPORT void streamsimEndScope(size_t size, ...) {
  Thread *thread = hostThread();
  if (!thread) return;
  va_list rest;
  va_start(rest, size);
  const auto address = uintptr_t(va_arg(rest, const void *));
  va_end(rest);
  endLocals(*thread, {address, address + size}, CALLER_PC);
}

STREAMSIM_EXPORT uintptr_t streamsimStackTop() { return CALLER_STACK; }

STREAMSIM_EXPORT void streamsimBeginBelow(uintptr_t top, ...) {
  Thread *thread = hostThread();
  if (thread && checksAll() && CALLER_STACK < top) begin(*thread, {CALLER_STACK, top});
}

// If top is 0, a pointer follows to take its place.
STREAMSIM_EXPORT void streamsimEndBelow(uintptr_t top, ...) {
  Thread *thread = hostThread();
  va_list rest;
  va_start(rest, top);
  const uintptr_t end = top != 0 ? top : uintptr_t(va_arg(rest, const void *));
  va_end(rest);
  if (thread && checksAll() && CALLER_STACK < end) endLocals(*thread, {CALLER_STACK, end}, CALLER_PC);
}

// It follows each return of setjmp. A jump's target is scrambled in its buffer, so only here is it known.
STREAMSIM_EXPORT void streamsimLanded(size_t /*zero*/, ...) {
  const Jump from = std::exchange(jump, {});
  const Span skipped = {from.stack, CALLER_STACK};
  Thread *thread = hostThread();
  if (thread && checksAll() && from.pc != 0 && isOnOwnStack(skipped)) endLocals(*thread, skipped, from.pc);
}

#define JUMPS(name)                                                         \
  STREAMSIM_EXPORT void __wrap_##name(jmp_buf target, int value) {          \
    jump = {CALLER_STACK, CALLER_PC};                                       \
    name(target, value);                                                    \
  }
JUMPS(longjmp)
JUMPS(_longjmp)
JUMPS(siglongjmp)
