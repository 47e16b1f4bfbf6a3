// The ways in which a process ends or has children, and its signals.
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "pending.h"

// The race shows only once the queued work runs, which under the lazy schedule is at the very end.
static void leaveARace() {
  cudaStream_t stream = newStream();
  const int *values = beingFilled(stream);
  waitIfFixed(stream);
  use(values[0]);
}

static int statusOf(pid_t child) {
  int status = 0;
  CHECK(waitpid(child, &status, 0) == child);
  return status;
}

BUG(exit_status_that_wraps_to_zero, "race") {
  leaveARace();
  exit(256);
}

BUG(quick_exit_status_that_wraps_to_zero, "race") {
  leaveARace();
  quick_exit(512);
}

BUG(replaces_itself, "race(.|\n)*exec would lose the findings") {
  leaveARace();
  execlp("sh", "sh", "-c", "test \"$0\" = named", "named", nullptr);
  CHECK(false);
}

BUG(goes_on_after_a_failed_exec, "race") {
  OK(cudaFree(nullptr));
  char *const environment[] = {nullptr};
  CHECK(execle("/nowhere", "nowhere", nullptr, environment) == -1);
  leaveARace();
}

BUG(ended_by_a_signal, "race(.|\n)*signal: terminated") {
  leaveARace();
  if (!fixed) OK(raise(SIGTERM));
}

BUG(exits_in_a_signal_handler, "race") {
  leaveARace();
  CHECK(signal(SIGUSR1, [](int) { _exit(0); }) == SIG_DFL);
  OK(raise(SIGUSR1));
}

BUG(main_thread_leaves_first, "race") {
  OK(cudaFree(nullptr));
  std::thread([] {
    usleep(20000);
    leaveARace();
  }).detach();
  pthread_exit(nullptr);
}

BUG(child_forked_before_any_call, "race(.|\n)*a child process has had a finding") {
  const pid_t child = fork();
  if (child == 0) return leaveARace();
  OK(cudaFree(onDevice()));
  CHECK(statusOf(child) == 0 || !fixed);
}

BUG(spawned_child_whose_status_is_ignored, "race(.|\n)*a child process has had a finding") {
  const char *arguments[] = {"child", "exit_status_that_wraps_to_zero", fixed ? "fixed" : "bug", nullptr};
  pid_t child = 0;
  OK(posix_spawn(&child, "/proc/self/exe", nullptr, nullptr, const_cast<char **>(arguments), environ));
  statusOf(child);
}

BUG(child_forked_too_late, "fork earlier(.|\n)*a child process has had a finding") {
  OK(cudaDeviceSynchronize());
  const pid_t child = fork();
  if (child == 0) _exit(fixed ? 0 : cudaDeviceSynchronize());
  CHECK(waitpid(child, nullptr, 0) == child);
}

WORKS(child_of_a_fork_leaves_the_work_to_its_parent) {
  cudaStream_t stream = newStream();
  const int *values = beingFilled(stream);
  const pid_t child = fork();
  if (child == 0) execlp("true", "true", nullptr);
  CHECK(statusOf(child) == 0);
  OK(cudaStreamSynchronize(stream));
  CHECK(values[0] == 0);
}

WORKS(signal_handler_with_a_large_frame) {
  static std::atomic<int> ticks;
  int *values = onDevice();
  auto handler = [](int) {
    volatile char frame[128 << 10];
    for (size_t i = 0; i < sizeof frame; i += 1024) frame[i] = 1;
    ticks.fetch_add(1, std::memory_order_relaxed);
  };
  CHECK(signal(SIGALRM, handler) == SIG_DFL);
  ualarm(500, 500);
  while (ticks.load(std::memory_order_relaxed) < 100) OK(cudaMemset(values, 0, BYTES));
  ualarm(0, 0);
}

static std::mutex heldByTheHost;

static void needsTheLock(void * /*unused*/) { const std::lock_guard<std::mutex> held(heldByTheHost); }

BUG(wait_under_a_lock_that_a_host_function_needs, "deadlock(.|\n)*blocked +callback") {  // options: patience=5s
  std::unique_lock<std::mutex> held(heldByTheHost);
  OK(cudaLaunchHostFunc(nullptr, needsTheLock, nullptr));
  if (fixed) held.unlock();
  OK(cudaDeviceSynchronize());  // <-
}

WORKS(host_function_waits_for_a_slow_thread) {  // options: patience=5s
  std::unique_lock<std::mutex> held(heldByTheHost);
  OK(cudaLaunchHostFunc(nullptr, needsTheLock, nullptr));
  std::thread waiter([] { OK(cudaDeviceSynchronize()); });
  usleep(1500000);
  held.unlock();
  waiter.join();
}
