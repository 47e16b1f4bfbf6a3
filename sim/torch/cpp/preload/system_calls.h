// What the preloaded library shares with the main one.
#pragma once

#include <stddef.h>

// It is called before and after a system call that uses a buffer.
using SystemCallHook = void (*)(const void *buffer, size_t size, bool writesIt, bool before);
