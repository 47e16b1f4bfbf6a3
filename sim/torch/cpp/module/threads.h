// The functions of streamsim._native that serve Python's threads.
#pragma once

#include <Python.h>

namespace streamsim {

extern PyMethodDef threadMethods[];

}  // namespace streamsim
