// Accesses of code that reports none: a library that cc did not compile, the C library, and inline assembly.
#include <signal.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include <thread>

#include "../cuda/pending.h"
#include "plain.h"

// Returns pinned memory, of which a stream is still to fill one element.
static int *withOnePending(int index, size_t count = N) {
  int *values = nullptr;
  OK(cudaMallocHost(&values, count * sizeof(int)));
  OK(cudaMemsetAsync(values + index, 0, sizeof(int), newStream()));
  return values;
}

BUG(library_reads_one_too_many, "race on 4 bytes(.|\n)*read .*plain.cpp:10") { use(plainSum(withOnePending(9), fixed ? 9 : 10)); }

BUG(library_writes_what_is_uploaded, "race(.|\n)*write .*plain.cpp:14") {
  int *values = pinned();
  cudaStream_t stream = newStream();
  OK(cudaMemcpyAsync(onDevice(), values, BYTES, cudaMemcpyHostToDevice, stream));  // <-
  CHECK(plainSum(values, N) == 0);
  waitIfFixed(stream);
  plainSet(values, 7);
  CHECK(values[0] == 7);
}

BUG(wide_load_reaches_into_pending_bytes, "race on 4 bytes") { use(int(plainLoadTwo(withOnePending(fixed ? 2 : 1)))); }

BUG(library_has_kept_the_pointer, "race(.|\n)*plain.cpp:24") {
  int *values = withOnePending(fixed ? 2 : 1);
  plainKeep(values + 1);
  values[0] = 7;
  use(plainReadKept());
}

BUG(library_is_called_through_a_pointer, "race") {
  int (*volatile sum)(const int *, int) = plainSum;
  use(sum(withOnePending(3), fixed ? 3 : 4));
}

BUG(library_calls_the_runtime_itself, "race(.|\n)*plain.cpp:29") { use(plainReadAfterFilling(pinned(), newStream(), fixed)); }

BUG(library_goes_on_after_a_callback, "race(.|\n)*plain.cpp:34") {
  use(plainReadAfter([](int *values) { values[5] = 7; }, withOnePending(fixed ? 1 : 0)));
}

BUG(host_function_of_the_library, "race(.|\n)*plain.cpp:37") {
  int *values = pinned();
  cudaStream_t stream = newStream();
  OK(cudaLaunchHostFunc(stream, plainIncrement, values));
  waitIfFixed(stream);
  CHECK(values[0] == 1);  // <-
}

BUG(thread_that_blocks_all_signals, "race") {
  const int *values = withOnePending(3);
  std::thread([=] { use(plainSumUndisturbed(values, fixed ? 3 : 4)); }).join();
}

BUG(program_with_a_handler_of_its_own, "race") {
  const int *values = withOnePending(3);
  use(plainSum(values, 1));
  signal(SIGSEGV, [](int /*unused*/) { _exit(3); });
  use(plainSum(values, fixed ? 3 : 4));
}

BUG(managed_memory_in_the_library, "race") {
  int *values = nullptr;
  OK(cudaMallocManaged(&values, BYTES));
  OK(cudaMemsetAsync(values + 3, 0, sizeof(int), newStream()));
  use(plainSum(values, fixed ? 3 : 4));
}

__managed__ int managedValues[N];

BUG(managed_variable_in_the_library, "race") {
  void *address = nullptr;
  OK(cudaGetSymbolAddress(&address, managedValues));
  OK(cudaMemsetAsync(static_cast<int *>(address) + 3, 0, sizeof(int), newStream()));
  use(plainSum(managedValues, fixed ? 3 : 4));
}

BUG(registered_memory_in_the_library, "race") {
  alignas(1 << 16) static int values[1 << 14];
  OK(cudaHostRegister(values, sizeof values, 0));
  OK(cudaMemsetAsync(values + 3, 0, sizeof(int), newStream()));
  use(plainSum(values, fixed ? 3 : 4));
}

BUG(any_function_of_the_c_library, "race") {
  int *values = withOnePending(fixed ? 32 : 0);
  use(int(strtol(reinterpret_cast<char *>(values), nullptr, 10)));  // <-
}

BUG(system_call_in_the_library, "race") {
  constexpr size_t kCount = 1 << 16;
  const size_t count = fixed ? kCount - 1 : kCount;
  CHECK(plainSave(withOnePending(kCount - 1, kCount), count, tmpfile()) == count);
}

BUG(buffers_of_a_scattered_write, "race") {
  int *values = withOnePending(3);
  const iovec parts[] = {{values, sizeof(int)}, {values + (fixed ? 2 : 3), sizeof(int)}};
  CHECK(writev(fileno(tmpfile()), parts, 2) == 2 * sizeof(int));  // <-
}

BUG(too_many_accesses_to_step_over, "race(.|\n)*the gaps") {
  constexpr int kCount = 1 << 20, kPage = 1 << 14;
  use(plainSum(withOnePending(kCount - 1, kCount), fixed ? kCount - kPage : kCount));
}

BUG(inline_assembly, "race") {
  int *values = withOnePending(fixed ? 1 : 0);
  int loaded = 0;
#if defined(__x86_64__)
  __asm__ volatile("movl %1, %0" : "=r"(loaded) : "m"(*values));
#else
  loaded = plainSum(values, 1);
#endif
  use(loaded);
}

WORKS(loop_that_takes_turns_after_a_wait) {
  int *values = withOnePending(0);
  OK(cudaDeviceSynchronize());
  for (int i = 0; i < 100000; i++) values[i % N] = plainTwice(i);
}

__attribute__((noinline)) static void leaveEndedLocals() {
  int values[1024] = {};
  __asm__ volatile("" : : "r"(values) : "memory");
}

WORKS(local_of_the_library_is_alive) {
  OK(cudaFree(nullptr));
  leaveEndedLocals();
  plainWithLocal([](int *values) {
    OK(cudaLaunchHostFunc(nullptr, [](void *value) { use(*static_cast<int *>(value)); }, values));
    OK(cudaDeviceSynchronize());
  });
}
