// NVTX's names and ranges, which reports show.
#include "nvtx.h"

#include <unistd.h>

#include <algorithm>
#include <codecvt>
#include <locale>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "streamsim/nvtx_abi.h"

using namespace streamsim;

namespace {

// A report shows only the innermost, so that a program which never ends its ranges stays fast.
constexpr size_t kShownRanges = 8;

struct Range {
  uint64_t id;
  pid_t thread;
  const void *domain;
  bool nested;
  std::string text;
};

// Labels are shared, since one thread may end another's range or give it a name.
struct Labels {
  std::mutex lock;
  std::vector<Range> open;
  std::map<uint32_t, std::string> threadNames;
  std::set<std::string> registered;
  uint64_t rangesBegun = 0;
};

// It is never destroyed, since threads may outlive the program's destructors.
Labels &labels() {
  static auto *shared = new Labels;
  return *shared;
}

pid_t threadId() {
  static thread_local const pid_t id = gettid();
  return id;
}

std::string textOf(const char *text, const wchar_t *wide) {
  if (wide) return std::wstring_convert<std::codecvt_utf8<wchar_t>>("?").to_bytes(wide);
  return text ? text : "";
}

// Changes the labels, so that each thread tells the engine of them at its next runtime call.
template <class Change>
auto changeLabels(Change change) {
  const Unwatched unwatched;
  const std::lock_guard<std::mutex> held(labels().lock);
  labelChanges++;
  return change(labels());
}

template <class Matches>
void endLastRange(Matches matches) {
  changeLabels([&](Labels &l) {
    const auto last = std::find_if(l.open.rbegin(), l.open.rend(), matches);
    if (last != l.open.rend()) l.open.erase(std::next(last).base());
  });
}

std::string rangesOf(const Labels &l, pid_t thread) {
  std::string path;
  size_t shown = 0;
  for (auto range = l.open.rbegin(); range != l.open.rend() && shown < kShownRanges; range++) {
    if (range->thread == thread) path.insert(0, shown++ == 0 ? range->text : range->text + "/");
  }
  return path;
}

// NVTX asks for the system's id of a thread, and many programs give their pthread_t.
std::string nameOf(const Labels &l) {
  for (const uint32_t id : {uint32_t(threadId()), uint32_t(pthread_self())}) {
    const auto named = l.threadNames.find(id);
    if (named != l.threadNames.end()) return named->second;
  }
  return "";
}

void sendLabels(Thread &thread) {
  std::unique_lock<std::mutex> held(labels().lock);
  const std::string name = nameOf(labels()), ranges = rangesOf(labels(), threadId());
  held.unlock();
  ask(thread.caller, goLabelThread, name.c_str(), ranges.c_str());
}

__attribute__((constructor)) void install() { announceLabels = sendLabels; }

}  // namespace

uint64_t streamsimBeginRange(const void *domain, int nested, const char *text, const wchar_t *wide) {
  return changeLabels([&](Labels &l) {
    l.open.push_back({++l.rangesBegun, threadId(), domain, nested != 0, textOf(text, wide)});
    return l.rangesBegun;
  });
}

void streamsimEndRange(uint64_t id) {
  endLastRange([&](const Range &range) { return range.id == id; });
}

void streamsimPopRange(const void *domain) {
  endLastRange([&](const Range &range) { return range.nested && range.domain == domain && range.thread == threadId(); });
}

const char *streamsimKeepText(const char *text, const wchar_t *wide) {
  return changeLabels([&](Labels &l) { return l.registered.insert(textOf(text, wide)).first->c_str(); });
}

void streamsimNameThread(uint32_t id, const char *text, const wchar_t *wide) {
  changeLabels([&](Labels &l) { l.threadNames[id] = textOf(text, wide); });
}

void streamsimNameHandle(int isEvent, const void *handle, const char *text, const wchar_t *wide) {
  Thread *thread = opened ? host() : nullptr;
  if (!thread) return;
  const Unwatched unwatched;
  ask(thread->caller, goNameHandle, isEvent != 0, uintptr_t(handle), textOf(text, wide).c_str());
}
