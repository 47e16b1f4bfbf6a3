package mailbox

import (
	"reflect"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/streamsim/streamsim/actors/internal/agent"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// A Post is the post office. It delivers messages one at a time, and never one inside another.
type Post struct {
	root   *actor.RootContext
	roster *agent.Roster
	choose func(n int) int

	// props spawns every actor. Its producers return whatever is in pending.
	props   *actor.Props
	pending struct {
		actor actor.Actor
		box   *Mailbox
	}
	spawned int

	queue      []envelope // to be delivered, in order, before the next choice
	head       int
	delivering *Mailbox
	plain      bool // nothing chooses or traces deliveries
	direct     bool // the next message goes to the queue even at message grain

	// At message grain, other messages wait in channels until they are chosen.
	messageGrain bool
	channels     []*Channel
	inCall       bool
	calling      int // messages of the current host call that have yet to arrive
}

type envelope struct {
	to, from *Mailbox
	message  any
	system   bool
	inCall   bool // it is part of a host call, which does not return before it arrives
}

// Open sets up the post office. At message grain it asks choose which message of a call arrives next.
func (p *Post) Open(root *actor.RootContext, roster *agent.Roster, choose func(n int) int) {
	p.root, p.roster, p.choose = root, roster, choose
	p.props = actor.PropsFromProducer(
		func() actor.Actor { return p.pending.actor },
		actor.WithMailbox(func() actor.Mailbox { return p.pending.box }),
	)
}

// Reset drops all messages, for another execution.
func (p *Post) Reset(messageGrain bool) {
	p.queue, p.head, p.delivering = p.queue[:0], 0, nil
	p.plain = !messageGrain && p.roster.Journal.Sink == nil
	p.direct = false
	p.messageGrain, p.channels, p.inCall, p.calling = messageGrain, nil, false, 0
}

// Spawn makes an actor with one of our mailboxes. Nothing is ever restarted, so
// protoactor asks for each just once, before it returns.
func (p *Post) Spawn(parent actor.SpawnerContext, a actor.Actor, box *Mailbox) {
	p.spawned++
	box.post = p
	p.pending.actor, p.pending.box = a, box
	box.pid = parent.Spawn(p.props)
}

// Spawned returns how many actors there are.
func (p *Post) Spawned() int { return p.spawned }

// Delivering reports whether the caller is inside an actor's Receive.
func (p *Post) Delivering() bool { return p.delivering != nil }

// Quiet reports whether no message is waiting, and nothing chooses or traces deliveries.
func (p *Post) Quiet() bool { return p.plain && len(p.queue) == 0 }

// Send posts a message, which arrives at the next [Post.Flush] or, at message grain, when it is chosen.
func (p *Post) Send(to *actor.PID, message any) { p.root.Send(to, message) }

// SendDirect is Send for a message whose arrival is never a choice.
func (p *Post) SendDirect(to *actor.PID, message any) {
	p.direct = true
	p.root.Send(to, message)
}

// idle reports whether a new message would be the only one, so that it need not be queued.
func (p *Post) idle() bool { return p.Quiet() && p.delivering == nil }

func (p *Post) deliverNow(to *Mailbox, message any) {
	p.delivering = to
	to.deliver(message)
	p.delivering = nil
	p.Flush()
}

// Prompt delivers a message of the step loop, and all that follows from it without a choice.
func (p *Post) Prompt(to *Mailbox, message any) {
	if p.idle() {
		p.deliverNow(to, message)
		return
	}
	p.SendDirect(to.pid, message)
	p.Flush()
}

// Call sends a host's request, and returns when all that it leads to has arrived.
func (p *Post) Call(to *Mailbox, message any) {
	if p.idle() {
		p.deliverNow(to, message)
		return
	}
	p.inCall = true
	p.Send(to.pid, message)
	p.Flush()
	for p.calling > 0 {
		p.Deliver(p.chooseChannel())
	}
	p.inCall = false
}

// Flush delivers queued messages until there are none.
func (p *Post) Flush() {
	if len(p.queue) > 0 && p.delivering == nil {
		p.deliverQueued()
	}
}

// Abandon ends a delivery that a panic has cut short, and returns the mailbox that it was to.
func (p *Post) Abandon() *Mailbox {
	failed := p.delivering
	p.delivering = nil
	return failed
}

func (p *Post) deliverQueued() {
	for p.head < len(p.queue) {
		e := &p.queue[p.head]
		p.head++
		p.delivering = e.to
		switch {
		case e.system:
			e.to.deliverSystem(e.message)
		case e.to.suspended:
			e.to.held = append(e.to.held, *e)
		case !p.plain && p.roster.Journal.Sink != nil:
			p.deliverTraced(*e)
		default:
			e.to.deliver(e.message)
		}
	}
	p.queue, p.head, p.delivering = p.queue[:0], 0, nil
}

func (p *Post) deliverTraced(e envelope) {
	kind := reflect.TypeOf(e.message)
	if kind.Kind() == reflect.Pointer {
		kind = kind.Elem()
	}
	// This is deferred because the message that runs an item is what begins its step.
	defer func() {
		m := trace.Message{To: e.to.Info.TraceID(), Type: kind.Name()}
		if e.from != nil {
			m.From = e.from.Info.TraceID()
		} else if p.roster.Mover.Kind == scheduler.Host {
			m.From = p.roster.Mover.Info.TraceID()
		}
		step := p.roster.Journal.Step()
		step.Messages = append(step.Messages, m)
	}()
	e.to.deliver(e.message)
}
