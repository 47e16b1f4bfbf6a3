// CUDA graphs.
//
// Operators run during a capture too, since only that gives the shapes of their results. What they have written is put
// back when the capture ends, and each replay runs them again on the same bytes.
#pragma once

#include <functional>
#include <map>

#include "accesses.h"

namespace streamsim {

class Graph {
 public:
  // It computes a node's values again, and returns its accesses, which only a node that varies need do.
  using Replay = std::function<Accesses()>;

  Graph() = default;
  Graph(const Graph &) = delete;
  ~Graph() { reset(); }

  // Returns the graph that a stream is capturing, or null.
  static Graph *capturing(c10::Stream stream);

  // Captures the current stream. The graphs of one pool share their memory.
  void beginCapture(int mode, Word pool);
  bool endCapture();  // It reports whether any work was captured.
  void replay();
  void reset();

  // Saves an operand's bytes before a captured operator writes them.
  void saveForUndo(const Operand &operand);

  // Adds a node. It varies if what it touches depends on values, or includes pinned memory.
  void add(const char *name, c10::Stream stream, const Accesses &accesses, bool varies, Replay replay);

  Word capture() const { return capture_; }

 private:
  struct Node {
    Word number;  // or 0 if it does not vary
    Replay replay;
  };

  void stopCapturing();

  std::optional<c10::Stream> stream_;  // while it captures
  Word capture_ = 0;
  Word handle_ = 0;
  DeviceIndex device_ = 0;
  std::vector<Node> nodes_;
  std::vector<std::pair<char *, std::vector<char>>> undo_;
  std::map<char *, size_t> saved_;
};

}  // namespace streamsim
