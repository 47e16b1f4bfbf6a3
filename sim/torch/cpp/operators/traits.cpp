#include "traits.h"

#include <map>
#include <set>
#include <string_view>

namespace streamsim {
namespace {

using Names = std::set<std::string_view>;

// The tables name an operator without its overload.
const std::map<std::string_view, Indexing> kIndexing = {
    {"aten::index_select", Indexing::kSlices},
    {"aten::index_copy_", Indexing::kSlices},
    {"aten::index_add_", Indexing::kSlices},
    {"aten::index_fill_", Indexing::kSlices},
    {"aten::index_reduce_", Indexing::kSlices},
    {"aten::embedding_renorm_", Indexing::kRows},
    {"aten::_embedding_bag", Indexing::kRows},
    {"aten::_embedding_bag_forward_only", Indexing::kRows},
    {"aten::gather", Indexing::kElements},
    {"aten::scatter_", Indexing::kElements},
    {"aten::scatter_add_", Indexing::kElements},
    {"aten::scatter_reduce_", Indexing::kElements},
    {"aten::take", Indexing::kFlat},
    {"aten::put_", Indexing::kFlat},
    {"aten::index", Indexing::kSubscript},
    {"aten::_index_put_impl_", Indexing::kSubscript},
};

// Their tags would make the first ones sync always, or never. The others read a status, and their manual says that they sync.
const std::map<std::string_view, Sync> kSyncs = {
    {"aten::index", Sync::kForMasks},
    {"aten::_index_put_impl_", Sync::kForMasks},
    {"aten::repeat_interleave", Sync::kWithoutOutputSize},
    {"aten::_linalg_eigh", Sync::kAtEnd},
    {"aten::_linalg_eigvals", Sync::kAtEnd},
    {"aten::_linalg_svd", Sync::kAtEnd},
    {"aten::linalg_eig", Sync::kAtEnd},
};

// Their kernels call item() on this argument, or on what they compute from it.
const std::map<std::string_view, std::string_view> kReadByHost = {
    {"aten::masked_fill", "value"}, {"aten::masked_fill_", "value"}, {"aten::index_fill", "value"},
    {"aten::index_fill_", "value"}, {"aten::normal", "std"},
};

const std::map<std::string_view, Precision> kPrecisions = {
    {"aten::mm", Precision::kForHalf},
    {"aten::addmm", Precision::kForHalf},
    {"aten::bmm", Precision::kForHalf},
    {"aten::baddbmm", Precision::kForHalf},
    {"aten::convolution", Precision::kForHalf},
    {"aten::_convolution", Precision::kForHalf},
    {"aten::convolution_backward", Precision::kForHalf},
    {"aten::_fft_c2c", Precision::kForHalf},
    {"aten::_fft_c2r", Precision::kForHalf},
    {"aten::_fft_r2c", Precision::kForHalf},
    {"aten::_softmax", Precision::kSoftmax},
    {"aten::_log_softmax", Precision::kSoftmax},
    {"aten::_softmax_backward_data", Precision::kSoftmaxBackward},
    {"aten::_log_softmax_backward_data", Precision::kSoftmaxBackward},
};

// Their schemas do not say that they update the running statistics.
const Names kUpdatingStatistics = {"aten::native_batch_norm", "aten::batch_norm_update_stats"};
const Names kStatistics = {"running_mean", "running_var"};

// These take the input of their forward pass, as self, only for its shape.
const Names kShapeOfSelf = {
    "aten::_adaptive_avg_pool2d_backward", "aten::_adaptive_avg_pool3d_backward", "aten::adaptive_avg_pool3d_backward",
    "aten::adaptive_max_pool2d_backward",  "aten::adaptive_max_pool3d_backward",  "aten::avg_pool2d_backward",
    "aten::avg_pool3d_backward",           "aten::fractional_max_pool2d_backward", "aten::fractional_max_pool3d_backward",
    "aten::max_pool2d_with_indices_backward", "aten::max_pool3d_with_indices_backward", "aten::nll_loss_backward",
    "aten::nll_loss2d_backward",           "aten::reflection_pad1d_backward",     "aten::reflection_pad2d_backward",
    "aten::reflection_pad3d_backward",     "aten::replication_pad1d_backward",    "aten::replication_pad2d_backward",
    "aten::replication_pad3d_backward",
};

const Names kTakingHostTensors = {
    "aten::_ctc_loss",   "aten::_ctc_loss_backward", "aten::_fused_adagrad_", "aten::_fused_adam_",
    "aten::_fused_adamw_", "aten::_fused_sgd_",
};

Role roleOf(std::string_view op, const c10::Argument &argument) {
  if (kUpdatingStatistics.count(op) > 0 && kStatistics.count(argument.name()) > 0) return Role::kWriteInTraining;
  if (kShapeOfSelf.count(op) > 0 && argument.name() == "self") return Role::kShapeOnly;
  const c10::AliasInfo *alias = argument.alias_info();
  if (!alias) return Role::kRead;
  return alias->isWrite() ? Role::kWrite : Role::kShapeOnly;
}

bool isGenerator(const c10::TypePtr &type) {
  const auto optional = type->cast<c10::OptionalType>();
  return (optional ? optional->getElementType() : type)->kind() == c10::TypeKind::GeneratorType;
}

}  // namespace

Traits::Traits(const c10::OperatorHandle &op) : name(op.schema().name()), results(op.schema().returns().size()) {
  for (const c10::Argument &argument : op.schema().arguments()) {
    if (argument.name() == "training") training = int(roles.size());
    if (isGenerator(argument.type())) generator = int(roles.size());
    if (kReadByHost.count(name) > 0 && kReadByHost.at(name) == argument.name()) readByHost = int(roles.size());
    roles.push_back(roleOf(name, argument));
  }
  if (kIndexing.count(name) > 0) indexing = kIndexing.at(name);
  if (op.hasTag(at::Tag::data_dependent_output) || op.hasTag(at::Tag::dynamic_output_shape)) sync = Sync::kAlways;
  if (kSyncs.count(name) > 0) sync = kSyncs.at(name);
  if (readByHost >= 0) sync = Sync::kToReadValue;
  if (kPrecisions.count(name) > 0) precision = kPrecisions.at(name);
  random = generator >= 0 || name == "aten::native_dropout";
  takesHostTensors = kTakingHostTensors.count(name) > 0 || name.rfind("aten::", 0) != 0;
  splitsByDevice = name.rfind("aten::_foreach_", 0) == 0;
}

}  // namespace streamsim
