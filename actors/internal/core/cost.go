package core

import (
	"time"

	"github.com/streamsim/streamsim/actors/internal/agent"
	"github.com/streamsim/streamsim/actors/trace"
)

// A CostModel gives work its virtual duration. It does not predict hardware.
type CostModel struct {
	KernelTime        time.Duration // of a kernel that states none
	CopyLatency       time.Duration // of every copy, fill and collective
	LinkBandwidth     int64         // bytes a second, between a device and the host or a peer
	DeviceBandwidth   int64         // bytes a second, within a device
	CopyEngines       int           // uploads, downloads and peer copies take them in that order, wrapping round
	ConcurrentKernels int
}

// An Engine is the part of a device that an item occupies for its duration.
type Engine uint8

// The engines.
const (
	NoEngine Engine = iota
	Compute
	Upload
	Download
	PeerLink
)

// engines hold, for each engine of a device, the end of the latest work on it.
type engines struct{ compute, copies []agent.Mark }

// An engineReader is what a stream may know of its device's engines.
type engineReader interface {
	// freeAt returns the end of the latest work on the engine that work of the given kind would get.
	freeAt(kind Engine) agent.Mark
}

func (e *engines) freeAt(kind Engine) agent.Mark {
	if e.compute == nil {
		return agent.Mark{}
	}
	return *e.next(kind)
}

func (e *engines) occupy(kind Engine, until agent.Mark, costs *CostModel) {
	if e.compute == nil {
		e.compute = make([]agent.Mark, costs.ConcurrentKernels)
		e.copies = make([]agent.Mark, costs.CopyEngines)
	}
	*e.next(kind) = until
}

func (e *engines) next(kind Engine) *agent.Mark {
	if kind != Compute {
		return &e.copies[int(kind-Upload)%len(e.copies)]
	}
	soonest := &e.compute[0]
	for i := range e.compute {
		if e.compute[i].Time < soonest.Time {
			soonest = &e.compute[i]
		}
	}
	return soonest
}

// EarliestStart is part of [agent.Actor].
func (s *StreamActor) EarliestStart(ready time.Duration) time.Duration {
	it := s.head
	ready = max(ready, it.issue.Time)
	if s.Contention && it.engine != NoEngine {
		ready = max(ready, s.engines.freeAt(it.engine).Time)
	}
	return ready
}

// spendTime advances the stream's virtual time over an item. Without
// contention that depends on the order alone, and so not on the schedule.
func (s *StreamActor) spendTime(it *item) {
	if s.Contention && it.engine != NoEngine {
		s.spendTimeOnEngine(it)
		return
	}
	s.roster.Spend(&s.Agent, it.cost)
}

func (s *StreamActor) spendTimeOnEngine(it *item) {
	free := s.engines.freeAt(it.engine)
	if free.Time > s.Now.Time {
		s.roster.Learn(&s.Agent, &free, trace.EdgeHeld)
	}
	s.roster.Spend(&s.Agent, it.cost)
	s.post.SendDirect(s.device, occupied{it.engine, s.Now})
}
