// Accesses that the compiler's instrumentation does not report, and queries that succeed by luck.
#include <unistd.h>

#include <atomic>
#include <sstream>
#include <thread>

#include "pending.h"

static const char *textBeingFilled() {
  cudaStream_t stream = newStream();
  const int *values = beingFilled(stream);
  waitIfFixed(stream);
  return reinterpret_cast<const char *>(values);
}

BUG(string_in_a_format, "race") {
  const char *text = textBeingFilled();
  printf("%-*d %Lf %zu %% %s\n", 3, 1, 2.0L, sizeof text, text);  // <-
}

WORKS(format_reads_only_what_it_prints) {
  char *text = reinterpret_cast<char *>(pinned());
  text[0] = text[1] = 'a';
  OK(cudaMemsetAsync(text + 2, 0, 8, newStream()));
  printf("%.2s %.*s %p\n", text, 2, text, static_cast<void *>(text + 2));
}

BUG(string_to_a_stream, "race") {
  const char *text = textBeingFilled();
  std::ostringstream() << std::string_view(text, 4);  // <-
}

BUG(formatted_into_memory_in_use, "race") {
  use(snprintf(const_cast<char *>(textBeingFilled()), 8, "%d", getpid()));  // <-
}

BUG(result_of_a_runtime_call, "race") {
  cudaStream_t stream = newStream();
  int *values = beingFilled(stream);
  waitIfFixed(stream);
  OK(cudaGetDevice(values));  // <-
}

static std::atomic<int> done;

__attribute__((noinline)) static int readAcquireWrite(int *value) {
  const int before = *value;
  *value = done.load();
  return before;
}

BUG(read_before_an_acquire_and_a_write, "race(.|\n)* read ") {
  cudaStream_t stream = newStream();
  int *values = beingFilled(stream);
  OK(cudaLaunchHostFunc(stream, [](void * /*unused*/) { done = 1; }, nullptr));
  while (done.load(std::memory_order_relaxed) == 0) usleep(100);
  waitIfFixed(stream);
  use(readAcquireWrite(values));
}

BUG(thread_alive_at_exit, "race") {
  cudaStream_t stream = newStream();
  const int *values = beingFilled(stream);
  waitIfFixed(stream);
  std::thread([=] {
    use(values[0]);  // <-
    done.store(1, std::memory_order_relaxed);
    pause();
  }).detach();
  while (done.load(std::memory_order_relaxed) == 0) usleep(100);
}

BUG(history_from_before_a_registration, "race") {
  alignas(4096) static int value;
  cudaStream_t stream = newStream();
  OK(cudaLaunchHostFunc(stream, [](void * /*unused*/) { value = 7; }, nullptr));
  usleep(1000);
  OK(cudaHostRegister(&value, sizeof value, 0));
  waitIfFixed(stream);
  use(value);  // <-
}

BUG(copy_meets_history_from_before_a_registration, "race") {
  alignas(4096) static int value;
  cudaStream_t stream = newStream();
  OK(cudaLaunchHostFunc(stream, [](void * /*unused*/) { value = 7, done.store(1, std::memory_order_relaxed); }, nullptr));  // <-
  while (done.load(std::memory_order_relaxed) == 0) usleep(100);
  OK(cudaHostRegister(&value, sizeof value, 0));
  OK(cudaMemcpyAsync(onDevice(), &value, sizeof value, cudaMemcpyHostToDevice, fixed ? stream : newStream()));  // <-
}

BUG(answer_of_a_query_is_ignored, "race") {  // lazy only
  cudaStream_t stream = newStream();
  const int *values = beingFilled(stream);
  usleep(1000);
  cudaStreamQuery(stream);
  waitIfFixed(stream);
  use(values[0]);  // <-
}

BUG(loop_of_queries_gives_up, "race") {  // lazy only
  cudaStream_t stream = newStream();
  const int *values = beingFilled(stream);
  cudaEvent_t event = newEvent();
  OK(cudaEventRecord(event, stream));
  for (int tries = 0; (fixed || tries < 200) && cudaEventQuery(event) == cudaErrorNotReady; tries++) usleep(10);
  use(values[0]);  // <-
}

WORKS(query_after_a_wait_succeeds) {
  cudaStream_t stream = newStream();
  OK(cudaStreamQuery(stream));
  beingFilled(stream);
  cudaEvent_t event = newEvent();
  OK(cudaEventRecord(event, stream));
  OK(cudaEventSynchronize(event));
  OK(cudaEventQuery(event));
  OK(cudaStreamQuery(stream));
  OK(cudaStreamQuery(nullptr));
}

// A host function uses some text, which the host then uses with no wait.
template <class Use>
static void whileHostFunctionUsesText(void (*function)(void *), Use useText) {
  static char text[16] = "12";
  cudaStream_t stream = newStream();
  OK(cudaLaunchHostFunc(stream, function, text));
  waitIfFixed(stream);
  useText(text);
  OK(cudaStreamSynchronize(stream));
}

BUG(number_parsed_from_pageable_text, "race") {
  whileHostFunctionUsesText([](void *text) { static_cast<char *>(text)[1] = '3'; },
                            [](char *text) { use(int(strtol(text, nullptr, 10))); });  // <-
}

BUG(scanned_into_pageable_text, "race") {
  whileHostFunctionUsesText([](void *text) { use(static_cast<char *>(text)[0]); },
                            [](char *text) { use(sscanf("word", "%7s", text)); });  // <-
}
