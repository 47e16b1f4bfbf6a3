// The module streamsim._native, whose functions _native.pyi describes.
#include <ATen/core/CachingHostAllocator.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/csrc/Generator.h>

#include "../device/blocks.h"
#include "../device/collective_hooks.h"
#include "../device/generators.h"
#include "../host/stacks.h"
#include "../operators/arrivals.h"
#include "../operators/graphs.h"
#include "../operators/storage.h"
#include "binding.h"
#include "threads.h"

namespace streamsim {
namespace {

// Python names a tensor or a storage by its _cdata, and a stream by its device and its id.
using Tensors = std::vector<c10::TensorImpl *>;

Operand operandAt(c10::TensorImpl *tensor, const std::string &name) {
  return operandOf(at::Tensor(c10::intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>::reclaim_copy(tensor)), name.c_str());
}

c10::Stream streamAt(DeviceIndex device, c10::StreamId id) { return c10::Stream(c10::Stream::UNSAFE, cudaDevice(device), id); }

void configure(int devices, const std::vector<std::string> &libraries, const std::string &hidden) {
  setDeviceCount(devices);
  classifyFiles(libraries, hidden);
}

void noteEnd() { interpreterIsEnding = true; }

void synchronizeDevice() { c10::impl::getDeviceGuardImpl(c10::kCUDA)->synchronizeDevice(currentDevice()); }

Word elapsedNanoseconds(Word start, Word end) { return call(STREAMSIM_ELAPSED_TIME, "Event.elapsed_time", {start, end})[0]; }
c10::StreamId currentStreamId(DeviceIndex device) { return currentStream(device).id(); }
void setStream(DeviceIndex device, c10::StreamId id) { setCurrentStream(streamAt(device, id)); }
c10::StreamId newStreamId(int priority, const std::string &name) { return newStream(-1, priority, name).id(); }
c10::StreamId newBlockingStreamId() { return newBlockingStream().id(); }
void destroyStream(c10::StreamId id) { call(STREAMSIM_DESTROY_STREAM, "cudaStreamDestroy", {handleOf(streamAt(currentDevice(), id))}); }
int streamPriority(c10::StreamId id) { return priorityOf(streamAt(0, id)); }
bool isCapturing() { return captureOf(currentStream(-1)) != 0; }
int getSyncDebugMode() { return syncDebugMode; }
void setSyncDebugMode(int mode) { syncDebugMode = mode; }

Object wrapDefaultGenerator(DeviceIndex device) { return ownReference(THPGenerator_Wrap(defaultGenerator(device))); }

void resizeStorageAt(c10::StorageImpl *storage, size_t size) {
  resizeStorage(c10::Storage(c10::intrusive_ptr<c10::StorageImpl>::reclaim_copy(storage)), size);
}

std::vector<int64_t> pinnedStats(bool resetPeaks, bool resetTotals) {
  at::HostAllocator &allocator = *at::getHostAllocator(c10::kCUDA);
  if (resetPeaks) allocator.reset_peak_stats();
  if (resetTotals) allocator.reset_accumulated_stats();
  const at::HostStats stats = allocator.get_stats();
  std::vector<int64_t> numbers;
  for (const auto &stat : {stats.allocations, stats.allocated_bytes, stats.active_requests, stats.active_bytes}) {
    numbers.insert(numbers.end(), {stat.current, stat.peak, stat.allocated, stat.freed});
  }
  return numbers;
}

Graph *newGraph() { return new Graph; }
void deleteGraph(Graph *graph) { delete graph; }
void beginCapture(Graph *graph, int mode, Word pool) { graph->beginCapture(mode, pool); }
bool endCapture(Graph *graph) { return graph->endCapture(); }
void resetGraph(Graph *graph) { graph->reset(); }

void replayGraph(Graph *graph) {
  const WithoutInterpreter othersMayRun;
  graph->replay();
}

void launchFromPython(const std::string &name, const Tensors &reads, const Tensors &writes, Word nanoseconds, const Object &compute) {
  const Action action;
  const c10::Stream stream = currentStream(-1);
  const StreamHold hold(stream);
  std::vector<Operand> operands;
  Accesses accesses;
  for (c10::TensorImpl *tensor : reads) accesses.add(operands.emplace_back(operandAt(tensor, name)), false);
  for (c10::TensorImpl *tensor : writes) accesses.add(operands.emplace_back(operandAt(tensor, name)), true);
  Graph *graph = Graph::capturing(stream);
  if (!graph) {
    launch(name.c_str(), stream, accesses, nanoseconds);
    callPython(compute);
    return;
  }
  graph->add(name.c_str(), stream, accesses, false, [operands, compute] {
    for (const Operand &operand : operands) awaitArrivals(operand);
    callPython(compute);
    return Accesses();
  });
}

void expectBytes(Word number, char *begin, size_t size, const Object &fetch) {
  expectArrival(number, begin, size, [fetch, number] { callPython(fetch, {int64_t(number)}); });
}

void setCollectiveHooks(const Object &streamWaits, const Object &hasArrived, const Object &finish, const Object &hostWaits) {
  const auto hook = [](const Object &function) { return [function](int64_t number) { return callPython(function, {number}); }; };
  collectiveHooks.streamWaits = hook(streamWaits);
  collectiveHooks.hasArrived = hook(hasArrived);
  collectiveHooks.finish = hook(finish);
  collectiveHooks.hostWaits = [hostWaits](int64_t device, int64_t stream) { callPython(hostWaits, {device, stream}); };
  collectiveHooks.areSet = true;
}

void report(const std::string &message, bool deadlock, const std::vector<Word> &ranksAndSites) {
  std::vector<Word> words = {Word(deadlock)};
  words.insert(words.end(), ranksAndSites.begin(), ranksAndSites.end());
  call(STREAMSIM_REPORT, message.c_str(), words);
}

void joinRanks(const std::string &directory, Word rank, bool launcherSetsStatus) {
  call(STREAMSIM_JOIN_RANKS, directory.c_str(), {rank, Word(launcherSetsStatus)});
}

void setRanges(const std::string &ranges) { callQuietly(STREAMSIM_SET_RANGES, ranges.c_str(), {}); }

PyMethodDef methods[] = {
    method<configure>("configure"),
    method<noteEnd>("note_end"),
    method<engineHasStarted>("has_started"),
    method<engineIsAnswering>("is_answering"),
    method<inBadFork>("in_bad_fork"),
    method<catchWatchFaults>("catch_faults"),

    method<deviceCount>("device_count"),
    method<currentDevice>("current_device"),
    method<setCurrentDevice>("set_device"),
    method<deviceIsInUse>("device_is_in_use"),
    method<takePlaces>("take_places"),
    method<synchronizeDevice>("synchronize"),
    method<wrapDefaultGenerator>("default_generator"),
    method<getSyncDebugMode>("sync_debug_mode"),
    method<setSyncDebugMode>("set_sync_debug_mode"),

    method<currentStreamId>("current_stream"),
    method<setStream>("set_stream"),
    method<newStreamId>("new_stream"),
    method<newBlockingStreamId>("new_blocking_stream"),
    method<destroyStream>("destroy_stream"),
    method<streamPriority>("stream_priority"),
    method<elapsedNanoseconds>("elapsed_nanoseconds"),

    method<emptyCache>("empty_cache"),
    method<pinnedStats>("pinned_stats"),
    method<resizeStorageAt>("resize_storage"),
    method<registerHostMemory>("register_host_memory"),
    method<unregisterHostMemory>("unregister_host_memory"),

    method<isCapturing>("is_capturing"),
    method<newGraph>("new_graph"),
    method<deleteGraph>("delete_graph"),
    method<beginCapture>("begin_capture"),
    method<endCapture>("end_capture"),
    method<replayGraph>("replay_graph"),
    method<resetGraph>("reset_graph"),

    method<launchFromPython>("launch"),
    method<expectBytes>("expect_arrival"),
    method<dropArrivals>("drop_arrivals"),
    method<setCollectiveHooks>("set_collective_hooks"),
    method<siteOfFrame>("site_of_frame"),
    method<report>("report"),
    method<joinRanks>("join_ranks"),
    method<setRanges>("set_ranges"),
    {},
};

PyModuleDef definition = {PyModuleDef_HEAD_INIT, "streamsim._native", nullptr, -1, methods, nullptr, nullptr, nullptr, nullptr};

}  // namespace
}  // namespace streamsim

// NOLINTNEXTLINE(bugprone-reserved-identifier): Python takes this name from the module's.
PyMODINIT_FUNC PyInit__native() {
  PyObject *module = PyModule_Create(&streamsim::definition);
  return module && PyModule_AddFunctions(module, streamsim::threadMethods) == 0 ? module : nullptr;
}
