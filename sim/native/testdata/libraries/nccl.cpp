// NCCL and NVML.
#include <nccl.h>
#include <nvml.h>
#include <pthread.h>
#include <string.h>

#include "common.h"

namespace {

struct Ranks {
  ncclComm_t comms[2] = {};
  cudaStream_t streams[2] = {};
  int *x[2] = {};

  Ranks() {
    OK(ncclCommInitAll(comms, 2, nullptr));
    for (int rank : {1, 0}) {
      OK(cudaSetDevice(rank));
      streams[rank] = newStream();
      x[rank] = shared({1 + 10 * rank, 2 + 10 * rank});
    }
  }

  // Makes a call for each rank, in one group.
  template <class Call>
  void each(Call call) {
    OK(ncclGroupStart());
    for (int rank : {0, 1}) OK(call(rank, x[rank], comms[rank], streams[rank]));
    OK(ncclGroupEnd());
  }

  bool hold(std::initializer_list<int> first, std::initializer_list<int> second) {
    return cudaStreamSynchronize(streams[1]) == cudaSuccess && holds(x[0], first) && holds(x[1], second);
  }
};

}  // namespace

WORKS(collectives_move_values) {
  Ranks r;
  r.each([](int, int *x, auto comm, auto stream) { return ncclAllReduce(x, x, 1, ncclInt, ncclAvg, comm, stream); });
  CHECK(r.hold({6, 2}, {6, 12}));
  r.each([](int, int *x, auto comm, auto stream) { return ncclReduce(x, x, 2, ncclInt, ncclSum, 1, comm, stream); });
  CHECK(r.hold({6, 2}, {12, 14}));
  r.each([](int rank, int *x, auto comm, auto stream) { return ncclReduceScatter(x, x + rank, 1, ncclInt, ncclMax, comm, stream); });
  CHECK(r.hold({12, 2}, {12, 14}));
  r.each([](int, int *x, auto comm, auto stream) { return ncclBroadcast(x + 1, x, 1, ncclInt, 0, comm, stream); });
  CHECK(r.hold({2, 2}, {2, 14}));
  r.each([](int rank, int *x, auto comm, auto stream) { return ncclAllGather(x + rank, x, 1, ncclInt, comm, stream); });
  CHECK(r.hold({2, 14}, {2, 14}));
}

BUG(one_rank_is_waited_for, "race") {
  Ranks r;
  r.each([](int rank, int *x, auto comm, auto stream) {
    OK(ncclSend(x, 1, ncclInt, 1 - rank, comm, stream));
    return ncclRecv(x + 1, 1, ncclInt, 1 - rank, comm, stream);  // <-
  });
  OK(cudaStreamSynchronize(r.streams[fixed ? 1 : 0]));
  CHECK(r.x[1][1] == 1);  // <-
}

BUG(one_thread_calls_for_two_ranks_with_no_group, "deadlock") {
  Ranks r;
  if (fixed) OK(ncclGroupStart());
  for (int rank : {0, 1}) OK(ncclBcast(r.x[rank], 2, ncclInt, 1, r.comms[rank], r.streams[rank]));  // <-
  if (fixed) OK(ncclGroupEnd());
  CHECK(r.hold({11, 12}, {11, 12}));
}

static ncclUniqueId id;

static void *runRank(void *isSecond) {
  const int rank = isSecond ? 1 : 0;
  ncclComm_t comm = nullptr;
  int device = 0;
  OK(cudaSetDevice(1 - rank));
  OK(ncclCommInitRank(&comm, 2, id, rank));
  OK(ncclCommCuDevice(comm, &device));
  float *x = shared({1.5F + float(rank), 0.0F});
  OK(ncclAllReduce(x, x, fixed ? 1 : 1 + rank, ncclFloat, ncclProd, comm, nullptr));
  CHECK(device == 1 - rank && holds(x, {3.75F}));
  OK(ncclCommDestroy(comm));
  return nullptr;
}

BUG(threads_disagree_on_the_count, "mismatch in call 1") {
  pthread_t other = {};
  OK(ncclGetUniqueId(&id));
  OK(pthread_create(&other, nullptr, runRank, &id));
  runRank(nullptr);
  OK(pthread_join(other, nullptr));
}

WORKS(nvml_describes_the_devices) {
  char bus[16], name[NVML_DEVICE_NAME_BUFFER_SIZE];
  nvmlDevice_t device = nullptr;
  nvmlMemory_t memory = {};
  unsigned count = 0;
  void *x = nullptr;
  OK(cudaSetDevice(1));
  OK(cudaMalloc(&x, 100));
  OK(cudaSetDevice(0));
  OK(cudaDeviceGetPCIBusId(bus, sizeof bus, 1));
  OK(nvmlInit());
  OK(nvmlDeviceGetCount(&count));
  OK(nvmlDeviceGetHandleByPciBusId(bus, &device));
  OK(nvmlDeviceGetName(device, name, sizeof name));
  OK(nvmlDeviceGetMemoryInfo(device, &memory));
  CHECK(count == 2 && strcmp(name, "streamsim device 1") == 0 && memory.used == 100);
  CHECK(nvmlDeviceGetHandleByIndex(2, &device) == NVML_ERROR_INVALID_ARGUMENT);
  CHECK(nvmlDeviceGetPowerUsage(device, &count) == NVML_ERROR_NOT_SUPPORTED);
}

BUG(a_graph_outlives_its_communicator, "deadlock: ncclCommDestroy waits until every graph") {
  Ranks r;
  cudaGraph_t graphs[2] = {};
  for (cudaStream_t stream : r.streams) OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  r.each([](int, int *x, auto comm, auto stream) { return ncclAllReduce(x, x, 1, ncclInt, ncclSum, comm, stream); });
  for (int rank : {0, 1}) OK(cudaStreamEndCapture(r.streams[rank], &graphs[rank]));
  OK(ncclCommDestroy(r.comms[0]));
  OK(cudaGraphDestroy(graphs[0]));
  if (fixed) OK(cudaGraphDestroy(graphs[1]));
  OK(ncclCommDestroy(r.comms[1]));  // <-
}
