// Python's global lock, for code that may be called with it or without.
#pragma once

#include <Python.h>

#include <atomic>

namespace streamsim {

// It is set when Python begins to shut down. From then on, a thread that asked for the lock could be ended.
inline std::atomic<bool> interpreterIsEnding;

// Reports whether this thread has Python frames, or could have.
inline bool isPythonThread() { return !interpreterIsEnding && PyGILState_GetThisThreadState() != nullptr; }

// WithInterpreter holds the lock for its lifetime.
class WithInterpreter {
 public:
  WithInterpreter() : state_(PyGILState_Ensure()) {}
  ~WithInterpreter() { PyGILState_Release(state_); }
  WithInterpreter(const WithInterpreter &) = delete;

 private:
  PyGILState_STATE state_;
};

// WithoutInterpreter lets go of the lock for its lifetime, if this thread holds it.
class WithoutInterpreter {
 public:
  WithoutInterpreter() : saved_(isPythonThread() && PyGILState_Check() ? PyEval_SaveThread() : nullptr) {}
  ~WithoutInterpreter() noexcept(false) {  // Python ends a daemon thread by unwinding it from here.
    if (saved_) PyEval_RestoreThread(saved_);
  }
  WithoutInterpreter(const WithoutInterpreter &) = delete;

 private:
  PyThreadState *saved_;
};

}  // namespace streamsim
