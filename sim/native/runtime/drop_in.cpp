#include "drop_in.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <memory>
#include <mutex>
#include <utility>

#include "process.h"

namespace streamsim {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kMostInAnItem = 256;
// A task that takes longer than this is taken to be blocked, and the devices go on without it.
constexpr auto kPatience = std::chrono::milliseconds(100);
// Waking a thread costs more than most tasks do, so each side yields for this long before it sleeps.
constexpr auto kEagerness = std::chrono::microseconds(50);

struct Item {
  Task first;
  std::vector<Task> rest;
};

std::atomic<uint64_t> otherCalls;

// The item that tasks may still join.
struct Latest {
  std::mutex lock;
  Item *item = nullptr;
  const void *stream = nullptr;
  uintptr_t pc = 0;
  uint64_t otherCalls = 0;  // as they stood when its own call had begun
};

// A Turn is handed back and forth between two threads. A condition variable would wake one only to wait for the mutex.
class Turn {
 public:
  void give(bool toWorker) {
    isWorkers_ = int(toWorker);
    if (sleepers_ > 0) syscall(SYS_futex, &isWorkers_, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr);
  }

  // Returns false if the time is up first.
  bool await(bool asWorker, Clock::duration limit) {
    const auto hasCome = [&] { return isWorkers_ == int(asWorker); };
    if (yieldUntil(hasCome)) return true;
    const Clock::time_point deadline = Clock::now() + limit;
    sleepers_++;
    for (Clock::duration left = limit; left.count() > 0 && !hasCome(); left = deadline - Clock::now()) {
      const timespec timeout = {left / std::chrono::seconds(1), left % std::chrono::seconds(1) / std::chrono::nanoseconds(1)};
      syscall(SYS_futex, &isWorkers_, FUTEX_WAIT_PRIVATE, int(!asWorker), &timeout);
    }
    sleepers_--;
    return hasCome();
  }

  void await(bool asWorker) {
    while (!await(asWorker, std::chrono::hours(1))) {
    }
  }

 private:
  // On a busy machine a yield gives a whole time slice away. After one that did, the next waits sleep at once.
  template <class Condition>
  bool yieldUntil(const Condition &condition) {
    constexpr int kWaitsAfterLongYield = 1000;
    if (condition()) return true;
    if (waitsWithoutYield_ > 0) {
      waitsWithoutYield_--;
      return false;
    }
    const Clock::time_point start = Clock::now();
    for (Clock::time_point now = start; now - start < kEagerness && !condition();) {
      sched_yield();
      const Clock::time_point before = std::exchange(now, Clock::now());
      if (now - before > std::chrono::milliseconds(1)) waitsWithoutYield_ = kWaitsAfterLongYield;
    }
    return condition();
  }

  std::atomic<int> isWorkers_{0}, sleepers_{0}, waitsWithoutYield_{0};
};

struct Worker {
  const uintptr_t token = uintptr_t(this);
  Turn turn;
  ss_task task = {};
  uintptr_t thread = 0;
  std::atomic<size_t> tasksRun{0};
};

__thread Worker *ownWorker __attribute__((tls_model("initial-exec")));

// This is never destroyed, since tasks may outlive the program's destructors.
struct Shared {
  Latest latest;
  std::mutex idleLock;
  std::vector<Worker *> idle;
};

Shared &shared() {
  static auto *const one = new Shared;
  return *one;
}

void closeIfLatest(const Item *item) {
  Latest &latest = shared().latest;
  const std::lock_guard<std::mutex> held(latest.lock);
  if (latest.item == item) latest.item = nullptr;
}

// What a task has captured is destroyed before the next one runs, as on OpenReg.
void runAndDestroy(Task &task) {
  std::exchange(task, nullptr)();
  if (ownWorker) ownWorker->tasksRun++;
}

void runItem(const ss_task &task, int /*status*/) {
  const std::unique_ptr<Item> item(reinterpret_cast<Item *>(task.data));
  closeIfLatest(item.get());
  runAndDestroy(item->first);
  for (Task &next : item->rest) runAndDestroy(next);
}

void *work(void *worker) {
  ownWorker = static_cast<Worker *>(worker);
  for (;;) {
    ownWorker->turn.await(true);
    runtime.run_task(ownWorker->task, ownWorker->thread, 0);
    ownWorker->turn.give(false);
  }
}

Worker *takeWorker() {
  const std::lock_guard<std::mutex> held(shared().idleLock);
  if (!shared().idle.empty()) {
    Worker *worker = shared().idle.back();
    shared().idle.pop_back();
    return worker;
  }
  auto *worker = new Worker;
  pthread_t thread;
  if (createOwnThread(&thread, nullptr, work, worker) != 0) {
    say("no thread can be started for a task");
    abort();
  }
  return worker;
}

void makeIdle(Worker *worker) {
  const std::lock_guard<std::mutex> held(shared().idleLock);
  shared().idle.push_back(worker);
}

}  // namespace

OtherCall::OtherCall() { otherCalls++; }

OtherCall::~OtherCall() { otherCalls++; }

bool joinLatestTasks(const void *stream, uintptr_t pc, Task &task) {
  if (!watched || watched->role != Thread::kHost) return false;
  Latest &latest = shared().latest;
  const std::lock_guard<std::mutex> held(latest.lock);
  const bool mayJoin = latest.item && latest.stream == stream && latest.pc == pc && latest.otherCalls == otherCalls;
  if (!mayJoin || latest.item->rest.size() + 1 == kMostInAnItem) return false;
  latest.item->rest.push_back(std::move(task));
  return true;
}

int enqueueTask(Thread &thread, const void *stream, uintptr_t pc, Task &task) {
  auto *item = new Item{std::move(task), {}};
  Latest &latest = shared().latest;
  {
    // The item may run before the call returns. Nothing joins it until then, since the call's end is counted in advance.
    const std::lock_guard<std::mutex> held(latest.lock);
    latest.item = thread.role == Thread::kHost ? item : nullptr;
    latest.stream = stream;
    latest.pc = pc;
    latest.otherCalls = ++otherCalls + 1;
  }
  const int status = call(thread, goCallback, makeTask(runItem, 0, item, stream), false);
  if (status != 0) {
    closeIfLatest(item);
    delete item;
  }
  otherCalls++;
  return status;
}

const uintptr_t *startTask(ss_task task, uintptr_t thread) {
  Worker *worker = takeWorker();
  worker->task = task;
  worker->thread = thread;
  size_t tasksRun = worker->tasksRun;
  worker->turn.give(true);
  while (!worker->turn.await(false, kPatience)) {
    const size_t before = std::exchange(tasksRun, worker->tasksRun);
    if (tasksRun == before) return &worker->token;
  }
  makeIdle(worker);
  return nullptr;
}

void awaitTask(uintptr_t token) {
  auto *worker = reinterpret_cast<Worker *>(token);
  worker->turn.await(false);
  makeIdle(worker);
}

}  // namespace streamsim
