// Has scaled_dot_product_attention use the CPU's fused kernel where it can. As on a GPU, that keeps no matrix of scores.
#include <ATen/SDPBackend.h>
#include <ATen/TensorSubclassLikeUtils.h>
#include <ATen/ops/_fused_sdp_choice.h>
#include <ATen/ops/_scaled_dot_product_flash_attention_for_cpu.h>
#include <ATen/ops/scaled_dot_product_attention_native.h>
#include <torch/library.h>

#include <limits>

#include "operands.h"

namespace streamsim {
namespace {

at::Tensor shapeOnHost(const at::Tensor &tensor) { return sameViewIn(aliasOf(tensor.storage()), tensor); }

bool isPlain(const at::Tensor &tensor) { return tensor.is_cuda() && !at::isTensorSubclassLike(tensor) && !tensor._is_zerotensor(); }

bool isPlainBatchOfHeads(const at::Tensor &tensor) { return isPlain(tensor) && tensor.dim() == 4; }

// The CPU's fused kernel cannot serve all that a GPU's do. So while a MathAllowed lives, the plain formula stands in for those.
class MathAllowed {
 public:
  MathAllowed() {
    const at::Context &context = at::globalContext();
    standsIn_ = !context.userEnabledMathSDP() &&
                (context.userEnabledFlashSDP() || context.userEnabledMemEfficientSDP() || context.userEnabledCuDNNSDP());
    if (standsIn_) at::globalContext().setSDPUseMath(true);
  }
  ~MathAllowed() {
    if (standsIn_) at::globalContext().setSDPUseMath(false);
  }
  MathAllowed(const MathAllowed &) = delete;

 private:
  bool standsIn_;
};

at::Tensor attention(const at::Tensor &query, const at::Tensor &key, const at::Tensor &value, const std::optional<at::Tensor> &givenMask,
                     double dropout, bool causal, std::optional<double> scale, bool groupsQueries) {
  const MathAllowed mathAllowed;
  std::optional<at::Tensor> mask = givenMask && givenMask->defined() ? givenMask : std::nullopt;
  bool fused = isPlainBatchOfHeads(query) && isPlainBatchOfHeads(key) && isPlainBatchOfHeads(value) && query.numel() > 0 && key.numel() > 0 &&
               query.dtype() == key.dtype() && query.dtype() == value.dtype() && at::globalContext().userEnabledFlashSDP();
  if (mask) fused = fused && isPlain(*mask) && !mask->requires_grad() && !causal;
  if (fused) {
    const BelowAutograd below;
    const std::optional<at::Tensor> hostMask = mask ? std::optional(shapeOnHost(*mask)) : std::nullopt;
    fused = at::_fused_sdp_choice(shapeOnHost(query), shapeOnHost(key), shapeOnHost(value), hostMask, dropout, causal, scale,
                                  groupsQueries) == int64_t(at::SDPBackend::flash_attention);
  }
  if (!fused) return at::native::scaled_dot_product_attention(query, key, value, mask, dropout, causal, scale, groupsQueries);
  if (mask && mask->scalar_type() == at::kBool) {
    mask = query.new_full(mask->sizes(), -std::numeric_limits<double>::infinity()).masked_fill_(*mask, 0);
  }
  return std::get<0>(at::_scaled_dot_product_flash_attention_for_cpu(query, key, value, dropout, causal, mask, scale));
}

}  // namespace

TORCH_LIBRARY_IMPL(aten, AutogradCUDA, library) { library.impl("scaled_dot_product_attention", attention); }
TORCH_LIBRARY_IMPL(aten, CUDA, library) { library.impl("scaled_dot_product_attention", attention); }

}  // namespace streamsim
