package lang

import (
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/gotest/internal/running"
)

// A rewritten select statement is still a select statement. Select decides first, and on
// a simulated thread each case then gets a nil channel, but for the one that it chose.

// A Case is a case of any type. Its value is set only where a simulation may need it.
type Case struct {
	Channel any
	Sends   bool
	Value   any
	// Guards means that the case only keeps a test from hanging. A simulation reports a deadlock instead, so its timer never expires.
	Guards bool
}

// Taken tells any live run that a real select has taken the case.
func (c Case) Taken() {
	if c.Sends {
		acquire(c.Channel, received)
	} else {
		acquire(c.Channel, sent)
	}
}

// A Decision is what [Select] chose.
type Decision struct {
	Simulated bool // or else the real statement is to choose
	Index     int  // -1 for the default
	Value     any
	OK        bool // false if the channel was closed
}

// Select decides a select statement, and on a simulated thread also does the case.
func Select(blocks bool, cases ...Case) Decision {
	r, h := running.Thread()
	if h != nil {
		return simulateSelect(r, blocks, cases)
	}
	for _, c := range cases {
		if c.Sends {
			release(c.Channel, sent)
		} else {
			release(c.Channel, received)
		}
		refuseTwin(r, c)
	}
	running.BeforeWaiting()
	return Decision{}
}

// refuseTwin ends a kernel that selects on a simulated channel, as any host call does.
func refuseTwin(kernel *running.Run, c Case) {
	if kernel != nil {
		Len(c.Channel)
	}
}

func simulateSelect(r *running.Run, blocks bool, cases []Case) Decision {
	d, h := &Decision{Simulated: true}, r.Host()
	simulated := make([]api.Case, len(cases))
	for i, c := range cases {
		_, twin := twinOf(c.Channel)
		switch {
		case twin.Timer != nil && c.Guards:
		case twin.Timer != nil:
			simulated[i] = twin.Timer.Case()
		case c.Sends:
			simulated[i] = twin.SendCase(c.Value)
		default:
			simulated[i] = twin.ReceiveCase(&d.Value, &d.OK)
		}
	}
	choose := api.TrySelect
	if blocks {
		choose = api.Select
	}
	succeeded := try(r, func() (err error) {
		d.Index, err = choose(h, simulated...)
		return err
	})
	if d.Index < 0 {
		return *d
	}
	_, twin := twinOf(cases[d.Index].Channel)
	if twin.Timer != nil {
		d.Value, d.OK = r.Time(), true
	} else if cases[d.Index].Sends {
		d.OK = succeeded
	}
	return *d
}

// A ReceiveCase is a case that receives.
type ReceiveCase[T any] struct{ channel <-chan T }

// Receiving returns the case of receiving from a channel.
func Receiving[T any](channel <-chan T) ReceiveCase[T] { return ReceiveCase[T]{channel} }

// Case returns c for [Select].
func (c ReceiveCase[T]) Case() Case { return Case{Channel: c.channel} }

// Guard is Case for a test's guard against a hang.
func (c ReceiveCase[T]) Guard() Case { return Case{Channel: c.channel, Guards: true} }

// Chan returns the channel for the real statement's case of that index.
func (c ReceiveCase[T]) Chan(d *Decision, index int) <-chan T {
	if !d.Simulated {
		return c.channel
	}
	if d.Index != index {
		return nil
	}
	ready := make(chan T, 1)
	if d.OK {
		value, _ := d.Value.(T)
		ready <- value
	}
	close(ready)
	return ready
}

// Taken is called first in the case's body.
func (c ReceiveCase[T]) Taken() { acquire(c.channel, sent) }

// A SendCase is a case that sends.
type SendCase[T any] struct {
	channel chan<- T
	Value   T
}

// Sending returns the case of sending a value.
func (s Sender[T]) Sending(value T) SendCase[T] { return SendCase[T]{s.channel, value} }

// Case returns c for [Select].
func (c SendCase[T]) Case() Case {
	if !api.Simulating() {
		return Case{Channel: c.channel, Sends: true}
	}
	return Case{Channel: c.channel, Sends: true, Value: c.Value}
}

// Chan returns the channel for the real statement's case of that index.
func (c SendCase[T]) Chan(d *Decision, index int) chan<- T {
	if !d.Simulated {
		return c.channel
	}
	if d.Index != index {
		return nil
	}
	ready := make(chan T, 1)
	if !d.OK {
		close(ready)
	}
	return ready
}

// Taken is called first in the case's body.
func (c SendCase[T]) Taken() { acquire(c.channel, received) }
