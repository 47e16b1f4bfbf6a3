// The driver API's modules. A module's PTX is translated and compiled to a library, which is then loaded.
#include <dlfcn.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <deque>
#include <fstream>
#include <mutex>
#include <set>
#include <sstream>
#include <string>

#include "driver_call.h"
#include "process.h"

using namespace streamsim;

extern "C" void streamsimAddKernels(const void *const *begin, const void *const *end);

struct CUfunc_st {
  const streamsimExport *entry;
  CUcontext context;
};

// None is ever deleted, since its kernels may still be queued.
struct CUmod_st {
  const streamsimExport *exports;
  std::deque<CUfunc_st> functions;
};

// Linking only joins the texts, which are then loaded as one module.
struct CUlinkState_st {
  std::string text;
};

namespace {

constexpr cudaError_t kNotFound = cudaError_t(CUDA_ERROR_NOT_FOUND);

// Holds the modules, functions and links that may be used.
class Handles {
 public:
  static void add(const void *handle) { with([=](auto &all) { return all.insert(handle).second; }); }
  static void remove(const void *handle) { with([=](auto &all) { return all.erase(handle) != 0; }); }
  static bool has(const void *handle) { return with([=](auto &all) { return all.count(handle) != 0; }); }

 private:
  template <class Use>
  static bool with(Use use) {
    const Unwatched unwatched;
    const std::lock_guard<std::mutex> hold(lock_);
    if (all_ == nullptr) all_ = new std::set<const void *>;  // A handle may be used while the process exits.
    return use(*all_);
  }

  static inline std::mutex lock_;
  static inline std::set<const void *> *all_;
};

#define REQUIRE_HANDLE(name) REQUIRE_OR(cudaErrorInvalidResourceHandle, Handles::has(name), "the " #name " is unknown, or has ended")

// A Text is a string of the runtime's own, whose memory the program is not seen to allocate or free.
class Text {
 public:
  Text() = default;
  Text(const Text &) = delete;
  ~Text() {
    const Unwatched unwatched;
    std::string().swap(value);
  }

  std::string value;
};

cudaError_t readFile(const char *path, Text &text) {
  REQUIRE_POINTER(path);
  const Unwatched unwatched;
  const std::ifstream file(path);
  if (!file) return cudaError_t(CUDA_ERROR_FILE_NOT_FOUND);
  std::ostringstream contents;
  contents << file.rdbuf();
  text.value = contents.str();
  return cudaSuccess;
}

CUmodule adopt(void *library) {
  auto *const module = new CUmod_st{static_cast<const streamsimExport *>(dlsym(library, "streamsimModule")), {}};
  for (const streamsimExport *entry = module->exports; entry->name != nullptr; entry++) {
    if (entry->kernel == nullptr) continue;
    auto *const function = &module->functions.emplace_back(CUfunc_st{entry, enteredContext()});
    const void *const stubAndKernel[] = {function, entry->kernel};
    streamsimAddKernels(std::begin(stubAndKernel), std::end(stubAndKernel));
    Handles::add(function);
  }
  Handles::add(module);
  return module;
}

cudaError_t load(CUmodule *module, const char *name, Bytes text) {
  REQUIRE_OUTPUT(module);
  Text compiler;
  {
    const Unwatched unwatched;
    compiler.value = besideLibrary("streamsim-server");
  }
  struct {
    char path[PATH_MAX];
  } library = {};
  TRY(goCompileModule, compiler.value.c_str(), name, text, &library);
  const char *problem = nullptr;
  {
    const Unwatched unwatched;
    void *const loaded = dlopen(library.path, RTLD_NOW);
    problem = loaded != nullptr ? nullptr : dlerror();
    if (loaded != nullptr) *module = adopt(loaded);
  }
  REQUIRE_OR(cudaError_t(CUDA_ERROR_SHARED_OBJECT_INIT_FAILED), problem == nullptr, problem);
  return cudaSuccess;
}

cudaError_t loadImage(CUmodule *module, const void *image) {
  REQUIRE_POINTER(image);
  return load(module, "module.ptx", {image, strlen(static_cast<const char *>(image))});
}

cudaError_t addToLink(CUlinkState link, CUjitInputType type, const char *text, size_t size) {
  REQUIRE_HANDLE(link);
  REQUIRE_POINTER(text);
  REQUIRE_OR(cudaErrorNotSupported, type == CU_JIT_INPUT_PTX, "only PTX can be linked, and not a GPU's own code");
  const Unwatched unwatched;
  link->text.append(text, std::find(text, text + size, '\0')).append("\n");
  return cudaSuccess;
}

// The other options of a compilation only tune it. These ask for its messages, and get none.
cudaError_t clearLogs(unsigned count, const CUjit_option *options, void *const *values) {
  REQUIRE(count == 0 || (options && values), "the options or their values are null");
  for (unsigned i = 0; i < count; i++) {
    const bool isLog = options[i] == CU_JIT_INFO_LOG_BUFFER || options[i] == CU_JIT_ERROR_LOG_BUFFER;
    if (isLog && values[i] != nullptr) *static_cast<char *>(values[i]) = '\0';
  }
  return cudaSuccess;
}

// Finds the arguments of a launch that has packed them in one buffer.
cudaError_t unpack(const streamsimKernel &kernel, void *const *extra, void **arguments) {
  char *buffer = nullptr;
  size_t size = 0;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    REQUIRE(extra[1] && (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER || extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE), "extra has an unknown or null setting");
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<char *>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *static_cast<const size_t *>(extra[1]);
  }
  for (uint32_t i = 0; i < kernel.parameterCount; i++) {
    const streamsimParameter parameter = kernel.parameters[i];
    REQUIRE(buffer && parameter.offset + parameter.size <= size, "the buffer in extra is smaller than the kernel's arguments");
    arguments[i] = buffer + parameter.offset;
  }
  return cudaSuccess;
}

}  // namespace

cudaError_t streamsim::checkFunction(CUfunction function) {
  REQUIRE_HANDLE(function);
  return cudaSuccess;
}

CONTEXT_CALL(cuModuleLoadData, (CUmodule * module, const void *image), (module, image)) { return loadImage(module, image); }

CONTEXT_CALL(cuModuleLoadDataEx, (CUmodule * module, const void *image, unsigned count, CUjit_option *options, void **values),
             (module, image, count, options, values)) {
  CHECK(clearLogs(count, options, values));
  return loadImage(module, image);
}

CONTEXT_CALL(cuModuleLoad, (CUmodule * module, const char *path), (module, path)) {
  Text text;
  CHECK(readFile(path, text));
  return load(module, path, {text.value.data(), text.value.size()});
}

// CUDA does not say that this waits for the module's kernels, so it orders nothing.
CONTEXT_CALL(cuModuleUnload, (CUmodule module), (module)) {
  REQUIRE_HANDLE(module);
  Handles::remove(module);
  for (const CUfunc_st &function : module->functions) Handles::remove(&function);
  return cudaSuccess;
}

// That a module lacks a name is an answer to these two, and no misuse.
CONTEXT_CALL(cuModuleGetFunction, (CUfunction * function, CUmodule module, const char *name), (function, module, name)) {
  REQUIRE_OUTPUT(function);
  REQUIRE_POINTER(name);
  REQUIRE_HANDLE(module);
  for (CUfunc_st &known : module->functions) {
    if (strcmp(known.entry->name, name) != 0) continue;
    *function = &known;
    return cudaSuccess;
  }
  return kNotFound;
}

CONTEXT_CALL(cuModuleGetGlobal, (CUdeviceptr * address, size_t *size, CUmodule module, const char *name), (address, size, module, name)) {
  REQUIRE_POINTER(name);
  REQUIRE_HANDLE(module);
  for (const streamsimExport *entry = module->exports; entry->name != nullptr; entry++) {
    if (entry->variable == nullptr || strcmp(entry->name, name) != 0) continue;
    if (address != nullptr) CHECK(cudaGetSymbolAddress(pointerIn(address), entry->variable));
    return size != nullptr ? cudaGetSymbolSize(size, entry->variable) : cudaSuccess;
  }
  return kNotFound;
}

CONTEXT_CALL(cuLinkCreate, (unsigned count, CUjit_option *options, void **values, CUlinkState *link), (count, options, values, link)) {
  REQUIRE_OUTPUT(link);
  CHECK(clearLogs(count, options, values));
  const Unwatched unwatched;
  Handles::add(*link = new CUlinkState_st);
  return cudaSuccess;
}

CONTEXT_CALL(cuLinkAddData,
             (CUlinkState link, CUjitInputType type, void *data, size_t size, [[maybe_unused]] const char *name, unsigned count,
              CUjit_option *options, void **values),
             (link, type, data, size, name, count, options, values)) {
  CHECK(clearLogs(count, options, values));
  return addToLink(link, type, static_cast<const char *>(data), size);
}

CONTEXT_CALL(cuLinkAddFile, (CUlinkState link, CUjitInputType type, const char *path, unsigned count, CUjit_option *options, void **values),
             (link, type, path, count, options, values)) {
  CHECK(clearLogs(count, options, values));
  Text text;
  CHECK(readFile(path, text));
  return addToLink(link, type, text.value.data(), text.value.size());
}

CONTEXT_CALL(cuLinkComplete, (CUlinkState link, void **image, size_t *size), (link, image, size)) {
  REQUIRE_HANDLE(link);
  REQUIRE_OUTPUT(image);
  OUTPUT(size);
  *image = link->text.data();
  if (size != nullptr) *size = link->text.size() + 1;
  return cudaSuccess;
}

CONTEXT_CALL(cuLinkDestroy, (CUlinkState link), (link)) {
  REQUIRE_HANDLE(link);
  const Unwatched unwatched;
  Handles::remove(link);
  delete link;
  return cudaSuccess;
}

CONTEXT_CALL(cuFuncGetAttribute, (int *value, CUfunction_attribute attribute, CUfunction function), (value, attribute, function)) {
  REQUIRE_OUTPUT(value);
  REQUIRE_HANDLE(function);
  cudaFuncAttributes all = {};
  CHECK(cudaFuncGetAttributes(&all, function));
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *value = all.maxThreadsPerBlock; break;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: *value = int(function->entry->kernel->staticShared); break;
    case CU_FUNC_ATTRIBUTE_NUM_REGS: *value = all.numRegs; break;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION: *value = all.ptxVersion; break;
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: *value = all.binaryVersion; break;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: *value = all.maxDynamicSharedSizeBytes; break;
    default: return CALL(goReject, int(cudaErrorNotSupported), "only a GPU knows that attribute");
  }
  return cudaSuccess;
}

CONTEXT_CALL(cuFuncSetAttribute, (CUfunction function, CUfunction_attribute attribute, int value), (function, attribute, value)) {
  REQUIRE_HANDLE(function);
  return cudaFuncSetAttribute(function, cudaFuncAttribute(attribute), value);
}

CONTEXT_CALL(cuFuncSetCacheConfig, (CUfunction function, CUfunc_cache preference), (function, preference)) {
  REQUIRE_HANDLE(function);
  return cudaFuncSetCacheConfig(function, cudaFuncCache(preference));
}

CONTEXT_CALL(cuFuncSetSharedMemConfig, (CUfunction function, CUsharedconfig banks), (function, banks)) {
  REQUIRE_HANDLE(function);
  return cudaDeviceSetSharedMemConfig(cudaSharedMemConfig(banks));
}

CONTEXT_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, (int *blocks, CUfunction function, int threads, size_t shared),
             (blocks, function, threads, shared)) {
  REQUIRE_HANDLE(function);
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared);
}

CONTEXT_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, (int *blocks, CUfunction function, int threads, size_t shared, unsigned flags),
             (blocks, function, threads, shared, flags)) {
  REQUIRE_FLAGS(CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
  return cuOccupancyMaxActiveBlocksPerMultiprocessorBody(blocks, function, threads, shared);
}

CONTEXT_CALL(cuLaunchKernel,
             (CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX, unsigned blockY, unsigned blockZ,
              unsigned shared, CUstream stream, void **arguments, void **extra),
             (function, gridX, gridY, gridZ, blockX, blockY, blockZ, shared, stream, arguments, extra)) {
  REQUIRE_HANDLE(function);
  REQUIRE_OR(cudaErrorInvalidResourceHandle, function->context == enteredContext(), "the function's module was loaded in another context");
  const streamsimKernel &kernel = *function->entry->kernel;
  constexpr size_t kMostUnpacked = 1024;
  void *unpacked[kMostUnpacked];
  if (extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END) {
    REQUIRE(arguments == nullptr, "the arguments are given both in a list and in extra");
    REQUIRE_OR(cudaErrorNotSupported, kernel.parameterCount <= kMostUnpacked, "extra may have at most 1024 arguments");
    CHECK(unpack(kernel, extra, unpacked));
    arguments = unpacked;
  }
  self().behalf.name = nullptr;  // The work has its kernel's name, and not the call's.
  return cudaLaunchKernel(function, {gridX, gridY, gridZ}, {blockX, blockY, blockZ}, arguments, shared, stream);
}

SECOND_VERSION(cuModuleGetGlobal);
SECOND_VERSION(cuLinkCreate);
SECOND_VERSION(cuLinkAddData);
SECOND_VERSION(cuLinkAddFile);
