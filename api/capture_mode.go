package api

import "github.com/streamsim/streamsim/scheduler/spans"

// A CaptureMode says which threads may make unsafe calls, such as an
// allocation or a query, during a capture (A48).
type CaptureMode uint8

// The modes.
const (
	CaptureGlobal      CaptureMode = iota // none may
	CaptureThreadLocal                    // all but the capturing thread may
	CaptureRelaxed                        // all may
)

// forbiddenBy reports whether a capture forbids this thread's unsafe calls (A48).
func (h *Host) forbiddenBy(c *capture) bool {
	mode := h.more().captureMode
	if c.thread == h {
		return mode != CaptureRelaxed && c.mode != CaptureRelaxed
	}
	return mode == CaptureGlobal && c.mode == CaptureGlobal
}

// ExchangeCaptureMode sets how this thread's unsafe calls treat captures, and
// returns the previous mode. It is [CaptureGlobal] at first (A48).
func (h *Host) ExchangeCaptureMode(mode CaptureMode) CaptureMode {
	const call = "Host.ExchangeCaptureMode"
	h = h.owner().enter(call)
	defer h.leave()
	previous := h.more().captureMode
	if mode > CaptureRelaxed {
		_ = h.reject(call, "A48", ErrInvalidValue, "%d is not a capture mode", mode)
	} else {
		h.rare.captureMode = mode
	}
	return previous
}

// readGlobalCaptures notes that the current step depends on which captures are in
// progress in the global mode. No other capture can forbid another thread's call.
func (r *run) readGlobalCaptures() {
	if r.observed {
		r.touchGlobalCaptures()
	}
}

// touchGlobalCaptures is split from readGlobalCaptures so that the test is inlined.
func (r *run) touchGlobalCaptures() {
	r.w.Journal.TouchPart(globalCapturesObject, 0, spans.End, false)
	if r.rare != nil && r.rare.everCaptured {
		r.w.Journal.Varies()
	}
}

// changeGlobalCaptures notes that the current step may begin or end one on s.
func (s *Stream) changeGlobalCaptures() {
	cell := s.captureCell()
	s.run.w.Journal.TouchPart(globalCapturesObject, cell, cell+1, true)
}

// checkSafeInCapture rejects a query, a sync or a graph's destruction if a
// capture forbids it (A48). The step must have called readGlobalCaptures.
func checkSafeInCapture(h *Host, call string) error {
	if h.run.rare == nil || h.run.replaysVersion1() {
		return nil
	}
	return rejectUnsafe(h, call)
}

// rejectUnsafe spoils the captures that forbid this thread's unsafe calls, and
// rejects the call if there are any.
func rejectUnsafe(h *Host, call string) error {
	if h.run.spoilCaptures(h.forbiddenBy) {
		return h.reject(call, "A48", ErrCaptureUnsupported, "it is unsafe during a capture: make it before BeginCapture, or capture in another mode")
	}
	return nil
}
