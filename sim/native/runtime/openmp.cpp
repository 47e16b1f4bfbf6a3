// OpenMP's synchronisation. LLVM's libomp reports it to a tool through OMPT, the interface of OpenMP 5.0.
// Its header comes only with libomp, so the few declarations that we need are here.
#include <sched.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "thread.h"

using namespace streamsim;

namespace {

union Data {
  uint64_t value;
  void *pointer;
};

struct Dependence {
  Data variable;
  int type;
};

enum Event {
  kParallelBegin = 3,
  kParallelEnd = 4,
  kTaskCreate = 5,
  kTaskSchedule = 6,
  kImplicitTask = 7,
  kMutexReleased = 17,
  kDependences = 18,
  kSyncRegion = 23,
  kMutexAcquired = 27,
};
constexpr int kScopeBegin = 1;
constexpr int kTaskwait = 5, kTaskgroup = 6, kReduction = 7;  // The other kinds of region are barriers.
constexpr int kComplete = 1, kCancelled = 3, kDetached = 4, kTaskwaitComplete = 8;
constexpr int kDependsToRead = 1, kDependsAsSource = 5, kDependsAsSink = 6;

// The address of a Key is its key. The order that it carries goes when its memory is freed.
struct Key {
  void release() const { streamsim::release(uintptr_t(this)); }
  void acquire() const { streamsim::acquire(uintptr_t(this)); }
};

struct Team {
  Key fork;
  Key barriers[2];  // No thread can be two barriers ahead of another.
};

struct Task {
  std::shared_ptr<Team> team;
  std::shared_ptr<Task> parent;  // of an explicit task
  int barrier = 0;               // the team's next
  Key resumption, children, descendants;
  std::vector<Dependence> dependences;
};

// Each Data holds a shared_ptr, since a task may outlive its parent.
template <class T>
std::shared_ptr<T> held(const Data *data) {
  return data && data->pointer ? *static_cast<std::shared_ptr<T> *>(data->pointer) : nullptr;
}

template <class T>
T &hold(Data *data) {
  auto *owner = new std::shared_ptr<T>(std::make_shared<T>());
  data->pointer = owner;
  return **owner;
}

template <class T>
void drop(Data *data) {
  delete static_cast<std::shared_ptr<T> *>(data->pointer);
  data->pointer = nullptr;
}

// These keys are no addresses, so they cannot meet the order of an atomic.
uintptr_t writersKey(const Dependence &d) { return d.variable.value | uint64_t{1} << 62; }
uintptr_t readersKey(const Dependence &d) { return d.variable.value | uint64_t{1} << 61; }

void beginParallel(Data * /*task*/, const void * /*frame*/, Data *parallel, unsigned /*size*/, int /*flags*/,
                   const void * /*pc*/) {
  hold<Team>(parallel).fork.release();
}

void endParallel(Data *parallel, Data * /*task*/, int /*flags*/, const void * /*pc*/) { drop<Team>(parallel); }

void onImplicitTask(int endpoint, Data *parallel, Data *data, unsigned /*size*/, unsigned /*index*/, int /*flags*/) {
  if (endpoint != kScopeBegin) return drop<Task>(data);
  Task &task = hold<Task>(data);
  task.team = held<Team>(parallel);
  if (!task.team) task.team = std::make_shared<Team>();  // It is the program's first task.
  task.team->fork.acquire();
}

void onSyncRegion(int kind, int endpoint, Data * /*parallel*/, Data *data, const void * /*pc*/) {
  const std::shared_ptr<Task> task = held<Task>(data);
  if (!task || kind == kReduction) return;
  if (kind == kTaskwait || kind == kTaskgroup) {
    if (endpoint != kScopeBegin) (kind == kTaskwait ? task->children : task->descendants).acquire();
  } else if (endpoint == kScopeBegin) {
    task->team->barriers[task->barrier].release();
  } else {
    task->team->barriers[task->barrier].acquire();
    task->barrier = 1 - task->barrier;
  }
}

void createTask(Data *creator, const void * /*frame*/, Data *data, int /*flags*/, int /*depends*/, const void * /*pc*/) {
  const std::shared_ptr<Task> parent = held<Task>(creator);
  if (!parent) return;
  Task &task = hold<Task>(data);
  task.team = parent->team;
  task.barrier = parent->barrier;
  task.parent = parent;
  task.resumption.release();
}

void onDependences(Data *data, const Dependence *list, int count) {
  const std::shared_ptr<Task> task = held<Task>(data);
  if (!task || count == 0 || list->type == kDependsAsSource || list->type == kDependsAsSink) return;
  task->dependences.assign(list, list + count);
}

void followDependences(const Task &task) {
  for (const Dependence &d : task.dependences) {
    acquire(writersKey(d));
    if (d.type != kDependsToRead) acquire(readersKey(d));
  }
}

void completeTask(const Task &task) {
  for (const Dependence &d : task.dependences) release(d.type == kDependsToRead ? readersKey(d) : writersKey(d));
  task.team->barriers[task.barrier].release();
  task.parent->children.release();
  for (const Task *ancestor = task.parent.get(); ancestor; ancestor = ancestor->parent.get()) ancestor->descendants.release();
}

void switchTask(Data *from, int status, Data *to) {
  const std::shared_ptr<Task> leaving = held<Task>(from), entering = held<Task>(to);
  if (leaving && leaving->parent) {
    const bool ends = status == kComplete || status == kCancelled || status == kDetached;
    if (status == kTaskwaitComplete) followDependences(*leaving);
    ends ? completeTask(*leaving) : leaving->resumption.release();
    if (ends || status == kTaskwaitComplete) drop<Task>(from);
  }
  if (entering && entering->parent) {
    entering->resumption.acquire();
    followDependences(*entering);
  }
}

// A lock's release is reported only after it has happened. This flag makes the next holder wait for that report.
std::atomic<bool> &awaitingReport(uint64_t lock) {
  static std::mutex mutex;
  static auto *flags = new std::map<uint64_t, std::atomic<bool>>;
  const std::lock_guard<std::mutex> guard(mutex);
  return (*flags)[lock];
}

void acquiredMutex(int /*kind*/, uint64_t lock, const void * /*pc*/) {
  {
    const Unwatched unwatched;
    constexpr int kMostYields = 1 << 20;  // The address may be that of an older lock, which was never released.
    std::atomic<bool> &awaiting = awaitingReport(lock);
    for (int i = 0; awaiting.exchange(true) && i < kMostYields; i++) sched_yield();
  }
  acquire(lock);
}

void releasedMutex(int /*kind*/, uint64_t lock, const void * /*pc*/) {
  release(lock);
  const Unwatched unwatched;
  awaitingReport(lock) = false;
}

using Function = void (*)();
using Lookup = Function (*)(const char *name);

int initialise(Lookup lookup, int /*device*/, Data * /*tool*/) {
  const auto setCallback = reinterpret_cast<int (*)(Event, Function)>(lookup("ompt_set_callback"));
  const auto on = [=](Event event, auto *callback) { setCallback(event, reinterpret_cast<Function>(callback)); };
  on(kParallelBegin, beginParallel);
  on(kParallelEnd, endParallel);
  on(kImplicitTask, onImplicitTask);
  on(kSyncRegion, onSyncRegion);
  on(kTaskCreate, createTask);
  on(kDependences, onDependences);
  on(kTaskSchedule, switchTask);
  on(kMutexAcquired, acquiredMutex);
  on(kMutexReleased, releasedMutex);
  return 1;
}

struct Tool {
  int (*initialise)(Lookup, int, Data *);
  void (*finalise)(Data *);
  Data data;
};

}  // namespace

// libomp looks for this function when it starts.
STREAMSIM_EXPORT void *ompt_start_tool(unsigned /*version*/, const char * /*runtime*/) {
  static Tool tool = {initialise, [](Data * /*tool*/) {}, {}};
  return &tool;
}
