#include "graphs.h"

#include <cstring>
#include <mutex>

namespace streamsim {
namespace {

struct OpenCaptures {
  std::mutex mutex;
  std::map<Word, Graph *> graphs;
} &captures = *new OpenCaptures;

}  // namespace

Graph *Graph::capturing(c10::Stream stream) {
  const Word capture = captureOf(stream);
  if (capture == 0) return nullptr;
  const std::lock_guard lock(captures.mutex);
  const auto found = captures.graphs.find(capture);
  return found != captures.graphs.end() ? found->second : nullptr;
}

void Graph::beginCapture(int mode, Word pool) {
  TORCH_CHECK(capture_ == 0, "This CUDAGraph instance already owns a captured graph. To capture a new graph, create a new instance.");
  const c10::Stream stream = currentStream(-1);
  TORCH_CHECK(stream != defaultStream(-1), "CUDA graphs must be captured on a non-default stream. ",
              "(However, after capture, it's ok to replay them on the default stream.)");
  capture_ = call(STREAMSIM_BEGIN_CAPTURE, "CUDAGraph.capture_begin", {handleOf(stream), Word(mode), pool})[0];
  stream_ = stream;
  device_ = stream.device_index();
  changeOpenCaptures(1);
  const std::lock_guard lock(captures.mutex);
  captures.graphs[capture_] = this;
}

void Graph::stopCapturing() {
  for (auto saved = undo_.rbegin(); saved != undo_.rend(); ++saved) memcpy(saved->first, saved->second.data(), saved->second.size());
  undo_.clear();
  saved_.clear();
  stream_.reset();
  changeOpenCaptures(-1);
  const std::lock_guard lock(captures.mutex);
  captures.graphs.erase(capture_);
}

bool Graph::endCapture() {
  TORCH_CHECK(stream_ && *stream_ == currentStream(-1), "Capture must end on the same stream it began on.");
  const Word stream = handleOf(*stream_);
  stopCapturing();
  handle_ = call(STREAMSIM_END_CAPTURE, "CUDAGraph.capture_end", {stream})[0];
  return !nodes_.empty();
}

void Graph::replay() {
  TORCH_CHECK(handle_ != 0, "Called CUDAGraph::replay without a preceding successful capture.");
  const Action action;
  const BelowAutograd below;
  const StreamHold hold(currentStream(device_));
  std::vector<Accesses> revised;
  for (const Node &node : nodes_) {
    Accesses accesses = node.replay();
    if (node.number == 0) continue;
    call(STREAMSIM_REVISE, "CUDAGraph.replay", accesses.after({capture_, node.number}));
    revised.push_back(std::move(accesses));
  }
  call(STREAMSIM_LAUNCH_GRAPH, "CUDAGraph.replay", {handle_, handleOf(currentStream(device_)), capture_});
  for (const Accesses &accesses : revised) accesses.startWatches();
}

void Graph::reset() {
  if (stream_) stopCapturing();
  nodes_.clear();
  if (capture_ != 0) callQuietly(STREAMSIM_DROP_CAPTURE, "CUDAGraph.reset", {capture_, handle_});
  capture_ = handle_ = 0;
}

void Graph::saveForUndo(const Operand &operand) {
  if (operand.block.capture == capture_ || operand.alias.numel() == 0) return;
  size_t &saved = saved_[operand.begin()];
  if (saved >= operand.extent()) return;
  saved = operand.extent();
  undo_.emplace_back(operand.begin(), std::vector<char>(operand.begin(), operand.begin() + saved));
}

void Graph::add(const char *name, c10::Stream stream, const Accesses &accesses, bool varies, Replay replay) {
  const Word number = call(STREAMSIM_LAUNCH, name, accesses.after({handleOf(stream), 0, capture_, Word(varies)}))[0];
  nodes_.push_back({number, std::move(replay)});
}

}  // namespace streamsim
