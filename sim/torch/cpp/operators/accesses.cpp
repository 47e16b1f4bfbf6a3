#include "accesses.h"

namespace streamsim {

void Accesses::add(const Operand &operand, bool write) {
  const at::Tensor &tensor = operand.alias;
  if (tensor.is_non_overlapping_and_dense()) return add(operand, write, operand.extent(), {}, {}, {0});
  add(operand, write, tensor.itemsize(), tensor.sizes(), tensor.strides(), {0});
}

void Accesses::add(const Operand &operand, bool write, const Selection &selection) {
  add(operand, write, operand.alias.itemsize(), selection.sizes, selection.strides, selection.offsets);
}

void Accesses::add(const Operand &operand, bool write, size_t width, c10::IntArrayRef sizes, c10::IntArrayRef strides,
                   c10::IntArrayRef offsets) {
  if (operand.alias.numel() == 0 || offsets.empty()) return;
  Word watch = 0;
  if (operand.block.device == kHost) {
    watch = newWatch();
    pinned_.push_back({watch, operand, write});
  }
  const Word element = operand.alias.itemsize();
  const Word first = operand.begin() - operand.block.data;
  words_.append({operand.block.handle, Word(write), watch, width, sizes.size(), offsets.size()});
  for (size_t i = 0; i < sizes.size(); i++) words_.append({Word(sizes[i]), strides[i] * element});
  for (const int64_t offset : offsets) words_.push_back(first + offset * element);
}

std::vector<Word> Accesses::after(std::initializer_list<Word> first) const {
  std::vector<Word> all;
  all.reserve(first.size() + words_.size());
  all.insert(all.end(), first);
  all.insert(all.end(), words_.begin(), words_.end());
  return all;
}

void Accesses::startWatches() const {
  for (const PinnedUse &use : pinned_) {
    const std::optional<Block> live = findBlock(use.operand.begin());
    if (!live || live->handle != use.operand.block.handle) continue;  // A graph has outlived its pinned memory.
    startWatch(use.watch, live->pinned(), use.operand.begin(), use.operand.extent(), use.write);
  }
}

void launch(const char *name, c10::Stream stream, const Accesses &accesses, Word nanoseconds) {
  notePlace(stream.device_index());
  call(STREAMSIM_LAUNCH, name, accesses.after({handleOf(stream), nanoseconds, 0, 0}));
  accesses.startWatches();
}

}  // namespace streamsim
