// OpenReg's calls. A check that OpenReg makes itself returns its error and is no finding.
#include "openreg.h"

#include <unwind.h>

#include <memory>

#include "drop_in.h"
#include "repeats.h"
#include "locals.h"

using namespace streamsim;

namespace {

constexpr int kDevices = 2, kLeastPriority = 0, kGreatestPriority = 1, kNotReady = 600;

orError_t translate(int code) { return code == 0 ? orSuccess : code == kNotReady ? orErrorNotReady : orErrorUnknown; }

ss_transfer transfer(void *dst, const void *src, size_t size, int kind, orStream_t stream) {
  return {uintptr_t(dst), uintptr_t(src), size, 1, size, size, kind, stream != nullptr, uintptr_t(stream)};
}

// Returns the return address that follows pc on the stack, or else pc.
uintptr_t callerOf(uintptr_t pc) {
  struct Search {
    uintptr_t inner, outer, last;
  } search{pc, pc, 0};
  _Unwind_Backtrace(
      [](_Unwind_Context *frame, void *state) {
        Search &s = *static_cast<Search *>(state);
        if (std::exchange(s.last, _Unwind_GetIP(frame)) != s.inner) return _URC_NO_REASON;
        s.outer = s.last;
        return _URC_END_OF_STACK;
      },
      &search);
  return search.outer;
}

orError_t addTask(orStream_t stream, Task &task, uintptr_t pc) {
  if (!stream) return orErrorUnknown;
  if (!runtime.instrumented && joinLatestTasks(stream, pc, task)) return orSuccess;
  beginUncheckedFrames();
  Thread &thread = enter(true, "addTaskToStream", pc, false);
  // PyTorch's orLaunchKernel may not have been inlined, and its own line would say nothing.
  static thread_local uintptr_t plain;
  if (Unwatched unwatched; pc != plain && call(thread, goInLaunchKernel)) {
    thread.caller.pc = placeOfCall(thread, callerOf(pc));
  } else {
    plain = pc;
  }
  if (!runtime.instrumented && !runtime.old_token) return translate(enqueueTask(thread, stream, pc == plain ? pc : 0, task));
  Task *owned = new Task(std::move(task));
  Invoke invoke = [](const ss_task &t, int) { (*std::unique_ptr<Task>(reinterpret_cast<Task *>(t.data)))(); };
  int code = call(thread, goCallback, makeTask(invoke, pc, owned, stream), false);
  if (code) delete owned;
  return translate(code);
}

}  // namespace

#define REQUIRE(condition) \
  if (!(condition)) return orErrorUnknown
#define OUTPUT(name) recordOutput(name, CALLER_PC)
#define CALL(...) translate((OtherCall(), call(enter(true, __func__, CALLER_PC, false), __VA_ARGS__)))
#define QUERY(function, handle)                                                                  \
  queryAgain(handle, CALLER_PC, orErrorNotReady, [=, name = __func__, pc = CALLER_PC] {          \
    return translate((OtherCall(), call(enter(true, name, pc, false), function, uintptr_t(handle)))); \
  })

orError_t orGetDeviceCount(int *count) {
  REQUIRE(count);
  OUTPUT(count);
  *count = kDevices;
  return orSuccess;
}

orError_t orGetDevice(int *device) {
  REQUIRE(device);
  OUTPUT(device);
  return CALL(goGetDevice, device);
}

orError_t orSetDevice(int device) {
  REQUIRE(0 <= device && device < kDevices);
  return CALL(goSetDevice, device);
}

orError_t orDeviceGetStreamPriorityRange(int *least, int *greatest) {
  REQUIRE(least && greatest);
  OUTPUT(least), OUTPUT(greatest);
  *least = kLeastPriority;
  *greatest = kGreatestPriority;
  return orSuccess;
}

orError_t orDeviceSynchronize() { return CALL(goDeviceSynchronize); }

orError_t orMalloc(void **pointer, size_t size) {
  REQUIRE(pointer && size);
  OUTPUT(pointer);
  return CALL(goAlloc, handleAt(pointer), size, SS_DEVICE);
}

orError_t orMallocHost(void **pointer, size_t size) {
  REQUIRE(pointer && size);
  OUTPUT(pointer);
  return CALL(goAlloc, handleAt(pointer), size, SS_PINNED);
}

orError_t orFree(void *pointer) { return pointer ? CALL(goOpenRegFree, uintptr_t(pointer)) : orSuccess; }
orError_t orFreeHost(void *pointer) { return pointer ? CALL(goOpenRegFree, uintptr_t(pointer)) : orSuccess; }

orError_t orMemcpy(void *dst, const void *src, size_t size, orMemcpyKind kind) {
  return CALL(goOpenRegCopy, transfer(dst, src, size, kind, nullptr));
}

orError_t orMemcpyAsync(void *dst, const void *src, size_t size, orMemcpyKind kind, orStream_t stream) {
  REQUIRE(stream);
  return CALL(goOpenRegCopy, transfer(dst, src, size, kind, stream));
}

orError_t orPointerGetAttributes(orPointerAttributes *attributes, const void *pointer) {
  REQUIRE(attributes && pointer);
  OUTPUT(attributes);
  ss_block block;
  orError_t error = CALL(goFindBlock, uintptr_t(pointer), &block);
  if (error) return error;
  attributes->type = orMemoryType(block.kind);
  attributes->device = block.kind == SS_DEVICE ? block.device : -1;
  attributes->pointer = reinterpret_cast<void *>(block.base);
  return orSuccess;
}

orError_t orMemoryUnprotect(void *pointer) { return CALL(goOpenRegExpose, uintptr_t(pointer), +1); }
orError_t orMemoryProtect(void *pointer) { return CALL(goOpenRegExpose, uintptr_t(pointer), -1); }

// OpenReg ignores a stream's flags and, once it has checked it, its priority.
orError_t orStreamCreateWithPriority(orStream_t *stream, unsigned, int priority) {
  REQUIRE(stream && kLeastPriority <= priority && priority <= kGreatestPriority);
  OUTPUT(stream);
  return CALL(goStreamCreate, handleAt(stream), false, 0);
}

orError_t orStreamCreate(orStream_t *stream) {
  REQUIRE(stream);
  OUTPUT(stream);
  return CALL(goStreamCreate, handleAt(stream), false, 0);
}

orError_t orStreamGetPriority(orStream_t, int *priority) {
  REQUIRE(priority);
  OUTPUT(priority);
  *priority = 0;
  return orSuccess;
}

orError_t orStreamQuery(orStream_t stream) {
  REQUIRE(stream);
  return QUERY(goStreamQuery, stream);
}

orError_t orStreamSynchronize(orStream_t stream) {
  REQUIRE(stream);
  return CALL(goStreamSynchronize, uintptr_t(stream));
}

orError_t orStreamWaitEvent(orStream_t stream, orEvent_t event, unsigned) {
  REQUIRE(stream && event);
  return CALL(goStreamWait, uintptr_t(stream), uintptr_t(event), false);
}

orError_t orStreamDestroy(orStream_t stream) {
  REQUIRE(stream);
  letDevicesRun();  // OpenReg drains the stream (B29). A program that relies on it is reported, but should not crash.
  return CALL(goStreamDestroy, uintptr_t(stream));
}

orError_t orEventCreateWithFlags(orEvent_t *event, unsigned flags) {
  REQUIRE(event);
  OUTPUT(event);
  return CALL(goEventCreate, handleAt(event), (flags & orEventEnableTiming) != 0);
}

orError_t orEventCreate(orEvent_t *event) {
  REQUIRE(event);
  OUTPUT(event);
  return CALL(goEventCreate, handleAt(event), false);
}

orError_t orEventRecord(orEvent_t event, orStream_t stream) {
  REQUIRE(event && stream);
  return CALL(goEventRecord, uintptr_t(event), uintptr_t(stream));
}

orError_t orEventQuery(orEvent_t event) {
  REQUIRE(event);
  return QUERY(goEventQuery, event);
}

orError_t orEventSynchronize(orEvent_t event) {
  REQUIRE(event);
  return CALL(goEventSynchronize, uintptr_t(event));
}

orError_t orEventElapsedTime(float *ms, orEvent_t start, orEvent_t end) {
  REQUIRE(ms && start && end);
  OUTPUT(ms);
  return CALL(goEventElapsed, ms, uintptr_t(start), uintptr_t(end)) ? orErrorUnknown : orSuccess;
}

orError_t orEventDestroy(orEvent_t event) {
  REQUIRE(event);
  return CALL(goEventDestroy, uintptr_t(event));
}

orError_t openreg::addTaskToStream(orStream_t stream, Task task) { return addTask(stream, task, CALLER_PC); }

// Where earlier revisions of OpenReg's header look for it.
namespace internal {
OPENREG_EXPORT orError_t addTaskToStream(orStream_t stream, Task task) { return addTask(stream, task, CALLER_PC); }
}  // namespace internal
