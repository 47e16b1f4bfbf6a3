// The parts of torch.distributed that must be in C++. The collectives themselves are in Python.
#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>
#include <torch/csrc/distributed/c10d/reducer_timer.hpp>
#include <torch/library.h>

#include <torch/csrc/distributed/c10d/Types.hpp>
#include <torch/csrc/distributed/c10d/Work.hpp>

#include "../device/collective_hooks.h"
#include "../device/memory.h"

namespace streamsim {
namespace {

// A StreamWork is a collective that has been queued on a stream.
class StreamWork final : public c10d::Work {
 public:
  StreamWork(c10::Stream stream, std::vector<at::Tensor> outputs, std::vector<at::Tensor> held, int64_t number, bool blocksHost)
      : stream_(stream), outputs_(std::move(outputs)), held_(std::move(held)), number_(number), blocksHost_(blocksHost) {
    end_.record(stream);
  }

  // If nobody has waited, NCCL's watchdog would hold the tensors until the collective is done.
  ~StreamWork() override {
    for (const at::Tensor &tensor : held_) {
      const std::optional<Block> block = findBlock(tensor.storage().data_ptr());
      if (block) callQuietly(STREAMSIM_RECORD_STREAM, "the end of a Work", {block->handle, handleOf(stream_)});
    }
  }

  StreamWork(const StreamWork &) = delete;

  bool isCompleted() override { return collectiveHooks.hasArrived(number_) && end_.query(); }

  bool isSuccess() const override { return true; }
  std::vector<at::Tensor> result() override { return outputs_; }

  void synchronize() override {
    end_.block(currentStream(stream_.device_index()));
    collectiveHooks.streamWaits(number_);
    held_.clear();
  }

  // Without a time limit, it holds back only the current stream.
  bool wait(std::chrono::milliseconds timeout) override {
    const Action action;
    synchronize();
    if (blocksHost_) streamsim::synchronize(currentStream(stream_.device_index()), "Work.wait");
    if (timeout == kNoTimeout) return true;
    collectiveHooks.finish(number_);
    end_.synchronize();
    return true;
  }

  c10::intrusive_ptr<c10::ivalue::Future> getFuture() override { return future_; }

  // The future is complete at once. Whoever uses it waits for an event that is recorded now, on the collective's stream.
  void completeFuture() {
    const c10::StreamGuard onStream(stream_);
    future_ = c10::make_intrusive<c10::ivalue::Future>(c10::ListType::ofTensors(), std::vector<c10::Device>{stream_.device()});
    future_->markCompleted(c10::IValue(outputs_));
  }

 private:
  c10::Stream stream_;
  c10::Event end_{c10::kCUDA};
  std::vector<at::Tensor> outputs_;
  std::vector<at::Tensor> held_;  // from the allocator, until a stream waits
  c10::intrusive_ptr<c10::ivalue::Future> future_;
  int64_t number_;
  bool blocksHost_;
};

c10::intrusive_ptr<c10d::Work> makeWork(std::vector<at::Tensor> outputs, std::vector<at::Tensor> held, int64_t number, bool blocksHost) {
  const Action action;
  auto work = c10::make_intrusive<StreamWork>(currentStream(-1), std::move(outputs), std::move(held), number, blocksHost);
  work->completeFuture();
  return work;
}

// Returns what a PREMUL_SUM multiplies by: a tensor, or else a number.
std::tuple<std::optional<at::Tensor>, double> factorOf(const c10::intrusive_ptr<c10d::ReduceOp> &op) {
  const auto *factor = static_cast<const c10d::NCCLPreMulSumSupplement *>(op->supplement_.get());
  if (!factor) return {std::nullopt, 1};
  return {factor->tensor_factor.defined() ? std::optional(factor->tensor_factor) : std::nullopt, factor->double_factor};
}

// DistributedDataParallel needs one for its statistics. Simulated times would say nothing.
class NoTimer final : public c10d::Timer {
 public:
  explicit NoTimer(c10::Device /*device*/) {}
  std::optional<int64_t> measureDifference(Event /*start*/, Event /*end*/) override { return 0; }
};

}  // namespace

// Only an operator can hand Python a Work without pybind11, whose internals differ between builds.
TORCH_LIBRARY(streamsim, library) {
  library.def("work", makeWork);
  library.def("factor", factorOf);
}

}  // namespace streamsim

namespace c10d {
C10_REGISTER_TYPED_CLASS(TimerRegistry, c10::kCUDA, streamsim::NoTimer)
}  // namespace c10d
