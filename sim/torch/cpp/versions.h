// All that the C++ does differently for some version of Python or of PyTorch.
// The build defines STREAMSIM_TORCH_VERSION: it is 214 for PyTorch 2.14.
#pragma once

#include <Python.h>
#include <frameobject.h>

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

}  // namespace streamsim
