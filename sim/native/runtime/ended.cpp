// Memory that ends other than by a free or at the end of a scope: with its mapping, or unwound by an exception.
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/types.h>
#include <unwind.h>

#include "locals.h"

using namespace streamsim;

extern "C" _Unwind_Reason_Code __gxx_personality_v0(int, _Unwind_Action, _Unwind_Exception_Class, _Unwind_Exception *,
                                                    _Unwind_Context *);

namespace {

Thread *checkedHost() { return checksAll() ? host() : nullptr; }

Span spanOf(const void *address, size_t size) { return {uintptr_t(address), uintptr_t(address) + size}; }

// Comes before the system takes the pages away, so that queued work can still use them, and be seen to.
void endMapping(Span pages, uintptr_t pc) {
  Thread *thread = checkedHost();
  if (!thread || pages.begin >= pages.end) return;
  record(reinterpret_cast<void *>(pages.begin), pages.end - pages.begin, SS_WRITE, pc);
  const Unwatched unwatched;
  noteFreed(*thread, pages, pc);
  forgetAfterQueuedWork(*thread, {pages});
}

// The addresses may have been those of a mapping whose end was not seen.
void *beginMapping(void *address, size_t size) {
  Thread *thread = checkedHost();
  const Unwatched unwatched;
  if (thread && address != MAP_FAILED) forget(*thread, {spanOf(address, size)});
  return address;
}

void *map(void *address, size_t size, int protection, int flags, int file, off64_t offset, uintptr_t pc) {
  if ((flags & MAP_FIXED) != 0) endMapping(spanOf(address, size), pc);
  return beginMapping(mmap64(address, size, protection, flags, file, offset), size);
}

// An Unwinding walks the frames that are about to be dropped, innermost first.
struct Unwinding {
  Span stack;
  uintptr_t survivor;  // where the first frame that stays begins
  uintptr_t begin, pc;  // of the frame before
};

_Unwind_Reason_Code endFrame(_Unwind_Context *frame, void *state) {
  Unwinding &unwinding = *static_cast<Unwinding *>(state);
  // The unwinder gives a frame the canonical frame address of its callee, which is where the callee's frame ends.
  const uintptr_t end = _Unwind_GetCFA(frame);
  if (unwinding.stack.begin <= unwinding.begin && unwinding.begin < end && end <= unwinding.stack.end) {
    endLocals(*watched, {unwinding.begin, end}, unwinding.pc);
  }
  unwinding.begin = end;
  unwinding.pc = _Unwind_GetIP(frame);
  return end == unwinding.survivor ? _URC_END_OF_STACK : _URC_NO_REASON;
}

}  // namespace

STREAMSIM_EXPORT void *__wrap_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
  return map(address, size, protection, flags, file, offset, CALLER_PC);
}

STREAMSIM_EXPORT void *__wrap_mmap64(void *address, size_t size, int protection, int flags, int file, off64_t offset) {
  return map(address, size, protection, flags, file, offset, CALLER_PC);
}

STREAMSIM_EXPORT int __wrap_munmap(void *address, size_t size) {
  endMapping(spanOf(address, size), CALLER_PC);
  return munmap(address, size);
}

STREAMSIM_EXPORT void *__wrap_mremap(void *address, size_t size, size_t newSize, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  void *target = (flags & MREMAP_FIXED) != 0 ? va_arg(rest, void *) : nullptr;
  va_end(rest);
  const bool mayMove = target || ((flags & MREMAP_MAYMOVE) != 0 && newSize > size);
  endMapping({uintptr_t(address) + (mayMove ? 0 : newSize), uintptr_t(address) + size}, CALLER_PC);
  void *moved = mremap(address, size, newSize, flags, target);
  return mayMove ? beginMapping(moved, newSize) : moved;
}

// A function with nothing to destroy has no landing pad, and so no code that could report the end of its locals.
// The unwinder asks this function before it enters a pad, and all the frames within that one end then.
STREAMSIM_EXPORT _Unwind_Reason_Code __wrap___gxx_personality_v0(int version, _Unwind_Action actions,
                                                                 _Unwind_Exception_Class kind,
                                                                 _Unwind_Exception *exception, _Unwind_Context *frame) {
  const _Unwind_Reason_Code decision = __gxx_personality_v0(version, actions, kind, exception, frame);
  const Thread *thread = checkedHost();
  if (decision == _URC_INSTALL_CONTEXT && thread && thread->role == Thread::kHost) {
    Unwinding unwinding = {ownStack(), _Unwind_GetCFA(frame), 0, 0};
    _Unwind_Backtrace(endFrame, &unwinding);
  }
  return decision;
}
