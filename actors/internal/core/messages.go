package core

import (
	"github.com/asynkron/protoactor-go/actor"

	"github.com/streamsim/streamsim/actors/internal/agent"
	"github.com/streamsim/streamsim/scheduler"
)

// The host's requests. An item travels under one of three names, and belongs to whoever has it.
type (
	// enqueue goes to a stream, by way of its device if the legacy stream concerns it.
	enqueue item
	// enqueueMore is a batch of items that follow an enqueue, and that nobody awaits.
	enqueueMore struct {
		first, last *item
		count       uint64
	}
	// record goes to an event, which makes the item's end its record and enqueues it.
	record item
	// wait goes to an event, which binds the item to its current record and enqueues it.
	wait item
	// bind asks a stream, its device or an event for the points that a sync would wait for.
	bind struct{ member *member }
	// bindAll asks a device for the ends of the streams that have changed since a version of its table.
	bindAll struct{ since TableVersion }
	// openStream asks a device for a new stream.
	openStream struct {
		id   scheduler.ID
		spec StreamSpec
	}
	// reserve asks a device for bytes of its memory, or gives them back if negative.
	reserve int64
	// destroy tells a stream to retire once it has drained.
	destroy struct{}
)

func (m *enqueueMore) add(it *item) {
	if m.last == nil {
		m.first = it
	} else {
		m.last.next = it
	}
	m.last = it
	m.count++
}

// The messages from the step loop, and between actors.
type (
	// runNext tells a stream to take the steps of its turn.
	runNext struct{ turn *agent.Turn }
	// wake tells a stream that a point that it waits for has been reached.
	wake struct{}
	// abandon tells a stream, from its device, that the running kernel has failed.
	abandon struct{}
	// watch is a device's bind. The stream is also to say when it next gets work.
	watch struct{}
	// resumed tells a device that a stream that it watches has got work.
	resumed struct{ member *member }
	// occupied tells a device until when a stream has taken one of its engines.
	occupied struct {
		engine Engine
		until  agent.Mark
	}
	// retired tells a device that a destroyed stream has drained.
	retired struct {
		member *member
		end    *agent.Point // nil if it never had work
		now    *agent.Mark  // its last, which stays as it is until the device recycles it
	}
)

// The answers to the host.
type (
	bound    struct{ point *agent.Point }
	opened   struct{ member *member }
	reserved struct {
		inUse   int64
		granted bool
	}
)

// answers receives what the actors answer to the current host call. Like
// protoactor's own futures it is a process with no mailbox, so the arrival of an
// answer is never the strategy's choice.
type answers struct {
	points  []*agent.Point
	version TableVersion
	member  *member
	memory  reserved
}

func (a *answers) SendUserMessage(_ *actor.PID, message any) {
	switch m := message.(type) {
	case bound:
		a.points = append(a.points, m.point)
	case TableVersion:
		a.version = m
	case opened:
		a.member = m.member
	case reserved:
		a.memory = m
	}
}

func (a *answers) SendSystemMessage(*actor.PID, any) {}

func (a *answers) Stop(*actor.PID) {}
