// Checks the work that is left when the process ends or replaces itself, and puts the verdict in its exit status.
#include <alloca.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <utility>

#include "live_threads.h"
#include "next.h"
#include "process.h"

using namespace streamsim;

namespace {

decltype(&_exit) realExit() { return NEXT(_exit); }

// Returns the status to exit with in place of the program's own, of which the system keeps only one byte.
int finalStatus(int own) {
  int verdict = 0;
  if (openedHere()) {
    Thread *ending = std::exchange(watched, nullptr);
    if (!inSignalHandler()) {
      verdict = conclude(ending, own != 0);
    } else if (ending) {  // Otherwise the signal has interrupted the engine, which cannot go on.
      concludeFromHandler(ending);
    }
  }
  if (verdict == 0) verdict = verdictSoFar();
  constexpr int kStatusBits = 0xff;
  return (own & kStatusBits) != 0 ? own : verdict;
}

void afterExitHandlers(int status, void * /*unused*/) {
  // The other threads of a scheduled program go on meanwhile, and one of them may call exit too.
  if (scheduled && host()) on_exit(afterExitHandlers, nullptr);
  (void)fflush(nullptr);
  const int final = finalStatus(status);
  (void)fflush(nullptr);
  if (final != status && final != 0) realExit()(final);
}

// Registered this early, the handler runs after the program's destructors, which may still make calls.
__attribute__((constructor)) void install() {
  realExit();  // A signal handler could not look it up.
  on_exit(afterExitHandlers, nullptr);
}

// The next program would exit with a status of its own, so a finding ends the process here.
void beforeExec() {
  if (openedHere() && !inSignalHandler() && (!watched || watched->role == Thread::kHost)) {
    if (watched) flush(*watched);
    if (!scheduled) flushLiveThreads();
    ss_caller nobody = {};
    ss_caller &from = watched ? watched->caller : nobody;
    const Unwatched unwatched;
    if (!scheduled || from.thread != 0) ask(from, goBeforeExec);
  }
  if (verdictSoFar() == 0) return;
  say("exec would lose the findings, so the process ends instead");
  _exit(0);
}

// Collects the arguments of execl and its kin, and calls exec with them and with the rest of the list.
template <class Exec>
int withArguments(const char *first, va_list list, Exec exec) {
  size_t count = 1;
  va_list counted;
  va_copy(counted, list);
  for (const char *argument = first; argument; argument = va_arg(counted, const char *)) count++;
  va_end(counted);

  // The child of a vfork must not allocate.
  auto *arguments = static_cast<char **>(alloca(count * sizeof(char *)));
  arguments[0] = const_cast<char *>(first);
  for (size_t i = 1; i < count; i++) arguments[i] = va_arg(list, char *);
  return exec(arguments, list);
}

}  // namespace

void streamsim::exitAtOnce(int status) {
  realExit()(status);
  __builtin_unreachable();
}

// These skip the handlers that exit runs.
STREAMSIM_EXPORT void _exit(int status) {
  realExit()(finalStatus(status));
  __builtin_unreachable();
}

STREAMSIM_EXPORT void _Exit(int status) noexcept { _exit(status); }

STREAMSIM_EXPORT void quick_exit(int status) noexcept {
  NEXT(quick_exit)(finalStatus(status));
  __builtin_unreachable();
}

STREAMSIM_EXPORT int execve(const char *path, char *const arguments[], char *const environment[]) noexcept {
  beforeExec();
  return NEXT(execve)(path, arguments, environment);
}

STREAMSIM_EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[]) noexcept {
  beforeExec();
  return NEXT(execvpe)(file, arguments, environment);
}

STREAMSIM_EXPORT int fexecve(int file, char *const arguments[], char *const environment[]) noexcept {
  beforeExec();
  return NEXT(fexecve)(file, arguments, environment);
}

STREAMSIM_EXPORT int execv(const char *path, char *const arguments[]) noexcept { return execve(path, arguments, environ); }
STREAMSIM_EXPORT int execvp(const char *file, char *const arguments[]) noexcept { return execvpe(file, arguments, environ); }

STREAMSIM_EXPORT int execl(const char *path, const char *first, ...) noexcept {
  va_list list;
  va_start(list, first);
  const int result = withArguments(first, list, [=](char **arguments, va_list) { return execv(path, arguments); });
  va_end(list);
  return result;
}

STREAMSIM_EXPORT int execlp(const char *file, const char *first, ...) noexcept {
  va_list list;
  va_start(list, first);
  const int result = withArguments(first, list, [=](char **arguments, va_list) { return execvp(file, arguments); });
  va_end(list);
  return result;
}

STREAMSIM_EXPORT int execle(const char *path, const char *first, ...) noexcept {
  va_list list;
  va_start(list, first);
  const int result = withArguments(first, list, [=](char **arguments, va_list rest) {
    return execve(path, arguments, va_arg(rest, char *const *));
  });
  va_end(list);
  return result;
}
