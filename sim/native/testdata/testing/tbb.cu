// A host function passes a value to a worker through TBB's queue, whose synchronisation is not seen.
#include <tbb/task_arena.h>

#include <future>

struct Relay {
  tbb::task_arena workers{2};
  std::promise<int> arrived;
  int value = 0;
};

static void CUDART_CB produce(void *data) {
  auto *relay = static_cast<Relay *>(data);
  relay->value = 7;
  relay->workers.enqueue([relay] { relay->arrived.set_value(relay->value); });
}

int main() {
  auto *relay = new Relay;
  std::future<int> result = relay->arrived.get_future();
  relay->workers.enqueue([] {});
  cudaLaunchHostFunc(nullptr, produce, relay);
  return result.get() == 7 ? 0 : 1;
}
