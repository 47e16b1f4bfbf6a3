// All that the C++ does differently for some version of Python, of PyTorch or of the processor.
// The build defines STREAMSIM_TORCH_VERSION: it is 214 for PyTorch 2.14.
#pragma once

#include <Python.h>
#include <frameobject.h>
#include <ucontext.h>

// PyTorch asks a device whether a stream is capturing, and for the stream's own handle.
#define STREAMSIM_STREAMS_HAVE_CAPTURE_QUERY (STREAMSIM_TORCH_VERSION >= 212)

namespace streamsim {

// Returns a number that changes whenever the frame's line does, and that is cheaper to get.
inline int positionIn(PyFrameObject *frame) {
#if PY_VERSION_HEX >= 0x030b0000
  return PyFrame_GetLasti(frame);
#else
  return PyFrame_GetLineNumber(frame);
#endif
}

// Asks for SIGTRAP after each instruction of the interrupted code, or for no more. It returns false if it cannot.
inline bool setStepping([[maybe_unused]] void *context, [[maybe_unused]] bool on) {
#if defined(__x86_64__)
  constexpr greg_t kTrapFlag = 0x100;
  greg_t &flags = static_cast<ucontext_t *>(context)->uc_mcontext.gregs[REG_EFL];
  flags = on ? flags | kTrapFlag : flags & ~kTrapFlag;
  return true;
#else
  return false;
#endif
}

// Reports whether the access that faulted is known to be a write.
inline bool faultIsWrite([[maybe_unused]] void *context) {
#if defined(__x86_64__)
  constexpr greg_t kWrite = 2;
  return (static_cast<ucontext_t *>(context)->uc_mcontext.gregs[REG_ERR] & kWrite) != 0;
#else
  return false;
#endif
}

}  // namespace streamsim
