// Graphs that are built and changed node by node.
#include <vector>

#include "common.cuh"

static cudaGraph_t newGraph() {
  cudaGraph_t graph;
  OK(cudaGraphCreate(&graph, 0));
  return graph;
}

static cudaGraphExec_t instanceOf(cudaGraph_t graph, unsigned long long flags = 0) {
  cudaGraphExec_t instance;
  OK(cudaGraphInstantiate(&instance, graph, flags));
  return instance;
}

static cudaMemsetParams filling(int *x, unsigned value) { return {x, 0, value, sizeof(int), N, 1}; }

static cudaGraphNode_t addFill(cudaGraph_t graph, int *x, unsigned value) {
  cudaGraphNode_t node;
  const cudaMemsetParams fill = filling(x, value);
  OK(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &fill));
  return node;
}

BUG(node_lacks_a_dependency, "race") {
  int *x = onDevice(), *host = pinned();
  cudaGraph_t graph = newGraph(), clone;
  cudaGraphNode_t filled, copied, twin;
  const cudaMemsetParams fill = filling(x, 0x01020304);
  OK(cudaGraphAddMemsetNode(&filled, graph, nullptr, 0, &fill));                                   // <-
  OK(cudaGraphAddMemcpyNode1D(&copied, graph, &filled, 1, host, x, BYTES, cudaMemcpyDeviceToHost));  // <-
  if (!fixed) OK(cudaGraphRemoveDependencies(graph, &filled, &copied, 1));
  OK(cudaGraphClone(&clone, graph));
  OK(cudaGraphNodeFindInClone(&twin, copied, clone));
  OK(cudaGraphDestroyNode(copied));
  OK(cudaGraphLaunch(instanceOf(clone), newStream()));
  OK(cudaDeviceSynchronize());
  CHECK(twin != copied && host[N - 1] == 0x01020304);
}

BUG(node_is_changed_after_its_graph_is_instantiated, "use after free") {
  int *old = onDevice(), *x = onDevice();
  cudaGraph_t graph = newGraph();
  cudaGraphNode_t node = addFill(graph, old, 1);
  cudaGraphExec_t instance = instanceOf(graph);
  const cudaMemsetParams fill = filling(x, 2);
  OK(fixed ? cudaGraphExecMemsetNodeSetParams(instance, node, &fill) : cudaGraphMemsetNodeSetParams(node, &fill));
  OK(cudaFree(old));  // <-
  OK(cudaGraphLaunch(instance, 0));
  CHECK(valueAt(x) == 2);
}

BUG(copy_node_outlives_its_vector, "use after free") {
  int *x = onDevice();
  cudaGraph_t graph = newGraph();
  cudaGraphNode_t node;
  auto *source = new std::vector<int>(N, 5);
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = make_cudaPitchedPtr(source->data(), BYTES / 2, N / 2, 2);
  copy.dstPtr = make_cudaPitchedPtr(x, BYTES / 2, N / 2, 2);
  copy.extent = make_cudaExtent(BYTES / 2, 2, 1);
  copy.kind = cudaMemcpyHostToDevice;
  OK(cudaGraphAddMemcpyNode(&node, graph, nullptr, 0, &copy));  // <-
  if (!fixed) delete source;
  OK(cudaGraphLaunch(instanceOf(graph), 0));
  CHECK(valueAt(x + N - 1) == 5);
}

BUG(graph_records_an_event_too_early, "race") {
  int *x = onDevice(), *y = onDevice();
  cudaStream_t a = newStream(), b = newStream();
  cudaEvent_t event = newEvent();
  cudaGraph_t inner = newGraph(), outer = newGraph();
  cudaGraphNode_t child, record;
  addFill(inner, x, 7);
  OK(cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, inner));
  OK(cudaGraphAddEventRecordNode(&record, outer, &child, fixed ? 1 : 0, event));
  OK(cudaGraphLaunch(instanceOf(outer), a));
  OK(cudaStreamWaitEvent(b, event));
  copy<<<1, N, 0, b>>>(y, x);  // <-
  CHECK(valueAt(y) == 7);
}

WORKS(instance_takes_another_capture) {
  int *x = onDevice();
  cudaStream_t a = newStream();
  const auto captured = [&](int value, int kernels) {
    cudaGraph_t graph;
    OK(cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < kernels; i++) fill<<<1, N, 0, a>>>(x, value);
    OK(cudaStreamEndCapture(a, &graph));
    return graph;
  };
  cudaGraph_t first = captured(1, 2);
  cudaGraphExec_t instance = instanceOf(first);
  cudaGraphExecUpdateResultInfo info;
  OK(cudaGraphExecUpdate(instance, captured(2, 2), &info));
  CHECK(cudaGraphExecUpdate(instance, captured(3, 1), &info) == cudaErrorGraphExecUpdateFailure);
  CHECK(info.result == cudaGraphExecUpdateErrorTopologyChanged && cudaGetLastError() == cudaErrorGraphExecUpdateFailure);
  OK(cudaGraphLaunch(instance, a));
  CHECK(valueAt(x) == 2);

  cudaGraphNode_t nodes[3], from, to;
  size_t count = 3, edges = 1;
  OK(cudaGraphGetNodes(first, nodes, &count));
  OK(cudaGraphGetEdges(first, &from, &to, &edges));
  CHECK(count == 2 && !nodes[2] && edges == 1 && from == nodes[0] && to == nodes[1]);
  OK(cudaGraphGetRootNodes(first, nullptr, &count));
  CHECK(count == 1);
  OK(cudaGraphNodeGetDependencies(to, nodes + 2, &count));
  CHECK(nodes[2] == from);
  OK(cudaMemset(x, 0, BYTES));
  OK(cudaGraphNodeSetEnabled(instance, from, 0));
  OK(cudaGraphNodeSetEnabled(instance, to, 0));
  OK(cudaGraphLaunch(instance, 0));
  CHECK(valueAt(x) == 0);
}

WORKS(nodes_tell_what_they_do) {
  int *x = onDevice(), calls = 0;
  cudaGraph_t graph = newGraph();
  cudaGraphNode_t filled = addFill(graph, x, 9), host;
  cudaHostNodeParams function = {[](void *count) { ++*static_cast<int *>(count); }, &calls}, same;
  OK(cudaGraphAddHostNode(&host, graph, &filled, 1, &function));
  cudaMemsetParams fill;
  cudaGraphNodeType type;
  OK(cudaGraphMemsetNodeGetParams(filled, &fill));
  OK(cudaGraphHostNodeGetParams(host, &same));
  OK(cudaGraphNodeGetType(host, &type));
  CHECK(fill.dst == x && fill.value == 9 && fill.width == N && same.userData == &calls && type == cudaGraphNodeTypeHost);
  OK(cudaGraphLaunch(instanceOf(graph), 0));
  CHECK(valueAt(x) == 9 && calls == 1);
}

BUG(graph_allocates_again_what_was_not_freed, "has not been freed since the last launch") {
  cudaGraph_t graph = newGraph();
  cudaGraphNode_t node;
  cudaMemAllocNodeParams allocation = {{cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice, 0}}};
  allocation.bytesize = BYTES;
  OK(cudaGraphAddMemAllocNode(&node, graph, nullptr, 0, &allocation));
  int *x = static_cast<int *>(allocation.dptr);
  cudaGraphExec_t instance = instanceOf(graph, fixed ? cudaGraphInstantiateFlagAutoFreeOnLaunch : 0);
  for (int value : {1, 2}) {
    OK(cudaGraphLaunch(instance, 0));  // <-
    fill<<<1, N>>>(x, value);
    CHECK(valueAt(x) == value);
  }
  uint64_t used = 0;
  OK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &used));
  CHECK(used == BYTES);
  OK(cudaFree(x));
  OK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &used));
  CHECK(used == 0);
}
