// CUDA's calls that add, change and describe the nodes of a graph. A node's work is described
// by the call that would enqueue it, on a stream that only keeps it for the next call.
#include <mutex>
#include <unordered_map>
#include <utility>

#include "cuda_call.h"
#include "on_behalf.h"
#include "streamsim/kernel_abi.h"
#include "volumes.h"

using namespace streamsim;

namespace {

constexpr uintptr_t kNodeStream = 0xfff;  // as driver.nodeStream

cudaStream_t nodeStream() { return reinterpret_cast<cudaStream_t>(kNodeStream); }

struct Copy1D {
  void *dst;
  const void *src;
  size_t size;
  cudaMemcpyKind kind;
};
struct Record {
  cudaEvent_t event;
};
struct Wait {
  cudaEvent_t event;
};
struct Free {
  void *pointer;
};

cudaError_t describe(const Copy1D &copy) {
  REQUIRE(copy.size != 0, "the copy is empty");
  return cudaMemcpyAsync(copy.dst, copy.src, copy.size, copy.kind, nodeStream());
}

cudaError_t describe(const cudaMemcpy3DParms *copy) {
  REQUIRE_POINTER(copy);
  const cudaExtent size = copy->extent;
  REQUIRE(size.width != 0 && size.height != 0 && size.depth != 0, "the copy is empty");
  REQUIRE_OR(cudaErrorNotSupported, !copy->srcArray && !copy->dstArray, "arrays are not simulated");
  REQUIRE_OR(cudaErrorNotSupported, size.depth == 1 || (copy->srcPtr.ysize == size.height && copy->dstPtr.ysize == size.height),
             "a node that copies part of each of several slices is not simulated");
  char *dst = firstByte(copy->dstPtr, copy->dstPos);
  const char *src = firstByte(copy->srcPtr, copy->srcPos);
  const size_t rows = size.height * size.depth;
  if (rows == 1) return describe(Copy1D{dst, src, size.width, copy->kind});  // One row needs no pitch.
  return cudaMemcpy2DAsync(dst, copy->dstPtr.pitch, src, copy->srcPtr.pitch, size.width, rows, copy->kind, nodeStream());
}

cudaError_t describe(const cudaMemsetParams *fill) {
  REQUIRE_POINTER(fill);
  REQUIRE(fill->width != 0 && fill->height != 0 && fill->elementSize != 0, "the fill is empty");
  const size_t width = fill->width * fill->elementSize, pitch = fill->height == 1 ? width : fill->pitch;
  const ss_transfer rows = {uintptr_t(fill->dst), 0, width, fill->height, pitch, pitch, 0, 1, kNodeStream};
  return CALL(goFillWith, rows, fill->value, fill->elementSize);
}

cudaError_t describe(const cudaHostNodeParams *function) {
  REQUIRE_POINTER(function);
  return cudaLaunchHostFunc(nodeStream(), function->fn, function->userData);
}

cudaError_t describe(const cudaKernelNodeParams *launch) {
  REQUIRE_POINTER(launch);
  REQUIRE_OR(cudaErrorNotSupported, !launch->extra, "arguments in extra are not simulated; give them in kernelParams");
  // The node has its kernel's name, and not the call's.
  const char *&name = self().behalf.name;
  const char *const outer = std::exchange(name, nullptr);
  const cudaError_t error = cudaLaunchKernel(launch->func, launch->gridDim, launch->blockDim, launch->kernelParams, launch->sharedMemBytes, nodeStream());
  name = outer;
  return error;
}

cudaError_t describe(Record record) { return CALL(goEventRecordNode, uintptr_t(record.event), kNodeStream); }
cudaError_t describe(Wait wait) { return cudaStreamWaitEvent(nodeStream(), wait.event); }

cudaError_t describe(Free free) {
  REQUIRE(free.pointer, "the pointer is null");
  return cudaFreeAsync(free.pointer, nodeStream());
}

// The memory keeps the access that its pool has now (A62), so a pool of its own can give it just that of the node.
cudaError_t describe(cudaMemAllocNodeParams *allocation) {
  REQUIRE_POINTER(allocation);
  REQUIRE(allocation->bytesize != 0, "the size is 0");
  cudaMemPool_t pool = nullptr;
  cudaError_t error = cudaMemPoolCreate(&pool, &allocation->poolProps);
  if (error != cudaSuccess) return error;
  error = cudaMemPoolSetAccess(pool, allocation->accessDescs, allocation->accessDescCount);
  if (error == cudaSuccess) error = cudaMallocFromPoolAsync(&allocation->dptr, allocation->bytesize, pool, nodeStream());
  const cudaError_t destroyed = cudaMemPoolDestroy(pool);
  return error != cudaSuccess ? error : destroyed;
}

struct Empty {};
cudaError_t describe(Empty /*nothing*/) { return cudaSuccess; }

// Where a new node goes.
struct Place {
  cudaGraphNode_t *node;
  cudaGraph_t graph;
  const cudaGraphNode_t *after;
  size_t count;
};

template <class Work>
cudaError_t add(Place place, Work work, cudaGraph_t child = nullptr) {
  REQUIRE(place.node && (place.after || place.count == 0), "the node or its list of dependencies is null");
  const cudaError_t error = describe(work);
  if (error != cudaSuccess) return error;
  OUTPUT(place.node);
  return CALL(goNodeAdd, handleAt(place.node), uintptr_t(place.graph), uintptr_t(child), Bytes{place.after, place.count * sizeof(Word)});
}

template <class Work>
cudaError_t set(cudaGraphNode_t node, Work work, cudaGraphExec_t instance = nullptr) {
  const cudaError_t error = describe(work);
  return error != cudaSuccess ? error : CALL(goNodeSet, uintptr_t(instance), uintptr_t(node));
}

template <class Work>
cudaError_t setIn(cudaGraphExec_t instance, cudaGraphNode_t node, Work work) {
  REQUIRE_POINTER(instance);
  return set(node, work, instance);
}

// This is as request.giveNode writes it.
struct NodeDescription {
  Word kind, disabled;
  cudaGraph_t child;
  cudaEvent_t event;
  ss_transfer transfer;
  Word value, elementSize;
  cudaHostNodeParams function;
  const streamsimKernel *kernel;
  Word grid[3], block[3], shared;
};

// A program is lent the arguments of a kernel's node, and may keep them for as long as the node.
struct LentArguments {
  std::vector<char> bytes;
  std::vector<void *> addresses;
};

LentArguments &lendArguments(cudaGraphNode_t node, const streamsimKernel &kernel) {
  static auto *const all = new std::unordered_map<cudaGraphNode_t, LentArguments>;
  static std::mutex lock;
  const Unwatched unwatched;
  const std::lock_guard<std::mutex> held(lock);
  LentArguments &lent = (*all)[node];
  lent.bytes.resize(kernel.argumentBytes);
  lent.addresses.resize(kernel.parameterCount);
  for (size_t i = 0; i < lent.addresses.size(); i++) lent.addresses[i] = lent.bytes.data() + kernel.parameters[i].offset;
  return lent;
}

// Sets an output from the description of a node of the given type.
template <class T, class Convert>
cudaError_t get(cudaGraphNode_t node, cudaGraphNodeType type, T *output, Convert convert) {
  REQUIRE_OUTPUT(output);
  NodeDescription description = {};
  TRY(goNodeDescribe, &description, 0, uintptr_t(node));
  REQUIRE(description.kind == type, "the node is of another type");
  *output = convert(description);
  return cudaSuccess;
}

}  // namespace

#define PLACE cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count

// Defines the three calls of a type of node. The last arguments are those that describe its work.
#define NODE_CALLS(adder, setter, instanceSetter, work, ...)                               \
  cudaError_t adder(PLACE, __VA_ARGS__) {                                                  \
    ON_BEHALF;                                                                             \
    return add({node, graph, after, count}, work);                                         \
  }                                                                                        \
  cudaError_t setter(cudaGraphNode_t node, __VA_ARGS__) {                                  \
    ON_BEHALF;                                                                             \
    return set(node, work);                                                                \
  }                                                                                        \
  cudaError_t instanceSetter(cudaGraphExec_t instance, cudaGraphNode_t node, __VA_ARGS__) { \
    ON_BEHALF;                                                                             \
    return setIn(instance, node, work);                                                    \
  }

NODE_CALLS(cudaGraphAddKernelNode, cudaGraphKernelNodeSetParams, cudaGraphExecKernelNodeSetParams, launch, const cudaKernelNodeParams *launch)
NODE_CALLS(cudaGraphAddMemcpyNode, cudaGraphMemcpyNodeSetParams, cudaGraphExecMemcpyNodeSetParams, copy, const cudaMemcpy3DParms *copy)
NODE_CALLS(cudaGraphAddMemcpyNode1D, cudaGraphMemcpyNodeSetParams1D, cudaGraphExecMemcpyNodeSetParams1D, (Copy1D{dst, src, size, kind}),
           void *dst, const void *src, size_t size, cudaMemcpyKind kind)
NODE_CALLS(cudaGraphAddMemsetNode, cudaGraphMemsetNodeSetParams, cudaGraphExecMemsetNodeSetParams, fill, const cudaMemsetParams *fill)
NODE_CALLS(cudaGraphAddHostNode, cudaGraphHostNodeSetParams, cudaGraphExecHostNodeSetParams, function, const cudaHostNodeParams *function)
NODE_CALLS(cudaGraphAddEventRecordNode, cudaGraphEventRecordNodeSetEvent, cudaGraphExecEventRecordNodeSetEvent, Record{event}, cudaEvent_t event)
NODE_CALLS(cudaGraphAddEventWaitNode, cudaGraphEventWaitNodeSetEvent, cudaGraphExecEventWaitNodeSetEvent, Wait{event}, cudaEvent_t event)

cudaError_t cudaGraphAddEmptyNode(PLACE) {
  ON_BEHALF;
  return add({node, graph, after, count}, Empty{});
}

cudaError_t cudaGraphAddChildGraphNode(PLACE, cudaGraph_t child) {
  ON_BEHALF;
  REQUIRE_POINTER(child);
  return add({node, graph, after, count}, Empty{}, child);
}

cudaError_t cudaGraphAddMemAllocNode(PLACE, cudaMemAllocNodeParams *allocation) {
  ON_BEHALF;
  return add({node, graph, after, count}, allocation);
}

cudaError_t cudaGraphAddMemFreeNode(PLACE, void *pointer) {
  ON_BEHALF;
  return add({node, graph, after, count}, Free{pointer});
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node, cudaGraph_t child) {
  ON_BEHALF;
  REQUIRE_POINTER(instance);
  NodeDescription description = {};
  TRY(goNodeDescribe, &description, uintptr_t(instance), uintptr_t(node));
  REQUIRE(description.child, "the node is of another type");
  cudaGraphExecUpdateResultInfo info = {};
  const cudaError_t error = cudaGraphExecUpdate(reinterpret_cast<cudaGraphExec_t>(description.child), child, &info);
  REQUIRE(error != cudaErrorGraphExecUpdateFailure, "the graph does not have the nodes and edges of the one that the node holds");
  return error;
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t instance, cudaGraphNode_t node, unsigned enabled) {
  return CALL(goNodeEnable, uintptr_t(instance), uintptr_t(node), enabled != 0);
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t instance, cudaGraphNode_t node, unsigned *enabled) {
  REQUIRE_OUTPUT(enabled);
  REQUIRE_POINTER(instance);
  NodeDescription description = {};
  TRY(goNodeDescribe, &description, uintptr_t(instance), uintptr_t(node));
  *enabled = description.disabled == 0 ? 1 : 0;
  return cudaSuccess;
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType *type) {
  REQUIRE_OUTPUT(type);
  NodeDescription description = {};
  TRY(goNodeDescribe, &description, 0, uintptr_t(node));
  *type = cudaGraphNodeType(description.kind);
  return cudaSuccess;
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams *launch) {
  ON_BEHALF;
  REQUIRE_OUTPUT(launch);
  NodeDescription d = {};
  TRY(goNodeDescribe, &d, 0, uintptr_t(node));
  REQUIRE(d.kind == cudaGraphNodeTypeKernel, "the node is of another type");
  // CUDA gives this answer for a library's kernel, and programs that go through a graph's nodes expect it.
  if (!d.kernel) return cudaErrorInvalidDeviceFunction;
  LentArguments &lent = lendArguments(node, *d.kernel);
  *launch = {const_cast<void *>(stubOf(d.kernel)), dim3(d.grid[0], d.grid[1], d.grid[2]), dim3(d.block[0], d.block[1], d.block[2]),
             unsigned(d.shared), lent.addresses.data(), nullptr};
  return CALL(goNodeArguments, uintptr_t(node), uintptr_t(lent.bytes.data()));
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms *copy) {
  ON_BEHALF;
  return get(node, cudaGraphNodeTypeMemcpy, copy, [](const NodeDescription &d) {
    const ss_transfer &t = d.transfer;
    cudaMemcpy3DParms made = {};
    made.srcPtr = {reinterpret_cast<void *>(t.src), t.src_pitch, t.width, t.height};
    made.dstPtr = {reinterpret_cast<void *>(t.dst), t.dst_pitch, t.width, t.height};
    made.extent = {t.width, t.height, 1};
    made.kind = cudaMemcpyKind(t.kind);
    return made;
  });
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams *fill) {
  ON_BEHALF;
  return get(node, cudaGraphNodeTypeMemset, fill, [](const NodeDescription &d) {
    const ss_transfer &t = d.transfer;
    return cudaMemsetParams{reinterpret_cast<void *>(t.dst), t.dst_pitch, unsigned(d.value), unsigned(d.elementSize), t.width / d.elementSize, t.height};
  });
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams *function) {
  ON_BEHALF;
  return get(node, cudaGraphNodeTypeHost, function, [](const NodeDescription &d) { return d.function; });
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t *child) {
  ON_BEHALF;
  return get(node, cudaGraphNodeTypeGraph, child, [](const NodeDescription &d) { return d.child; });
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t *event) {
  ON_BEHALF;
  return get(node, cudaGraphNodeTypeEventRecord, event, [](const NodeDescription &d) { return d.event; });
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t *event) {
  ON_BEHALF;
  return get(node, cudaGraphNodeTypeWaitEvent, event, [](const NodeDescription &d) { return d.event; });
}
