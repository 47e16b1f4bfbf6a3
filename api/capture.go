package api

import (
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/scheduler/spans"
)

// A capture is a graph that is being made.
type capture struct {
	run      *run
	id       uint64
	mode     CaptureMode
	thread   *Host
	began    actors.Call
	branches []*branch // the origin is the first
	nodes    []node
	freed    map[*memory]bool // by its nodes
	spoiled  bool
	spoiler  *actors.Site // the first illegal call, if source lines are being kept
	ended    bool

	hasMemory bool // some node allocates or frees
	isDraft   bool // it is that of [Device.Work]
}

// captureCell places the captures that begin on s. To the search, all captures
// are one object, in which each has a cell.
func (s *Stream) captureCell() int64 { return int64(scheduler.Mix(uint64(s.queue.ID), 0) >> 2) }

// touch notes that the current step reads or changes the capture.
func (c *capture) touch(write bool) {
	cell := c.branches[0].stream.captureCell()
	c.run.w.Journal.TouchPart(capturesObject, cell, cell+1, write)
}

// readCaptures notes that the current step depends on which captures are in progress.
func (r *run) readCaptures() {
	r.w.Journal.TouchPart(capturesObject, 0, spans.End, false)
	if r.rare != nil && r.rare.everCaptured {
		r.w.Journal.Varies()
	}
}

// spoil invalidates the capture, if it is in progress (A49).
func (c *capture) spoil() {
	c.touch(true)
	c.spoiled = !c.ended
	if c.spoiler == nil && c.run.w.Detail {
		c.spoiler = c.run.w.Here()
	}
}

// rejectSpoiled rejects a use of a stream or an event whose capture is spoiled.
func (c *capture) rejectSpoiled(h *Host, call, what string) error {
	if at := c.spoiler.Position(); at.Line != 0 {
		return h.reject(call, "A49", ErrCaptureInvalidated, "the illegal call at %v spoiled the capture of %s", at, what)
	}
	return h.reject(call, "A49", ErrCaptureInvalidated, "an earlier illegal call spoiled the capture of %s", what)
}

// spoilCaptures spoils those that match, and reports whether there were any.
func (r *run) spoilCaptures(match func(*capture) bool) (found bool) {
	if r.rare == nil {
		return false
	}
	for _, c := range r.rare.captures {
		if match(c) {
			c.spoil()
			found = true
		}
	}
	return found
}

func (c *capture) includes(d *Device, blockingOnly bool) bool {
	return slices.ContainsFunc(c.branches, func(b *branch) bool {
		return b.stream.device == d && (!blockingOnly || b.stream.queue.Kind == actors.Blocking)
	})
}

// capturing returns the stream's branch of a capture in progress, or nil.
func (s *Stream) capturing() *branch {
	if s.branch == nil {
		return nil
	}
	s.branch.capture.touch(false)
	if s.branch.capture.ended {
		return nil
	}
	return s.branch
}

// waitInCapture is Wait for a stream that is capturing, or for a record that was
// captured (A44, A47). The stream's branch is b, or nil if it has none.
func (s *Stream) waitInCapture(h *Host, call string, b *branch, e *Event, external bool) error {
	record := e.captured
	if b != nil && b.capture.isDraft {
		record, external = nil, true
	}
	if record != nil {
		record.capture.touch(false)
	}
	illegal := func(code Code, format string, args ...any) error {
		if b != nil {
			b.capture.spoil()
		}
		if record != nil {
			record.capture.spoil()
		}
		return h.reject(call, "A47", code, format, args...)
	}
	switch {
	case record == nil && external:
		b.add(node{event: e})
	case record == nil && len(s.run.w.Machine.BindEvent(&e.actor)) == 0:
	case record == nil:
		return illegal(ErrCaptureIsolation, "%s is capturing, and %s was recorded outside the capture, so the wait needs the option External", s.title(), e.title())
	case record.capture.ended:
		return illegal(ErrCapturedEvent, "%s was last recorded in a capture that has ended", e.title())
	case b != nil && b.capture != record.capture:
		return illegal(ErrCaptureMerge, "%s and %s are in different captures", s.title(), e.title())
	case record.capture.spoiled:
		return record.capture.rejectSpoiled(h, call, e.title())
	case s.queue.Kind == actors.Legacy:
		return illegal(ErrCaptureImplicit, "the legacy stream cannot join a capture")
	case b == nil:
		record.capture.join(s).follow(record)
	default:
		b.follow(record)
	}
	return nil
}

// BeginCapture turns the stream's later work into the nodes of a graph, which
// do not run (A43). A stream that waits for a captured event joins the capture,
// and must lead back to this one before it ends (A44).
func (s *Stream) BeginCapture(mode CaptureMode) error {
	const call = "Stream.BeginCapture"
	h := s.owner().enter(call)
	defer h.leave()
	r := s.run
	h.begin(call, "", trace.OpBeginCapture)
	s.touch(true)
	r.w.Journal.Varies()
	if mode == CaptureGlobal {
		s.changeGlobalCaptures()
	}
	if err := h.admit(call); err != nil {
		return err
	}
	if s.queue.Kind == actors.Legacy {
		return h.reject(call, "A43", ErrCaptureUnsupported, "the legacy stream cannot capture")
	}
	switch b, err := s.admit(h, call); {
	case err != nil:
		return err
	case b != nil:
		b.capture.spoil()
		return h.reject(call, "A43", ErrIllegalState, "%s is already capturing", s.title())
	case mode > CaptureRelaxed:
		return h.reject(call, "A48", ErrInvalidValue, "%d is not a capture mode", mode)
	}
	c := &capture{run: r, id: r.w.NewID(), mode: mode, thread: h, freed: map[*memory]bool{}}
	c.join(s)
	if r.replaysVersion1() {
		r.acquire(c.id, "the capture on stream", s.queue.Info)
	} else if r.w.Detail {
		c.began = r.w.ThisCall("began", r.w.Here())
	}
	r.more().captures, r.rare.everCaptured = append(r.more().captures, c), true
	return nil
}

// EndCapture ends the capture that began on this stream, and returns its graph
// (A45). A capture that is spoiled or unjoined ends too, with no graph (A44, A49).
// EndCapture takes [Named].
func (s *Stream) EndCapture(opts ...Option) (*Graph, error) {
	const call = "Stream.EndCapture"
	h := s.owner().enter(call)
	defer h.leave()
	r, o := s.run, h.parse(opts)
	h.begin(call, o.name, trace.OpEndCapture)
	s.touch(true)
	if err := h.admit(call); err != nil {
		return nil, err
	}
	b := s.capturing()
	if err := h.checkLife(call, "stream", s.life, s.queue.Info); err != nil {
		return nil, err
	}
	if err := h.accept(call, o.given, optNamed); err != nil {
		return nil, err
	}
	if b == nil || b.capture.isDraft {
		return nil, h.reject(call, "A45", ErrIllegalState, "%s is not capturing", s.title())
	}
	c := b.capture
	if b.index != 0 {
		c.spoil()
		return nil, h.reject(call, "A45", ErrCaptureUnmatched, "the capture must end on %s, where it began, and not on %s", c.branches[0].stream.title(), s.title())
	}
	if c.thread != h && c.mode != CaptureRelaxed {
		c.spoil()
		return nil, h.reject(call, "A45", ErrCaptureWrongThread, "%s began the capture, and must end it unless it is relaxed", title("thread", c.thread.thread.Info))
	}
	c.touch(true)
	if c.mode == CaptureGlobal {
		s.changeGlobalCaptures()
	}
	c.ended = true
	r.release(c.id)
	r.rare.captures = slices.DeleteFunc(r.rare.captures, func(other *capture) bool { return other == c })
	if c.spoiled {
		return nil, c.rejectSpoiled(h, call, s.title())
	}
	for _, other := range c.branches {
		if !b.seen.Covers(other.lastWork) {
			return nil, h.reject(call, "A44", ErrCaptureUnjoined, "%s is in the capture, and %s has not waited for an event recorded at its end", other.stream.title(), s.title())
		}
	}
	return c.newGraph(o.name), nil
}

// reportOpenCaptures reports each capture that is still in progress at the end (A43).
func (r *run) reportOpenCaptures() {
	if r.replaysVersion1() {
		return
	}
	for _, c := range r.rare.captures {
		if c.spoiled {
			continue // the program has had an error for it
		}
		summary := "the capture on " + c.branches[0].stream.title() + " is never ended, so its work never runs"
		r.w.Journal.ReportCalls(trace.Misuse, summary, "A43", c.began)
	}
}
