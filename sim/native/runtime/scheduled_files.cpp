// Threads can tell each other things through files. So in a search each use of a file is a step, on a word that
// stands for the last part of its name. These functions are replaced for the whole process, the C++ library included.
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <string_view>

#include "next.h"
#include "scheduled.h"

using namespace streamsim;

namespace {

bool searchesFiles(uintptr_t pc) { return isScheduled() && !runtime.direct && !inOpenMP(pc); }

void useName(const char *path, bool changes, uintptr_t pc) {
  constexpr uintptr_t kNoAddress = uintptr_t{1} << 62;
  if (isScheduled() && !inOpenMP(pc)) noteUnseenSignal();
  if (!path || !searchesFiles(pc)) return;
  const std::string_view whole = path;
  const uintptr_t key = kNoAddress | std::hash<std::string_view>()(whole.substr(whole.rfind('/') + 1)) % kNoAddress;
  call(enterScheduler("a use of a file", pc), changes ? goChange : goLook, key);
}

bool changesFile(int flags) { return (flags & (O_CREAT | O_TRUNC)) != 0; }

bool takesMode(int flags) { return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE; }

void beforeFlushing(FILE *file, uintptr_t pc) {
  if (file && searchesFiles(pc) && __fpending(file) != 0) beforeUsingFile(fileno(file), true, pc);
}

}  // namespace

void streamsim::beforeUsingFile(int file, bool writes, uintptr_t pc) {
  static std::atomic<bool> doubted;
  struct stat status = {};
  if (file <= STDERR_FILENO || !isScheduled() || fstat(file, &status) != 0) return;
  noteUnseenSignal();
  if (S_ISREG(status.st_mode) && searchesFiles(pc)) {
    char link[32], path[PATH_MAX] = {};
    {
      const Unwatched unwatched;
      snprintf(link, sizeof link, "/proc/self/fd/%d", file);
      if (readlink(link, path, sizeof path - 1) < 0) return;
    }
    useName(path, writes, pc);
  } else if (!writes && !S_ISREG(status.st_mode) && !S_ISCHR(status.st_mode) && !S_ISBLK(status.st_mode) && !doubted.exchange(true)) {
    doubt("a thread reads a pipe or a socket, and so waits in the system or depends on when that was written");
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name): the arguments bring their own.
#define USES(Result, name, changes, parameters, arguments) \
  STREAMSIM_EXPORT Result name parameters {                \
    useName(path, changes, CALLER_PC);                     \
    return NEXT(name) arguments;                           \
  }
USES(FILE *, fopen, *mode != 'r', (const char *path, const char *mode), (path, mode))
USES(FILE *, fopen64, *mode != 'r', (const char *path, const char *mode), (path, mode))
USES(int, creat, true, (const char *path, mode_t mode), (path, mode))
USES(int, access, false, (const char *path, int mode) noexcept, (path, mode))
USES(int, stat, false, (const char *path, struct stat *status) noexcept, (path, status))
USES(int, stat64, false, (const char *path, struct stat64 *status) noexcept, (path, status))
USES(int, lstat, false, (const char *path, struct stat *status) noexcept, (path, status))
USES(int, unlink, true, (const char *path) noexcept, (path))
USES(int, remove, true, (const char *path) noexcept, (path))
USES(int, mkdir, true, (const char *path, mode_t mode) noexcept, (path, mode))
USES(int, rmdir, true, (const char *path) noexcept, (path))

#define OPENS(name, parameters, ...)                                  \
  STREAMSIM_EXPORT int name parameters {                              \
    va_list rest;                                                     \
    va_start(rest, flags);                                            \
    const mode_t mode = takesMode(flags) ? va_arg(rest, mode_t) : 0; \
    va_end(rest);                                                     \
    useName(path, changesFile(flags), CALLER_PC);                     \
    return NEXT(name)(__VA_ARGS__, mode);                             \
  }
OPENS(open, (const char *path, int flags, ...), path, flags)
OPENS(open64, (const char *path, int flags, ...), path, flags)
OPENS(openat, (int directory, const char *path, int flags, ...), directory, path, flags)

STREAMSIM_EXPORT int rename(const char *from, const char *to) noexcept {
  useName(from, true, CALLER_PC);
  useName(to, true, CALLER_PC);
  return NEXT(rename)(from, to);
}

STREAMSIM_EXPORT int fflush(FILE *file) {
  beforeFlushing(file, CALLER_PC);
  return NEXT(fflush)(file);
}

STREAMSIM_EXPORT int fclose(FILE *file) {
  beforeFlushing(file, CALLER_PC);
  return NEXT(fclose)(file);
}
// NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
