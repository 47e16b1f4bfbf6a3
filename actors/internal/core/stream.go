package core

import (
	"math"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/streamsim/streamsim/actors/internal/agent"
	"github.com/streamsim/streamsim/actors/internal/check"
	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/actors/internal/mailbox"
	"github.com/streamsim/streamsim/scheduler"
)

// A StreamActor owns its queue. It is enabled when all that its first item waits for has come.
type StreamActor struct {
	agent.Agent
	*services
	box   mailbox.Mailbox
	batch enqueueMore // the host fills it while it waits in box

	// These are fixed when the actor is spawned.
	device      *actor.PID
	deviceIndex int
	engines     engineReader
	member      *member // its name in messages to the device

	head, last *item
	enqueued   uint64
	finished   uint64
	tail       *agent.Point // the end of the latest item, once someone has asked for it
	spareTail  *agent.Point // an earlier tail that nothing holds
	lastItem   int32        // the latest item's number in the trace
	enabled    bool
	watched    bool // the device is to be told of the next item
	destroyed  bool
	givesWay   bool // the running item is to go on in a later step
	work       Running
	farewell   retired
}

func newStream(d *device, m *member) *StreamActor {
	s := &StreamActor{services: d.services, device: d.box.PID(), deviceIndex: d.index, engines: &d.engines, member: m}
	s.work.stream = s
	s.work.accessor.Scope.Device = int32(d.index) + 1
	s.work.accessor.Checker, s.work.accessor.Now = s.checker, &s.Now
	return s
}

// start gives a new or recycled actor its first state.
func (s *StreamActor) start(id scheduler.ID, priority int, info *journal.Info) {
	s.Recycle()
	s.Actor, s.Info = s, info
	s.roster.Add(&s.Agent, s, id, scheduler.Device)
	s.Priority = priority
	s.box.Address, s.box.Info = uint64(id), info
	s.head, s.last, s.enqueued, s.finished = nil, nil, 0, 0
	s.tail, s.spareTail, s.batch = nil, nil, enqueueMore{}
	s.box.DropBatch()
	s.enabled, s.watched, s.destroyed = false, false, false
}

// Receive is part of [actor.Actor].
func (s *StreamActor) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *enqueue:
		s.push((*item)(m))
	case *enqueueMore: // No message has come since an enqueue, so there is a last item, and nobody has asked for its end.
		s.last.next, s.last, s.enqueued = m.first, m.last, s.enqueued+m.count
		*m = enqueueMore{}
	case runNext:
		s.step()
		for s.enabled && m.turn.Next() && s.post.Quiet() {
			s.step()
		}
	case wake:
		if s.Hear() {
			s.setEnabled(true)
		}
	case bind:
		s.answerWithEnd(ctx)
	case watch:
		s.watched = true
		s.answerWithEnd(ctx)
	case destroy:
		s.destroyed = true
		s.retireIfDrained()
	case abandon:
		s.finish()
	}
}

// Wake is part of [agent.Actor].
func (s *StreamActor) Wake() { s.post.Send(s.box.PID(), wake{}) }

// Origin returns the call behind the stream's first item.
func (s *StreamActor) Origin() *journal.Origin { return s.head.origin }

// Accessor returns the stream's latest item as it touches memory.
func (s *StreamActor) Accessor() *check.Accessor { return &s.work.accessor }

func (s *StreamActor) push(it *item) {
	s.roster.Enabled.Backlog++
	s.enqueued++
	if it.origin != nil {
		s.traceEnqueued(it)
	}
	if s.watched {
		s.watched = false
		s.post.SendDirect(s.device, resumed{s.member})
	}
	if s.tail != nil && s.tail.Holders == 1 && s.tail.Reached() {
		s.spareTail = s.tail
	}
	s.tail = it.done
	if s.tail != nil {
		s.claim(s.tail)
	}
	if s.last != nil {
		s.last.next, s.last = it, it
		return
	}
	s.head, s.last = it, it
	s.awaitHead()
}

func (s *StreamActor) traceEnqueued(it *item) {
	s.lastItem = s.journal.Enqueued(it.origin)
	if it.after != nil {
		s.journal.Awaits(it.after.Item)
	}
}

// claim makes p the end of the latest item.
func (s *StreamActor) claim(p *agent.Point) {
	p.Owner, p.Item, p.Object = &s.Agent, s.lastItem, s.endObject(s.enqueued)
}

// endObject stands for the end of the n-th item in footprints.
func (s *StreamActor) endObject(n uint64) uint64 {
	return ^uint64(s.ID)*0x9e3779b97f4a7c15 + n*0xd6e8feb86659fd93
}

func (s *StreamActor) answerWithEnd(ctx actor.Context) {
	end := s.end()
	if end == nil {
		return
	}
	if end.Holders != 0 && end.Holders != math.MaxUint16 {
		end.Holders++
	}
	ctx.Send(s.caller, bound{end})
}

// LetGo says that a sync no longer holds a point that a stream answered with.
// A count that has reached its maximum stays there.
func LetGo(end *agent.Point) {
	if end.Holders != 0 && end.Holders != math.MaxUint16 {
		end.Holders--
	}
}

// end returns the point at which all work so far is done, or nil if there has been none.
func (s *StreamActor) end() *agent.Point {
	if s.tail != nil || s.enqueued == 0 {
		return s.tail
	}
	s.tail, s.spareTail = s.spareTail, nil
	if s.tail == nil {
		s.tail = s.roster.NewPoint()
	}
	*s.tail = agent.Point{}
	s.tail.Holders = 1
	s.claim(s.tail)
	if s.last != nil {
		s.last.done = s.tail
	} else {
		s.roster.Reach(s.tail, &s.Now)
	}
	return s.tail
}

// awaitHead makes the stream wait for what its first item needs.
func (s *StreamActor) awaitHead() {
	s.BlockedOn = s.BlockedOn[:0]
	if it := s.head; it != nil {
		if it.after != nil {
			s.WaitFor(it.after)
		}
		if it.rare != nil {
			for _, d := range it.rare.dependencies {
				s.WaitFor(d.Point)
			}
		}
	}
	s.setEnabled(s.head != nil && !s.Waiting())
}

func (s *StreamActor) setEnabled(enabled bool) {
	if enabled == s.enabled {
		return
	}
	s.enabled = enabled
	if enabled {
		s.roster.Enable(&s.Agent)
	} else {
		s.roster.Disable(&s.Agent)
	}
}

func (s *StreamActor) retireIfDrained() {
	if s.destroyed && s.head == nil {
		s.farewell = retired{member: s.member, end: s.end(), now: &s.Now}
		s.post.Send(s.device, &s.farewell)
	}
}
