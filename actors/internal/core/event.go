package core

import (
	"github.com/asynkron/protoactor-go/actor"

	"github.com/streamsim/streamsim/actors/internal/agent"
	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/actors/internal/mailbox"
)

// An event owns its current record. The record owns its waiters, so the actor
// can be recycled as soon as its handle is destroyed.
type event struct {
	*services
	box     mailbox.Mailbox
	current *agent.Point
}

// start gives a new or recycled actor its first state. No message outlives the
// call that sent it here, so none that was for an earlier event can arrive.
func (e *event) start(id uint64, info *journal.Info) {
	e.box.Address, e.box.Info, e.current = id, info, nil
}

func (e *event) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *record:
		e.current = e.roster.NewPoint()
		m.done = e.current
		ctx.Send(m.member.entrance.PID(), (*enqueue)(m))
	case *wait:
		if e.current == nil { // never recorded, so there is nothing to wait for (A16)
			e.items.recycle((*item)(m))
			return
		}
		m.after = e.current
		ctx.Send(m.member.entrance.PID(), (*enqueue)(m))
	case bind:
		if e.current != nil {
			ctx.Send(e.caller, bound{e.current})
		}
	}
}
