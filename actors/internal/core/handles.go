package core

import (
	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/scheduler/spans"
)

// A StreamKind is a stream's relation to the rest of its device.
type StreamKind uint8

// The kinds of stream.
const (
	NonBlocking StreamKind = iota
	Blocking               // synchronises with the legacy stream (A3)
	Legacy
	Internal // the simulator's own, such as a branch of a graph; no sync waits for it
)

// A StreamSpec describes a stream to be made. Like a [Stream], it is small enough to stay in registers.
type StreamSpec struct {
	Name     string
	Kind     StreamKind
	Priority int8
	Parent   *journal.Info
}

// A Stream is the handle of a stream actor.
type Stream struct {
	ID     scheduler.ID
	Info   *journal.Info
	member *member
	placement
}

type placement struct {
	device int32
	Kind   StreamKind
}

// Device returns the index of the stream's device.
func (s *Stream) Device() int { return int(s.device) }

// An Event is the handle of an event actor.
type Event struct {
	ID    uint64
	Info  *journal.Info
	actor *event
}

// system is the parent of the agents that no thread creates. It counts as the main thread's first child.
var system = scheduler.Main.Child(1)

// NewStream makes a stream in the current step. A device has one legacy
// stream, which any thread may be the one to make.
func (m *Machine) NewStream(device int, spec StreamSpec) Stream {
	id := system.Child(uint64(device) + 1)
	if spec.Kind != Legacy {
		id = m.roster.Host.NewChild()
	}
	d := m.device(device)
	m.request.id, m.request.spec = id, spec
	m.post.Call(&d.box, &m.request)
	member := m.answers.member
	place := placement{int32(device), spec.Kind}
	if m.journal.Log != nil && spec.Kind != Internal {
		m.journal.Log.Queue(id, place.scope(id))
	}
	return Stream{id, member.info, member, place}
}

// DraftStream returns a handle with no actor, for work that is only captured.
func (m *Machine) DraftStream(device int) Stream {
	return Stream{ID: scheduler.ID(m.roster.NewID()), placement: placement{int32(device), Internal}}
}

// DestroyStream lets a stream's actor be recycled once it has drained (A10).
func (m *Machine) DestroyStream(s *Stream) {
	m.post.Call(s.member.box, destroy{})
	s.member = nil
}

// NewEvent makes an event in the current step.
func (m *Machine) NewEvent(name string, device int) Event {
	handle := Event{ID: m.roster.NewID(), actor: m.idleEvent()}
	if m.journal.Detail {
		handle.Info = m.journal.Describe(trace.Object{Kind: trace.Event, Name: name, Device: device})
	}
	handle.actor.start(handle.ID, handle.Info)
	return handle
}

func (m *Machine) idleEvent() *event {
	if n := len(m.idleEvents); n > 0 {
		e := m.idleEvents[n-1]
		m.idleEvents = m.idleEvents[:n-1]
		return e
	}
	e := &event{services: &m.services}
	m.post.Spawn(m.root, e, &e.box)
	m.events = append(m.events, e)
	m.post.Flush()
	return e
}

// DestroyEvent recycles an event's actor.
func (m *Machine) DestroyEvent(e *Event) {
	m.idleEvents = append(m.idleEvents, e.actor)
	e.actor = nil
}

// To the search, a device's queues are one object, in which each stream has a
// cell. Blocking streams have theirs in the lower half, which is the legacy
// stream's, so that it conflicts with them and a device sync with all.
const blockingCells = 1 << 61

func queuesOf(device int) uint64 { return 0x51ed270b7f4a7c15 + uint64(device) }

// Scope returns the stream's cells among its device's queues.
func (s *Stream) Scope() scheduler.Scope { return s.scope(s.ID) }

func (p placement) scope(id scheduler.ID) scheduler.Scope {
	queues, cell := queuesOf(int(p.device)), int64(scheduler.Mix(uint64(id), 0)%blockingCells)
	switch p.Kind {
	case Legacy:
		return scheduler.Scope{Object: queues, Hi: blockingCells}
	case Blocking:
		return scheduler.Scope{Object: queues, Lo: cell, Hi: cell + 1}
	}
	return scheduler.Scope{Object: queues, Lo: blockingCells + cell, Hi: blockingCells + cell + 1}
}

// DeviceScope returns the cells of all of a device's queues.
func (m *Machine) DeviceScope(device int) scheduler.Scope {
	return scheduler.Scope{Object: queuesOf(device), Hi: spans.End}
}

// TouchQueue tells the search that the current step reads or changes s's queue.
func (m *Machine) TouchQueue(s *Stream, write bool) {
	if m.journal.Log != nil {
		cells := s.Scope()
		m.journal.Log.Touch(cells.Object, cells.Lo, cells.Hi, write)
	}
}

// TouchQueues tells the search that the current step reads all of a device's queues.
func (m *Machine) TouchQueues(device int) { m.journal.TouchPart(queuesOf(device), 0, spans.End, false) }
