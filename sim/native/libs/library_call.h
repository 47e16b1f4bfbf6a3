// What the simulated libraries share. `streamsim cc` compiles each when a program first links it.
#pragma once

#include "streamsim/library.h"

// Code in this section counts as checked, so that no guard goes up for it. A library reports its own accesses.
#pragma clang section text = "streamsim_text"

namespace streamsim {

// While a LibraryCall lives, all that the thread does counts as one call of the program's.
class LibraryCall {
 public:
  LibraryCall(const char *name, const void *pc) { streamsimEnterLibrary(name, pc); }
  ~LibraryCall() { streamsimLeaveLibrary(); }
  LibraryCall(const LibraryCall &) = delete;
};

// Returns a value of the program's.
template <class T>
T load(const T *value) {
  streamsimLibraryAccess(value, sizeof(T), false);
  return *value;
}

// Sets a value of the program's.
template <class T>
void store(T *output, const T &value) {
  streamsimLibraryAccess(output, sizeof(T), true);  // NOLINT(bugprone-sizeof-expression): T may be a handle
  *output = value;
}

}  // namespace streamsim

// This begins each function that programs call.
#define LIBRARY_CALL const streamsim::LibraryCall libraryCall(__func__, __builtin_return_address(0))
