// The driver API: contexts, and modules that are loaded from PTX.
#include <cuda.h>

#include <thread>

#include "cases.h"

namespace {

// The kernel adds its second argument and the module's variable to a number, and counts its runs in that variable.
const char *const kModule = R"(
.version 7.0
.target sm_80
.address_size 64
.visible .global .align 4 .u32 runs;
.visible .entry add(.param .u64 where, .param .u32 amount) {
  .reg .b32 %r<4>;
  .reg .b64 %rd<2>;
  ld.param.u64 %rd1, [where];
  ld.param.u32 %r1, [amount];
  atom.global.add.u32 %r2, [runs], 1;
  ld.global.u32 %r3, [%rd1];
  add.s32 %r3, %r3, %r1;
  add.s32 %r3, %r3, %r2;
  st.global.u32 [%rd1], %r3;
  ret;
})";

CUcontext newContext() {
  CUcontext context = nullptr;
  OK(cuInit(0));
  OK(cuCtxCreate(&context, 0, 0));
  return context;
}

CUfunction loadAdd(CUmodule *module) {
  CUfunction add = nullptr;
  OK(cuModuleLoadData(module, kModule));
  OK(cuModuleGetFunction(&add, *module, "add"));
  return add;
}

CUdeviceptr holding(unsigned value) {
  CUdeviceptr address = 0;
  OK(cuMemAlloc(&address, sizeof value));
  OK(cuMemsetD32(address, value, 1));
  OK(cuCtxSynchronize());
  return address;
}

unsigned valueAt(CUdeviceptr address) {
  unsigned value = 0;
  OK(cuMemcpyDtoH(&value, address, sizeof value));
  return value;
}

CUresult launch(CUfunction add, CUdeviceptr x, unsigned amount) {
  void *arguments[] = {&x, &amount};
  return cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
}

}  // namespace

BUG(loaded_kernel_races_with_a_copy, "(?s)race on 4 bytes.*kernel \"add\".*module.ptx:15") {
  newContext();
  CUmodule module = nullptr;
  CUfunction add = loadAdd(&module);
  CUstream stream = nullptr;
  OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  CUdeviceptr x = holding(1000);
  unsigned amount = 2;
  void *arguments[] = {&x, &amount};
  OK(cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));  // <-
  if (fixed) OK(cuStreamSynchronize(stream));
  OK(cuMemcpyDtoH(&amount, x, sizeof amount));  // <-
  CHECK(amount == 1002);
}

WORKS(each_load_of_a_module_has_its_own_variables) {
  newContext();
  CUmodule first = nullptr;
  CUmodule second = nullptr;
  CUfunction add = loadAdd(&first);
  const CUdeviceptr x = holding(0);
  OK(launch(add, x, 10));
  OK(launch(add, x, 10));
  OK(launch(loadAdd(&second), x, 10));
  CHECK(valueAt(x) == 31);
  CUdeviceptr runs = 0;
  size_t size = 0;
  OK(cuModuleGetGlobal(&runs, &size, first, "runs"));
  CHECK(size == 4 && valueAt(runs) == 2);
  CHECK(cuModuleGetFunction(&add, first, "absent") == CUDA_ERROR_NOT_FOUND);
}

WORKS(variable_is_set_before_any_launch) {
  newContext();
  CUmodule module = nullptr;
  CUfunction add = loadAdd(&module);
  CUdeviceptr runs = 0;
  OK(cuModuleGetGlobal(&runs, nullptr, module, "runs"));
  OK(cuMemsetD32(runs, 5, 1));
  const CUdeviceptr x = holding(0);
  OK(launch(add, x, 10));
  CHECK(valueAt(x) == 15);
}

WORKS(arguments_come_in_one_buffer) {
  newContext();
  CUmodule module = nullptr;
  CUfunction add = loadAdd(&module);
  struct {
    CUdeviceptr x;
    unsigned amount;
  } packed = {holding(1), 5};
  size_t size = sizeof packed;
  void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  OK(cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  CHECK(valueAt(packed.x) == 6);
}

BUG(function_outlives_its_module, "the function is unknown, or has ended") {
  newContext();
  CUmodule module = nullptr;
  CUfunction add = loadAdd(&module);
  if (!fixed) OK(cuModuleUnload(module));
  OK(launch(add, holding(0), 1));
}

BUG(function_is_of_another_context, "loaded in another context") {
  newContext();
  CUmodule module = nullptr;
  CUfunction add = loadAdd(&module);
  newContext();
  if (fixed) add = loadAdd(&module);
  OK(launch(add, holding(0), 1));
}

BUG(module_has_an_unknown_instruction, "line 2 of the PTX: .*frobnicate") {
  newContext();
  CUmodule module = nullptr;
  OK(cuModuleLoadData(&module, fixed ? kModule : ".entry k() {\n frobnicate;\n}"));  // <-
}

BUG(thread_has_no_context, "no current context") {
  CUcontext context = newContext();
  std::thread([=] {
    if (fixed) OK(cuCtxSetCurrent(context));
    OK(cuCtxSynchronize());  // <-
  }).join();
}

BUG(two_contexts_work_at_once, "two contexts of one device") {
  newContext();
  OK(cuMemsetD32Async(holding(0), 1, 1, nullptr));
  if (fixed) OK(cuCtxSynchronize());
  newContext();
  OK(cuCtxSynchronize());  // <-
}

BUG(memory_outlives_its_context, "use after free") {
  CUcontext context = newContext();
  const CUdeviceptr x = holding(0);
  if (!fixed) OK(cuCtxDestroy(context));  // <-
  newContext();
  OK(cuMemsetD8(x, 1, 4));  // <-
}

WORKS(contexts_are_a_stack_that_the_runtime_shares) {
  CUcontext current = nullptr;
  CUcontext primary = nullptr;
  OK(cudaSetDevice(1));
  OK(cuDevicePrimaryCtxRetain(&primary, 1));
  CUcontext created = newContext();
  int device = -1;
  OK(cudaGetDevice(&device));
  CHECK(device == 0);
  OK(cuCtxPopCurrent(&current));
  CHECK(current == created);
  OK(cuCtxGetCurrent(&current));
  OK(cuCtxGetDevice(&device));
  CHECK(current == primary && device == 1);
}

BUG(array_is_asked_for, "cuArrayCreate.*not simulated") {
  newContext();
  CUarray array = nullptr;
  const CUDA_ARRAY_DESCRIPTOR shape = {1, 1, CU_AD_FORMAT_FLOAT, 1};
  if (!fixed) OK(cuArrayCreate(&array, &shape));  // <-
}
