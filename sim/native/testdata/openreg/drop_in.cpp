// These hold both for a program that only links libopenreg.so and for one built by streamsim cc.
#include <atomic>
#include <future>
#include <memory>
#include <thread>
#include <vector>

#include "common.h"

// A Gate holds up a stream, inside a task, until it is opened.
struct Gate {
  std::promise<void> entered, opened;

  explicit Gate(orStream_t stream) {
    OK(orLaunchKernel(stream, [this, open = opened.get_future().share()] {
      entered.set_value();
      open.wait();
    }));
  }
};

static const int seven[N] = {7};

WORKS(checks_and_codes) {
  int count, device, least, greatest, priority = -1, local, *x = onDevice();
  float ms;
  void *host;
  orStream_t stream = newStream();
  orPointerAttributes attributes;
  OK(orGetDeviceCount(&count));
  OK(orDeviceGetStreamPriorityRange(&least, &greatest));
  OK(orStreamGetPriority(stream, &priority));
  CHECK(count == 2 && least == 0 && greatest == 1 && priority == 0);
  CHECK(orStreamCreateWithPriority(&stream, 0, 2) == orErrorUnknown && orSetDevice(2) == orErrorUnknown);
  CHECK(orStreamSynchronize(nullptr) == orErrorUnknown && orLaunchKernel(nullptr, [] {}) == orErrorUnknown);
  CHECK(orMalloc(&host, 0) == orErrorUnknown && orFree(x + 1) == orErrorUnknown && orFree(nullptr) == orSuccess);
  CHECK(orMemcpy(&local, x, sizeof local, orMemcpyHostToDevice) == orErrorUnknown);
  CHECK(orEventElapsedTime(&ms, newEvent(), newEvent()) == orErrorUnknown);

  OK(orPointerGetAttributes(&attributes, x + 3));
  CHECK(attributes.type == orMemoryTypeDevice && attributes.device == 0 && attributes.pointer == x);
  OK(orMallocHost(&host, 1));
  OK(orPointerGetAttributes(&attributes, host));
  CHECK(attributes.type == orMemoryTypeHost && attributes.device == -1);
  OK(orPointerGetAttributes(&attributes, &local));
  CHECK(attributes.type == orMemoryTypeUnmanaged && attributes.pointer == &local);
  OK(orFreeHost(x));
  CHECK(orFree(x) == orErrorUnknown);

  OK(orSetDevice(1));
  CHECK(orEventRecord(newEvent(), stream) == orErrorUnknown);
  std::thread([&] { OK(orGetDevice(&device)); }).join();
  CHECK(device == 0);
}

WORKS(kernels_copy_their_arguments_and_run_in_order) {
  std::vector<int> order;
  orStream_t stream = newStream();
  for (int i = 0; i < 100; i++) OK(orLaunchKernel(stream, [&](int n) { order.push_back(n); }, i));
  OK(orStreamSynchronize(stream));
  for (int i = 0; i < 100; i++) CHECK(order.at(i) == i);
}

WORKS(tasks_may_call_the_runtime) {
  int result = 0;
  orStream_t a = newStream(), b = newStream();
  OK(orLaunchKernel(a, [&] {
    int *scratch = onDevice();
    OK(orMemcpyAsync(scratch, seven, BYTES, orMemcpyHostToDevice, b));
    OK(orStreamSynchronize(b));
    OK(orMemcpy(&result, scratch, sizeof result, orMemcpyDeviceToHost));
    OK(orFree(scratch));
  }));
  OK(orStreamSynchronize(a));
  CHECK(result == 7);
}

WORKS(several_host_threads) {
  std::atomic<int> ran{0};
  std::vector<std::thread> threads;
  for (int t = 0; t < 4; t++) {
    threads.emplace_back([&, t] {
      OK(orSetDevice(t % 2));
      for (int i = 0; i < 50; i++) {
        orStream_t stream = newStream();
        int *x = onDevice(), back = 0;
        OK(orMemcpyAsync(x, seven, BYTES, orMemcpyHostToDevice, stream));
        OK(orLaunchKernel(stream, [&] { ran++; }));
        OK(orMemcpyAsync(&back, x, sizeof back, orMemcpyDeviceToHost, stream));
        OK(orStreamSynchronize(stream));
        CHECK(back == 7);
        OK(orFree(x));
        OK(orStreamDestroy(stream));
      }
    });
  }
  for (std::thread &thread : threads) thread.join();
  CHECK(ran == 200);
}

BUG(copies_on_two_streams, "race on 256 bytes of a buffer in device memory") {
  int *x = onDevice(), *y = onDevice();
  orStream_t a = newStream(), b = newStream();
  orEvent_t uploaded = newEvent();
  OK(orMemcpyAsync(x, seven, BYTES, orMemcpyHostToDevice, a));  // <-
  OK(orEventRecord(uploaded, a));
  if (fixed) OK(orStreamWaitEvent(b, uploaded, 0));
  OK(orEventDestroy(uploaded));
  OK(orMemcpyAsync(y, x, BYTES, orMemcpyDeviceToDevice, b));  // <-
  CHECK(valueAt(y) == 7);
}

BUG(b22_device_memory_is_protected, "call orMemoryUnprotect first(.|\n)*signal: segmentation fault") {
  int *x = onDevice();
  OK(orLaunchKernel(newStream(), [=] {
    OK(orMemoryUnprotect(x));
    if (fixed) OK(orMemoryUnprotect(x + 1));
    OK(orMemoryProtect(x));
    *x = 7;
    OK(orMemoryProtect(x));
  }));
  CHECK(valueAt(x) == 7);
}

BUG(b23_unmatched_protect, "orMemoryProtect: no orMemoryUnprotect matches it") {
  int *x = onDevice();
  if (fixed) OK(orMemoryUnprotect(x));
  OK(orMemoryProtect(x));  // <-
}

WORKS(b24_an_older_record_does_not_release_a_newer_wait) {
  orStream_t a = newStream(), b = newStream();
  orEvent_t event = newEvent();
  OK(orEventRecord(event, a));
  Gate gate(a);
  OK(orEventRecord(event, a));
  OK(orStreamWaitEvent(b, event, 0));
  gate.entered.get_future().wait();
  for (int i = 0; i < 10; i++) CHECK(orEventQuery(event) == orErrorNotReady && orStreamQuery(b) == orErrorNotReady);
  gate.opened.set_value();
  OK(orStreamSynchronize(b));
}

WORKS(b24_a_newer_record_does_not_trap_an_older_wait) {
  orStream_t a = newStream(), b = newStream();
  orEvent_t event = newEvent();
  OK(orEventRecord(event, a));
  OK(orEventSynchronize(event));
  Gate gate(b);
  OK(orStreamWaitEvent(b, event, 0));
  OK(orEventRecord(event, b));
  gate.opened.set_value();
  OK(orEventSynchronize(event));
}

WORKS(b25_a_running_task_is_not_done) {
  orStream_t a = newStream();
  Gate gate(a);
  gate.entered.get_future().wait();
  CHECK(orStreamQuery(a) == orErrorNotReady);
  gate.opened.set_value();
  while (orStreamQuery(a) == orErrorNotReady) continue;
}

WORKS(b26_sync_waits_for_another_devices_stream) {
  bool ran = false;
  orStream_t a = newStream();
  OK(orSetDevice(1));
  OK(orLaunchKernel(a, [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    ran = true;
  }));
  OK(orStreamSynchronize(a));
  CHECK(ran);
}

BUG(b27_invalid_async_copy, "orMemcpyAsync: .*nothing is copied(.|\n)*returned 0") {
  orMemcpyKind kind = fixed ? orMemcpyHostToDevice : orMemcpyDeviceToHost;
  printf("returned %d\n", orMemcpyAsync(onDevice(), seven, BYTES, kind, newStream()));  // <-
}

BUG(b28_copy_ignores_streams, "race") {
  int *x = onDevice(), back = 0;
  orStream_t a = newStream();
  OK(orMemcpyAsync(x, seven, BYTES, orMemcpyHostToDevice, a));  // <-
  if (fixed) OK(orStreamSynchronize(a));
  OK(orMemcpy(&back, x, sizeof back, orMemcpyDeviceToHost));  // <-
  CHECK(back == 7);
}

BUG(b28_free_ignores_streams, "use after free") {
  int *x = onDevice();
  OK(orMemcpyAsync(x, seven, BYTES, orMemcpyHostToDevice, newStream()));  // <-
  if (fixed) OK(orDeviceSynchronize());
  OK(orFree(x));  // <-
}

WORKS(b29_destroy_does_not_wait) {
  orStream_t a = newStream();
  orEvent_t done = newEvent();
  Gate gate(a);
  OK(orEventRecord(done, a));
  OK(orStreamDestroy(a));
  gate.opened.set_value();
  OK(orEventSynchronize(done));
}

BUG(b29_destroy_orders_nothing, "use after free") {
  int *x = onDevice();
  orStream_t a = newStream();
  OK(orMemcpyAsync(x, seven, BYTES, orMemcpyHostToDevice, a));  // <-
  if (fixed) OK(orStreamSynchronize(a));
  OK(orStreamDestroy(a));
  OK(orFree(x));  // <-
}

static orError_t waitAcrossDevices() {
  orEvent_t event = newEvent();
  OK(orEventRecord(event, newStream()));
  OK(orSetDevice(1));
  return orStreamWaitEvent(newStream(), event, 0);
}

WORKS(b30_wait_across_devices) { OK(waitAcrossDevices()); }

WORKS(b30_wait_across_devices_refused) {  // options: same-device-waits
  CHECK(waitAcrossDevices() == orErrorUnknown);
}

BUG(b31_copy_too_long, "orMemcpy: the source ends at offset 260 of an allocation of 256 bytes") {
  int host[N + 1];
  OK(orMemcpy(host, onDevice(), fixed ? BYTES : sizeof host, orMemcpyDeviceToHost));  // <-
}

BUG(b31_unknown_direction, "orMemcpy: 4 is not a direction") {
  int host[N];
  volatile int kind = fixed ? orMemcpyHostToHost : 4;
  OK(orMemcpy(host, seven, BYTES, orMemcpyKind(kind)));  // <-
}

BUG(b31_time_of_an_unrecorded_event, "orEventElapsedTime: ") {
  float ms;
  orStream_t a = newStream();
  orEvent_t start = newEvent(orEventEnableTiming), end = newEvent(orEventEnableTiming);
  if (fixed) OK(orEventRecord(start, a));
  OK(orEventRecord(end, a));
  OK(orStreamSynchronize(a));
  OK(orEventElapsedTime(&ms, start, end));  // <-
}

WORKS(time_passes_between_any_two_records) {
  orStream_t stream = newStream();
  orEvent_t events[3];
  for (orEvent_t &event : events) OK(orEventCreateWithFlags(&event, orEventEnableTiming));
  OK(orEventRecord(events[0], stream));
  OK(orEventRecord(events[1], stream));
  OK(orLaunchKernel(stream, [] {}));
  OK(orEventRecord(events[2], stream));
  OK(orStreamSynchronize(stream));
  float idle = 0, busy = 0;
  OK(orEventElapsedTime(&idle, events[0], events[1]));
  OK(orEventElapsedTime(&busy, events[1], events[2]));
  CHECK(0 < idle && idle < busy);
}

WORKS(many_tasks_keep_their_order_off_the_host_thread) {
#ifdef BATCHED_TASKS
  constexpr int kTasks = 3000;  // enough to fill several of the drop-in's batches
#else
  constexpr int kTasks = 100;
#endif
  static int next[2];
  static const std::thread::id host = std::this_thread::get_id();
  orStream_t streams[2] = {newStream(), newStream()};
  for (int i = 0; i < kTasks; i++) {
    const int which = i < kTasks / 2 ? 0 : i % 2;
    static int issued[2];
    OK(orLaunchKernel(streams[which], [which, turn = issued[which]++] { CHECK(next[which]++ == turn && std::this_thread::get_id() != host); }));
  }
  OK(orDeviceSynchronize());
  CHECK(next[0] + next[1] == kTasks);
}

WORKS(a_blocked_task_holds_up_only_its_stream_among_many) {
  std::promise<void> opened;
  orStream_t held = newStream(), others[2] = {newStream(), newStream()};
  OK(orLaunchKernel(held, [&] { opened.get_future().wait(); }));
  for (int i = 0; i < 600; i++) OK(orLaunchKernel(others[i % 2], [] {}));
  for (orStream_t stream : others) OK(orStreamSynchronize(stream));
  CHECK(orStreamQuery(held) == orErrorNotReady);
  opened.set_value();
  OK(orStreamSynchronize(held));
}

WORKS(a_record_covers_no_later_task_of_the_same_line) {
  std::promise<void> opened;
  orStream_t stream = newStream();
  orEvent_t event = newEvent();
  for (int i = 0; i < 2 + int(!fixed); i++) {
    OK(orLaunchKernel(stream, [&, i] { i == 1 ? opened.get_future().wait() : void(); }));
    if (i == 0) OK(orEventRecord(event, stream));
  }
  OK(orEventSynchronize(event));
  opened.set_value();
  OK(orStreamSynchronize(stream));
}
