#include "arrivals.h"

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>

namespace streamsim {
namespace {

struct Arrival {
  Word number;
  const char *begin, *end;
  std::function<void()> fetch;
};

// A function is called and destroyed outside the mutex, since it may need Python's lock.
struct Arrivals {
  std::mutex mutex;
  std::list<Arrival> due;
  std::atomic<bool> any{false};
} &arrivals = *new Arrivals;

std::optional<Arrival> firstArrivalIn(const char *begin, const char *end) {
  const std::lock_guard lock(arrivals.mutex);
  for (const Arrival &arrival : arrivals.due) {
    if (arrival.begin < end && begin < arrival.end) return arrival;
  }
  return std::nullopt;
}

}  // namespace

void expectArrival(Word number, const char *begin, size_t size, std::function<void()> fetch) {
  const std::lock_guard lock(arrivals.mutex);
  arrivals.due.push_back({number, begin, begin + size, std::move(fetch)});
  arrivals.any = true;
}

void dropArrivals(Word number) {
  std::list<Arrival> dropped;
  const std::lock_guard lock(arrivals.mutex);
  for (auto next = arrivals.due.begin(); next != arrivals.due.end();) {
    const auto arrival = next++;
    if (arrival->number == number) dropped.splice(dropped.end(), arrivals.due, arrival);
  }
  arrivals.any = !arrivals.due.empty();
}

void awaitArrivals(const Operand &operand) {
  while (arrivals.any) {
    const std::optional<Arrival> arrival = firstArrivalIn(operand.begin(), operand.begin() + operand.extent());
    if (!arrival) return;
    arrival->fetch();
  }
}

}  // namespace streamsim
