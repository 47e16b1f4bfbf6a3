#include "code_kinds.h"

#include <link.h>
#include <string.h>

#include <algorithm>
#include <iterator>

#include "thread.h"

namespace streamsim {
namespace {

struct Text {
  Span span;
  Code kind;
};

// The table only grows, and only while a module is loaded, so a signal handler may read it.
constexpr size_t kMaxTexts = 1024;
Text texts[kMaxTexts];
std::atomic<size_t> textCount;
Span executable;

// Code that finds no room counts as foreign, which is slower and sees no less.
void addText(Span span, Code kind) {
  if (textCount == kMaxTexts) return;
  texts[textCount] = {span, kind};
  textCount++;
}

bool isSystemLibrary(const char *path) {
  static const char *const kNames[] = {"/libc.so",    "/libm.so",     "/libpthread.so", "/libdl.so",  "/librt.so",   "/ld-linux",
                                       "/libstdc++.", "/libgcc_s.so", "/libc++",        "/libomp.so", "/libgomp.so", "linux-vdso"};
  return std::any_of(std::begin(kNames), std::end(kNames), [=](const char *name) { return strstr(path, name) != nullptr; });
}

int addLibrary(dl_phdr_info *module, size_t /*size*/, void * /*unused*/) {
  const auto ours = reinterpret_cast<uintptr_t>(&addLibrary);
  for (int i = 0; i < module->dlpi_phnum; i++) {
    const auto &segment = module->dlpi_phdr[i];
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    const Span span = {module->dlpi_addr + segment.p_vaddr, module->dlpi_addr + segment.p_vaddr + segment.p_memsz};
    if (span.begin <= ours && ours < span.end) addText(span, Code::kRuntime);
    if (executable.end == 0) executable = span;  // It comes first.
    if (isSystemLibrary(module->dlpi_name)) addText(span, Code::kSystem);
  }
  return 0;
}

__attribute__((constructor)) void findLibraries() { dl_iterate_phdr(addLibrary, nullptr); }

}  // namespace

Code codeAt(uintptr_t pc) {
  for (size_t i = textCount; i > 0; i--) {
    const Text &text = texts[i - 1];
    if (text.span.begin <= pc && pc < text.span.end) return text.kind;
  }
  return Code::kForeign;
}

bool isInExecutable(uintptr_t pc) { return executable.begin <= pc && pc < executable.end; }

// The access hooks of each module call this when it is loaded.
STREAMSIM_EXPORT void streamsimCheckedCode(const char *begin, const char *end) {
  addText({uintptr_t(begin), uintptr_t(end)}, Code::kChecked);
}

}  // namespace streamsim
