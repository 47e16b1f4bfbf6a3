// OpenMP's synchronisation. One thread waits for a fill, and another reads the result.
#include <unistd.h>

#include <atomic>

#include "../cuda/pending.h"

extern "C" int omp_get_thread_num();

static std::atomic<bool> waited;

static void waitForTheFill() {
  OK(cudaStreamSynchronize(cudaStreamLegacy));
  waited.store(true, std::memory_order_relaxed);
}

// Makes the read come after the wait in time, and orders nothing.
static void comeLater() {
  while (!waited.load(std::memory_order_relaxed)) usleep(100);
}

BUG(barrier, "race") {
  const int *values = beingFilled(cudaStreamLegacy);
#pragma omp parallel num_threads(2)
  {
#pragma omp barrier
    if (omp_get_thread_num() == 1) waitForTheFill();
    if (fixed) {
#pragma omp barrier
    }
    comeLater();
    use(values[0]);  // <-
  }
}

WORKS(fork_and_join) {
  int *values = pinned();
  for (int round = 0; round < 3; round++) {
    values[0] = 1;
#pragma omp parallel num_threads(3)
    if (omp_get_thread_num() == round) {
      OK(cudaMemsetAsync(values, 0, BYTES, cudaStreamPerThread));
      OK(cudaStreamSynchronize(cudaStreamPerThread));
    }
    CHECK(values[0] == 0);
  }
}

BUG(critical_section, "race") {
  const int *values = beingFilled(cudaStreamLegacy);
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1) {
#pragma omp critical(fill)
    waitForTheFill();
  } else {
    comeLater();
    if (fixed) {
#pragma omp critical(fill)
      use(0);
    }
    use(values[0]);  // <-
  }
}

BUG(taskwait, "race") {
  const int *values = beingFilled(cudaStreamLegacy);
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp task
    waitForTheFill();
    comeLater();
    if (fixed) {
#pragma omp taskwait
    }
    use(values[0]);  // <-
  }
}

BUG(dependence, "race") {
  const int *values = beingFilled(cudaStreamLegacy);
  [[maybe_unused]] char tokens[2];
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp task depend(out : tokens[0])
    waitForTheFill();
    comeLater();
#pragma omp task depend(in : tokens[fixed ? 0 : 1]) if (false)
    use(values[0]);  // <-
  }
}

__attribute__((noinline)) static void fillOnANewStream(int *values) { OK(cudaMemsetAsync(values, 0, BYTES, newStream())); }

BUG(region_is_one_frame, "OpenMP region +\\S+\n +write") {
  int *values[] = {pinned(), pinned()};
#pragma omp parallel num_threads(2)
  fillOnANewStream(values[fixed ? omp_get_thread_num() : 0]);
}
