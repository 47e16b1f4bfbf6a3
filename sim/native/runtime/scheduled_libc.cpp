// State of the C library's and the system's through which threads can affect each other, and so decide a program's course.
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "next.h"
#include "scheduled.h"

using namespace streamsim;

namespace {

// The numbers that a thread draws between two of its calls are one step, since no other thread runs meanwhile.
void draw(uintptr_t pc) {
  static char generator;
  static __thread unsigned drawnAt __attribute__((tls_model("initial-exec")));
  if (!isScheduled() || (drawnAt != 0 && drawnAt == portOf(*watched).sent())) return;
  change(uintptr_t(&generator), pc);
  drawnAt = portOf(*watched).sent();
}

}  // namespace

void streamsim::beforeReading(int file) {
  static std::atomic<bool> doubted;
  struct stat status = {};
  if (!isScheduled() || file == STDIN_FILENO || doubted || fstat(file, &status) != 0) return;
  if (S_ISREG(status.st_mode) || S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) return;
  doubted = true;
  doubt("a thread reads a pipe or a socket, and so waits in the system or depends on when that was written");
}

#define DRAWS(Result, name)               \
  STREAMSIM_EXPORT Result name() noexcept { \
    draw(CALLER_PC);                      \
    return NEXT(name)();                  \
  }
DRAWS(int, rand)
DRAWS(long, random)
DRAWS(long, lrand48)
DRAWS(long, mrand48)
DRAWS(double, drand48)
