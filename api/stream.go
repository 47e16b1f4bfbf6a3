package api

import (
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A Stream is a queue of work that runs in the order of its issue (A1).
type Stream struct {
	run      *run
	device   *Device
	queue    actors.Stream
	branch   *branch // its place in the latest capture that it was in
	priority int8
	life     life
	builtIn  bool
}

// life is the state of a handle.
type life uint8

const (
	alive life = iota
	destroyed
	neverMade // the call that was to make it failed
)

func (h *Host) checkLife(call, kind string, l life, info *actors.Info) error {
	switch l {
	case destroyed:
		return h.reject(call, "A10", ErrInvalidHandle, "%s has been destroyed", title(kind, info))
	case neverMade:
		return h.reject(call, "A10", ErrInvalidHandle, "the call that was to make the %s failed", kind)
	}
	return nil
}

func title(kind string, info *actors.Info) string {
	if info == nil {
		return "the " + kind
	}
	return kind + " " + info.Name
}

// foreign rejects an argument that is not a handle of this run.
func (h *Host) foreign(call, kind string, owner *run) error {
	if owner == nil {
		return h.reject(call, "", ErrInvalidHandle, "the %s is nil", kind)
	}
	return h.reject(call, "", ErrInvalidHandle, "the %s belongs to another run", kind)
}

func (s *Stream) owner() *run {
	if s == nil {
		return nil
	}
	return s.run
}

func (d *Device) neverMadeStream() *Stream { return &Stream{run: d.run, device: d, life: neverMade} }

// NewStream is [Device.CreateStream] for a program that does not handle failure.
// If it fails, every use of the handle is rejected.
func (d *Device) NewStream(opts ...Option) *Stream {
	s, err := d.CreateStream(opts...)
	if err != nil {
		return d.neverMadeStream()
	}
	return s
}

// CreateStream makes a stream, which is non-blocking unless it is told otherwise (A4).
// It takes [Named], [Blocking], [Priority] and [LayerOwned].
func (d *Device) CreateStream(opts ...Option) (*Stream, error) {
	const call = "Device.NewStream"
	h := d.owner().enter(call)
	defer h.leave()
	r, o := d.run, h.parse(opts)
	h.begin(call, o.name, trace.OpCreate)
	if err := d.admit(h, call); err != nil {
		return nil, err
	}
	if err := h.accept(call, o.given, optNamed|optBlocking|optPriority|optLayerOwned); err != nil {
		return nil, err
	}
	spec := actors.StreamSpec{Name: o.name, Priority: o.priority}
	if o.has(optBlocking) {
		spec.Kind = actors.Blocking
	}
	s := r.streams.take()
	s.run, s.device, s.priority = r, d, o.priority
	s.queue = r.w.Machine.NewStream(d.index, spec)
	r.w.Journal.About(s.queue.Info, nil, nil)
	if !o.has(optLayerOwned) {
		r.acquire(uint64(s.queue.ID), "stream", s.queue.Info)
	}
	return s, nil
}

// Device returns the stream's device.
func (s *Stream) Device() *Device {
	if s.owner() == nil {
		panic(misused("Stream.Device", ErrInvalidHandle, "the stream is nil"))
	}
	return s.device
}

// ID returns a number that no other stream of the run has, even once this one is destroyed.
// It is the same under every schedule.
func (s *Stream) ID() uint64 {
	if s == nil {
		panic(misused("Stream.ID", ErrInvalidHandle, "the stream is nil"))
	}
	return uint64(s.queue.ID)
}

// Priority returns the stream's priority, as clamped.
func (s *Stream) Priority() int {
	if s == nil {
		panic(misused("Stream.Priority", ErrInvalidHandle, "the stream is nil"))
	}
	return int(s.priority)
}

// touch notes that the current step reads or changes the stream's queue.
// It is split from noteTouch so that the test is inlined.
func (s *Stream) touch(write bool) {
	if s.run.observed {
		s.noteTouch(write)
	}
}

func (s *Stream) noteTouch(write bool) {
	w := s.run.w
	w.Machine.TouchQueue(&s.queue, write)
	w.Journal.About(s.queue.Info, nil, nil)
	if s.queue.Kind == actors.Legacy {
		s.run.readCaptures()
	} else if s.run.rare != nil && s.run.rare.everCaptured {
		w.Journal.Varies()
	}
}

// admit checks that the stream can be used, and returns its branch if it is capturing.
func (s *Stream) admit(h *Host, call string) (*branch, error) {
	if s.life == alive && s.run.rare == nil && !h.thread.InCallback() && s.run.w.Fault() == nil {
		return nil, nil
	}
	if err := h.admit(call); err != nil {
		return nil, err
	}
	if err := h.checkLife(call, "stream", s.life, s.queue.Info); err != nil {
		return nil, err
	}
	if s.queue.Kind == actors.Legacy && s.run.spoilCaptures(func(c *capture) bool { return c.includes(s.device, true) }) {
		return nil, h.reject(call, "A46", ErrCaptureImplicit, "the legacy stream would wait for a blocking stream that is capturing")
	}
	b := s.capturing()
	if b != nil && b.capture.spoiled {
		return nil, b.capture.rejectSpoiled(h, call, s.title())
	}
	return b, nil
}

// admitUncaptured is admit for a call that cannot be captured.
func (s *Stream) admitUncaptured(h *Host, call string) error {
	b, err := s.admit(h, call)
	if b != nil {
		b.capture.spoil()
		return h.reject(call, "A46", ErrCaptureUnsupported, "%s is capturing, and this call cannot be captured", s.title())
	}
	return err
}

func (s *Stream) title() string { return title("stream", s.queue.Info) }

// Check returns the error that any use of the stream would give for its handle.
// It is for layers that keep a stream without enqueueing on it.
func (s *Stream) Check() error {
	const call = "Stream.Check"
	h := s.owner().enter(call)
	defer h.leave()
	h.step(trace.OpInspect)
	s.run.w.Journal.Touch(uint64(s.queue.ID), false)
	s.run.w.Journal.About(s.queue.Info, nil, nil)
	if err := h.admit(call); err != nil {
		return err
	}
	return h.checkLife(call, "stream", s.life, s.queue.Info)
}

// bind starts a call that asks about the stream's work so far.
func (s *Stream) bind(h *Host, call string, op trace.Op) ([]*actors.Point, error) {
	h.begin(call, "", op)
	s.touch(false)
	s.run.readGlobalCaptures()
	if err := s.admitUncaptured(h, call); err != nil {
		return nil, err
	}
	if s.run.rare != nil && op != trace.OpCopy {
		if err := checkSafeInCapture(h, call); err != nil {
			return nil, err
		}
	}
	return s.run.w.Machine.BindStream(&s.queue), nil
}

// Synchronize blocks until all that new work on the stream would wait for has
// finished, and orders the calling thread, and no other, after it (A3, A7).
func (s *Stream) Synchronize() error {
	const call = "Stream.Synchronize"
	h := s.owner().enter(call)
	defer h.leave()
	if h.run.w.SkipsWait() {
		return nil
	}
	return s.synchronize(h, call, trace.OpSync)
}

func (s *Stream) synchronize(h *Host, call string, op trace.Op) error {
	points, err := s.bind(h, call, op)
	if err != nil {
		return err
	}
	s.run.w.SyncStream(op, points)
	s.run.current = h
	return h.lost(call)
}

// Drain blocks as [Stream.Synchronize] does, but orders nothing. It returns the
// mark that a sync would have been ordered after.
func (s *Stream) Drain() (Mark, error) {
	const call = "Stream.Drain"
	h := s.owner().enter(call)
	defer h.leave()
	if h.run.w.SkipsWait() {
		return Mark{}, nil
	}
	points, err := s.bind(h, call, trace.OpSync)
	if err != nil {
		return Mark{}, err
	}
	points = slices.Clone(points)
	h.await(trace.OpSync, trace.EdgeHeld, points...)
	var done actors.Mark
	for _, p := range points {
		done = done.Join(p.Mark())
	}
	return Mark{done}, h.lost(call)
}

// Poll returns [ErrNotReady] if [Stream.Synchronize] would block. Otherwise it
// orders as that would (A9).
func (s *Stream) Poll() error {
	const call = "Stream.Query"
	h := s.owner().enter(call)
	defer h.leave()
	return h.poll(call, uint64(s.queue.ID), s)
}

// Query is [Stream.Poll] for loops: it is false only while work is pending.
func (s *Stream) Query() bool {
	const call = "Stream.Query"
	h := s.owner().enter(call)
	defer h.leave()
	return h.pollInLoop(call, uint64(s.queue.ID), s)
}

// Destroy returns at once. The stream's work still runs, and nothing is ordered (A10).
func (s *Stream) Destroy() error {
	const call = "Stream.Destroy"
	h := s.owner().enter(call)
	defer h.leave()
	r := s.run
	h.begin(call, "", trace.OpDestroy)
	s.touch(true)
	r.w.Journal.Touch(uint64(s.queue.ID), true)
	if s.builtIn {
		return h.reject(call, "A10", ErrInvalidHandle, "a default stream cannot be destroyed")
	}
	b, err := s.admit(h, call)
	if b != nil && (b.index == 0 || r.replaysVersion1()) { // A stream that has only joined a capture may go (A46).
		err = s.admitUncaptured(h, call)
	}
	if err != nil {
		return err
	}
	s.life = destroyed
	r.w.Machine.DestroyStream(&s.queue)
	r.release(uint64(s.queue.ID))
	return nil
}

// betweenFences makes an item of one stream act as an item of others too: it
// follows what they hold, and precedes what they get next. Enqueue adds the
// item, with the given dependencies, and returns its end.
func (r *run) betweenFences(others []*Stream, kind trace.EdgeKind, enqueue func([]actors.Dependency) *actors.Point) *actors.Point {
	var ready []actors.Dependency
	for _, s := range others {
		ready = append(ready, actors.Dependency{Point: r.w.Machine.EnqueueAfter(&s.queue, fenceTask()), Kind: kind})
	}
	end := enqueue(ready)
	for _, s := range others {
		r.w.Machine.EnqueueAfter(&s.queue, fenceTask(), actors.Dependency{Point: end, Kind: kind})
	}
	return end
}
