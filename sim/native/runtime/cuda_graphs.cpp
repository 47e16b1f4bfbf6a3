// CUDA's calls about whole graphs, and about their edges.
#include "cuda_call.h"
#include "on_behalf.h"

using namespace streamsim;

namespace {

// These are as in driver.NodeList.
enum List { kAllNodes, kRootNodes, kEdgeStarts, kEdgeEnds, kDependencies, kDependents };

// With no array, count is set to the list's length. Otherwise it says how many nodes fit, and is lowered to how many there are.
cudaError_t list(List which, const void *owner, cudaGraphNode_t *nodes, size_t *count) {
  REQUIRE_OUTPUT(count);
  const size_t room = nodes ? *count : 0;
  REQUIRE(room <= INT_MAX, "the count is larger than any array");
  recordOutput(nodes, CALLER_PC, room);
  size_t length = 0;
  TRY(goNodeList, &length, int(which), uintptr_t(owner), uintptr_t(nodes), room);
  *count = nodes ? std::min(room, length) : length;
  return cudaSuccess;
}

cudaError_t changeEdges(cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to, size_t count, bool add) {
  REQUIRE((from && to) || count == 0, "a list of nodes is null");
  for (size_t i = 0; i < count; i++) TRY(goGraphEdge, uintptr_t(graph), uintptr_t(from[i]), uintptr_t(to[i]), add);
  return cudaSuccess;
}

}  // namespace

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned flags) {
  REQUIRE_OUTPUT(graph);
  REQUIRE_FLAGS(0);
  return CALL(goGraphCreate, handleAt(graph));
}

cudaError_t cudaGraphClone(cudaGraph_t *clone, cudaGraph_t graph) {
  REQUIRE_OUTPUT(clone);
  return CALL(goGraphCopy, handleAt(clone), uintptr_t(graph));
}

// Priorities order nothing (A6).
cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph, unsigned long long flags) {
  REQUIRE_OUTPUT(executable);
  REQUIRE_OR(cudaErrorNotSupported, (flags & cudaGraphInstantiateFlagDeviceLaunch) == 0, "a launch from the device is not simulated");
  REQUIRE_FLAGS(cudaGraphInstantiateFlagAutoFreeOnLaunch | cudaGraphInstantiateFlagUseNodePriority);
  return CALL(goGraphInstantiate, handleAt(executable), uintptr_t(graph), (flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *, cudaGraph_t, unsigned long long) __attribute__((alias("cudaGraphInstantiate")));

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo *info) {
  REQUIRE_OUTPUT(info);
  *info = {};
  const cudaError_t error = CALL(goGraphUpdate, uintptr_t(executable), uintptr_t(graph), &info->result, handleAt(&info->errorNode));
  if (error != cudaSuccess && info->result == cudaGraphExecUpdateSuccess) info->result = cudaGraphExecUpdateError;
  return error;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return CALL(goGraphDestroy, uintptr_t(graph)); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) { return CALL(goGraphDestroy, uintptr_t(executable)); }
cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) { return CALL(goNodeRemove, uintptr_t(node)); }

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t *found, cudaGraphNode_t node, cudaGraph_t clone) {
  REQUIRE_OUTPUT(found);
  REQUIRE_POINTER(clone);
  return CALL(goNodeFind, handleAt(found), uintptr_t(clone), uintptr_t(node));
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to, size_t count) {
  ON_BEHALF;
  return changeEdges(graph, from, to, count, true);
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to, size_t count) {
  ON_BEHALF;
  return changeEdges(graph, from, to, count, false);
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count) {
  ON_BEHALF;
  return list(kAllNodes, graph, nodes, count);
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count) {
  ON_BEHALF;
  return list(kRootNodes, graph, nodes, count);
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to, size_t *count) {
  ON_BEHALF;
  REQUIRE(count && !from == !to, "the count is null, or just one of the arrays");
  size_t room = from ? *count : 0;
  const cudaError_t error = list(kEdgeStarts, graph, from, &room);
  return error != cudaSuccess ? error : list(kEdgeEnds, graph, to, count);
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t *nodes, size_t *count) {
  ON_BEHALF;
  return list(kDependencies, node, nodes, count);
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t *nodes, size_t *count) {
  ON_BEHALF;
  return list(kDependents, node, nodes, count);
}
