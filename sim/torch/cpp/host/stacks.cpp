#include "stacks.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "../versions.h"
#include "interpreter.h"

namespace streamsim {
namespace {

struct FrameKey {
  Word caller;
  PyCodeObject *code;
  int position;

  bool operator==(const FrameKey &other) const {
    return caller == other.caller && code == other.code && position == other.position;
  }
};

struct HashFrameKey {
  size_t operator()(const FrameKey &key) const {
    constexpr size_t kOdd = 0x9e3779b97f4a7c15;
    return (key.caller * kOdd + reinterpret_cast<size_t>(key.code)) * kOdd + key.position;
  }
};

struct NewFrame {
  Word site, caller, line;
  bool library;
  std::string text;
};

// It is never destroyed, since tensors are still freed while the process exits.
struct Stacks {
  // Python's lock guards these.
  std::unordered_map<FrameKey, Word, HashFrameKey> known;
  std::unordered_map<std::string, Word> byText;
  std::vector<std::string> libraries;
  std::string hidden;
  Word made = 0;

  std::mutex mutex;
  std::vector<NewFrame> undefined;
  std::atomic<bool> hasUndefined{false};
} &stacks = *new Stacks;

constexpr Word kNoFrames = STREAMSIM_SITE_BIT;

bool startsWith(const std::string &text, const std::string &prefix) { return text.compare(0, prefix.size(), prefix) == 0; }

// A file's name need not be valid Unicode, so it is encoded as the file system has it.
std::string textOf(PyCodeObject *code, const char *attribute) {
  PyObject *value = PyObject_GetAttrString(reinterpret_cast<PyObject *>(code), attribute);
  PyObject *bytes = value ? PyUnicode_EncodeFSDefault(value) : nullptr;
  std::string text = bytes ? PyBytes_AsString(bytes) : "?";
  Py_XDECREF(bytes);
  Py_XDECREF(value);
  return text;
}

Word siteOfPythonFrame(Word caller, PyFrameObject *frame) {
  PyCodeObject *code = PyFrame_GetCode(frame);
  const auto [entry, isNew] = stacks.known.try_emplace({caller, code, positionIn(frame)});
  if (isNew) {  // The reference is kept, so that no other code gets the address.
    entry->second = siteOfFrame(caller, textOf(code, "co_name"), textOf(code, "co_filename"), PyFrame_GetLineNumber(frame));
  } else {
    Py_DECREF(code);
  }
  return entry->second;
}

// The walk makes objects. A collection could then free a tensor and come back here, and an exception may be on its way.
class QuietInterpreter {
 public:
  QuietInterpreter() : collected_(PyGC_Disable()) { PyErr_Fetch(&type_, &value_, &traceback_); }
  ~QuietInterpreter() {
    PyErr_Restore(type_, value_, traceback_);
    if (collected_) PyGC_Enable();
  }
  QuietInterpreter(const QuietInterpreter &) = delete;

 private:
  WithInterpreter lock_;
  bool collected_;
  PyObject *type_ = nullptr, *value_ = nullptr, *traceback_ = nullptr;
};

}  // namespace

Word siteOfFrame(Word caller, const std::string &function, const std::string &file, int line) {
  if (startsWith(file, stacks.hidden)) return caller;
  const std::string text = function + '\n' + file;
  Word &site = stacks.byText[std::to_string(caller) + ' ' + std::to_string(line) + ' ' + text];
  if (site != 0) return site;

  stacks.made++;
  site = STREAMSIM_SITE_BIT | stacks.made;
  const bool library = std::any_of(stacks.libraries.begin(), stacks.libraries.end(),
                                   [&](const std::string &prefix) { return startsWith(file, prefix); });
  const std::lock_guard lock(stacks.mutex);
  stacks.undefined.push_back({site, caller, Word(std::max(line, 0)), library, text});
  stacks.hasUndefined = true;
  return site;
}

Word currentSite() {
  if (!isPythonThread()) return kNoFrames;
  const QuietInterpreter quiet;
  static auto &frames = *new std::vector<PyFrameObject *>;
  frames.clear();
  for (PyFrameObject *frame = PyThreadState_GetFrame(PyThreadState_Get()); frame; frame = PyFrame_GetBack(frame)) {
    frames.push_back(frame);
  }
  Word site = 0;
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    site = siteOfPythonFrame(site, *frame);
    Py_DECREF(*frame);
  }
  return site != 0 ? site : kNoFrames;
}

void defineNewFrames() {
  if (!stacks.hasUndefined) return;
  const std::lock_guard lock(stacks.mutex);
  Results none;
  for (const NewFrame &frame : stacks.undefined) {
    send(STREAMSIM_DEFINE_FRAME, frame.text.c_str(), kNoFrames, {frame.site, frame.caller, frame.line, Word(frame.library)}, none);
  }
  stacks.undefined.clear();
  stacks.hasUndefined = false;
}

void classifyFiles(std::vector<std::string> libraries, std::string hidden) {
  stacks.libraries = std::move(libraries);
  stacks.hidden = std::move(hidden);
}

}  // namespace streamsim
