// The C library's random numbers, through whose state threads can affect each other, and so decide a program's course.
#include <stdlib.h>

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
