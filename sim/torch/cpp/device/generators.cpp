#include "generators.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/EmptyTensor.h>

#include <cstring>
#include <memory>

namespace streamsim {
namespace {

struct RandomState {
  uint64_t seed = c10::default_rng_seed_val;
  uint64_t offset = 0;
};

constexpr uint64_t kOffsetStep = 4;  // CUDA's offsets are multiples of it.

struct DeviceGenerator final : c10::GeneratorImpl {
  DeviceGenerator(c10::Device device, std::shared_ptr<RandomState> shared)
      : GeneratorImpl(device, c10::DispatchKeySet(c10::DispatchKey::CUDA)), state(std::move(shared)) {}

  static c10::DeviceType device_type() { return c10::kCUDA; }

  void set_current_seed(uint64_t seed) override { *state = {seed, 0}; }
  uint64_t current_seed() const override { return state->seed; }
  uint64_t get_offset() const override { return state->offset; }

  void set_offset(uint64_t offset) override {
    TORCH_CHECK(offset % kOffsetStep == 0, "offset must be a multiple of 4");
    state->offset = offset;
  }

  uint64_t seed() override {
    set_current_seed(c10::detail::getNonDeterministicRandom(true));
    return state->seed;
  }

  void set_state(const c10::TensorImpl &bytes) override {
    at::detail::check_rng_state(bytes);
    const size_t size = bytes.numel();
    TORCH_CHECK(size == sizeof(RandomState) || size == sizeof(RandomState::seed), "RNG state is wrong size");
    *state = {};
    memcpy(static_cast<void *>(state.get()), bytes.data(), size);
  }

  c10::intrusive_ptr<c10::TensorImpl> get_state() const override {
    const at::TensorBase bytes = at::detail::empty_cpu({int64_t(sizeof(RandomState))}, c10::kByte);
    memcpy(bytes.data_ptr(), state.get(), sizeof(RandomState));
    return bytes.getIntrusivePtr();
  }

  void graphsafe_set_state(const c10::intrusive_ptr<GeneratorImpl> &other) override {
    const auto *generator = dynamic_cast<const DeviceGenerator *>(other.get());
    TORCH_CHECK(generator, "Expected a CUDA Generator");
    state = generator->state;
  }

  c10::intrusive_ptr<GeneratorImpl> graphsafe_get_state() const override { return c10::make_intrusive<DeviceGenerator>(device(), state); }
  GeneratorImpl *clone_impl() const override { return new DeviceGenerator(device(), std::make_shared<RandomState>(*state)); }

  std::shared_ptr<RandomState> state;
};

// The CPU's engine uses only the low half of its seed, so the offset is spread over that. An offset of 0 changes nothing.
uint64_t seedFor(const RandomState &state) {
  constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
  constexpr int kHalf = 32;
  return state.seed ^ (state.offset * kOdd >> kHalf);
}

}  // namespace

at::Generator newGenerator(DeviceIndex device) {
  return at::make_generator<DeviceGenerator>(c10::Device(c10::kCUDA, device), std::make_shared<RandomState>());
}

const at::Generator &defaultGenerator(DeviceIndex device) {
  static const auto &generators = *[] {
    auto *made = new std::vector<at::Generator>;
    for (DeviceIndex index = 0; index < deviceCount(); index++) made->push_back(newGenerator(index));
    return made;
  }();
  return generators[resolveDevice(device)];
}

at::Generator generatorForOperator(const at::Generator &generator, bool advance) {
  auto *own = at::check_generator<DeviceGenerator>(generator);
  const std::lock_guard lock(own->mutex_);
  const uint64_t seed = seedFor(*own->state);
  if (advance) own->state->offset += kOffsetStep;
  return at::detail::createCPUGenerator(seed);
}

at::Generator sharingState(const at::Generator &generator) {
  return at::Generator(at::check_generator<DeviceGenerator>(generator)->graphsafe_get_state());
}

}  // namespace streamsim
