// Package mailbox is where the actors' determinism comes from. A mailbox runs
// nothing of its own accord: the post office decides when each message arrives,
// and delivers it on the goroutine that asks.
package mailbox

import (
	"github.com/asynkron/protoactor-go/actor"

	"github.com/streamsim/streamsim/actors/internal/journal"
)

// A Mailbox is one actor's side of the post office.
type Mailbox struct {
	// Address and Info are the actor's present identity. A recycled actor gets a new one.
	Address uint64
	Info    *journal.Info

	pid       *actor.PID
	post      *Post
	invoker   actor.MessageInvoker
	suspended bool
	held      []envelope // while suspended

	takesBatch bool // see [Post.AllowBatch]
	batch      any
}

var _ actor.Mailbox = (*Mailbox)(nil)

// PID returns the actor's, for other actors to send to.
func (m *Mailbox) PID() *actor.PID { return m.pid }

// RegisterHandlers is part of [actor.Mailbox]. No dispatcher is used.
func (m *Mailbox) RegisterHandlers(invoker actor.MessageInvoker, _ actor.Dispatcher) {
	m.invoker = invoker
}

// Start is part of [actor.Mailbox].
func (m *Mailbox) Start() {}

// UserMessageCount is part of [actor.Mailbox].
func (m *Mailbox) UserMessageCount() int { return len(m.held) }

// PostSystemMessage is part of [actor.Mailbox].
func (m *Mailbox) PostSystemMessage(message any) {
	m.post.queue = append(m.post.queue, envelope{to: m, message: message, system: true})
}

// PostUserMessage is part of [actor.Mailbox].
func (m *Mailbox) PostUserMessage(message any) {
	post := m.post
	if post.messageGrain && !post.direct {
		post.hold(envelope{to: m, from: post.delivering, message: message})
		return
	}
	post.direct = false
	post.queue = append(post.queue, envelope{to: m, from: post.delivering, message: message})
}

// Escalate tells the actor's supervisor that the actor has failed on a message.
func (m *Mailbox) Escalate(reason, message any) { m.invoker.EscalateFailure(reason, message) }

func (m *Mailbox) deliver(message any) {
	if m.takesBatch {
		m.closeBatch()
	}
	m.invoker.InvokeUserMessage(message)
}

func (m *Mailbox) deliverSystem(message any) {
	switch message.(type) {
	case *actor.SuspendMailbox:
		m.suspended = true
	case *actor.ResumeMailbox:
		m.post.queue = append(m.post.queue, m.held...)
		m.suspended, m.held = false, nil
	default:
		m.invoker.InvokeSystemMessage(message)
	}
}
