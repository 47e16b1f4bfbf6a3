package core

import (
	"github.com/streamsim/streamsim/actors/internal/stack"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// KernelCaller names the function that calls every item's body.
func KernelCaller() stack.Function { return stack.NameOf((*StreamActor).step) }

// step runs the stream's first item. An item with a [Task.Begin] takes two steps.
func (s *StreamActor) step() {
	it := s.head
	skipped := s.fault != nil && !it.afterFault
	beginning := it.rare != nil && it.rare.begin != nil && !it.begun && !skipped
	phase := trace.Run
	if beginning {
		phase = trace.Begin
	}
	s.roster.Begin(&s.Agent, it.op, phase, it.origin)
	s.followDependencies(it)
	// A literal would be built on the stack and copied, which stalls the processor.
	accessor := &s.work.accessor
	accessor.Site, accessor.Issued, accessor.Origin, accessor.Captured = nil, &it.issue.Clock, it.origin, it.captured
	switch {
	case skipped:
		s.journal.Note(s.fault)
	case beginning:
		it.begun, it.after, it.rare.dependencies = true, nil, nil
		s.journal.Has(scheduler.Unfinished)
		it.rare.begin(&s.work)
		s.awaitHead()
		return
	default:
		s.spendTime(it)
		if it.body != nil {
			if !it.static {
				s.journal.Varies()
			}
			s.running = &s.work
			it.body.Run(&s.work)
			if s.givesWay {
				s.running, s.givesWay = nil, false
				s.journal.Has(scheduler.Unfinished)
				s.awaitHead()
				return
			}
		}
	}
	s.finish()
}

func (s *StreamActor) followDependencies(it *item) {
	if !it.begun {
		s.roster.Follow(&s.Agent, &it.issue, trace.EdgeIssue)
	}
	if it.after != nil {
		s.journal.Awaits(it.after.Item)
		s.roster.FollowPoint(&s.Agent, it.after, trace.EdgeWait)
	}
	if it.rare == nil {
		return
	}
	for _, d := range it.rare.dependencies {
		s.roster.FollowPoint(&s.Agent, d.Point, d.Kind)
		if d.Kind == trace.EdgeHeld && it.op == trace.OpCollective {
			// A rank that receives nothing still follows its own reads.
			own := d.Point.Mark()
			s.Now.Clock.Join(&own.Clock)
		}
	}
}

// finish takes the first item off the queue, and reaches its end.
func (s *StreamActor) finish() {
	it := s.head
	s.running, s.givesWay = nil, false
	s.roster.Enabled.Backlog--
	s.finished++
	if s.journal.Log != nil {
		s.journal.Log.TouchAll(s.endObject(s.finished), true)
	}
	if it.done != nil {
		s.roster.Reach(it.done, &s.Now)
	}
	next := it.next
	s.items.recycle(it)
	s.head = next
	if next == nil {
		s.last = nil
	} else if next.after == nil && next.rare == nil && len(s.BlockedOn) == 0 {
		return // the stream stays enabled
	}
	s.awaitHead()
	s.retireIfDrained()
}
