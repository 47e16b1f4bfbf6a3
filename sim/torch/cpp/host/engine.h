// The way into the simulator. Every call of this library passes through here.
#pragma once

#include <streamsim/framework.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

namespace streamsim {

using Word = uint64_t;
using Results = std::array<Word, STREAMSIM_MAX_RESULTS>;

constexpr int kOutOfMemory = 2, kNotReady = 600;

// The words of a call, which it does not own.
struct Words {
  Words(const std::initializer_list<Word> &words) : first(std::data(words)), count(words.size()) {}
  Words(const std::vector<Word> &words) : first(words.data()), count(words.size()) {}

  const Word *first;
  size_t count;
};

// An Action is one thing that the program does, such as an operator. It may take many calls, which share one stack.
class Action {
 public:
  Action();
  ~Action();
  Action(const Action &) = delete;

  // Returns the site of the thread's present action.
  static Word site();
};

// Tells the simulator what it must know before this thread's next call, and returns the site of that.
Word prepareCall();

// Makes a call, and returns CUDA's error code.
int tryCall(streamsim_call call, const char *name, Words words, Results &results);

// Makes a call, and throws if it fails.
Results call(streamsim_call call, const char *name, Words words);

// Makes a call for a destructor, which can do nothing about a failure. The simulator has reported any that matters.
void callQuietly(streamsim_call call, const char *name, Words words) noexcept;

// Makes a call from a site, with none of the work that goes before and after the program's own calls.
int send(streamsim_call call, const char *name, Word site, Words words, Results &results);

// Throws PyTorch's exception for an error code.
[[noreturn]] void fail(int code);

// Returns the process's streamsim_mode. Once it is scheduled, the simulator counts as started.
int chooseMode();

// It is set once a scheduled process has started a thread.
inline std::atomic<bool> hasScheduledThreads;

// Makes this a thread of its own from its first call on. Otherwise it counts as the main thread.
void nameThread(const std::string &name);

// Reports whether the simulator has been started, by this process or by one that it was forked from.
bool engineHasStarted();

// Reports whether any thread is inside a call of the simulator.
bool engineIsAnswering();

// Reports whether this is the child of a fork that came after the start. It cannot use the simulator.
bool inBadFork();

constexpr int kBadFork = -1;  // the error code of every call there

}  // namespace streamsim
