package lang

import (
	"reflect"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/gotest/internal/running"
)

// Made is called with each new channel.
func Made[C any](channel C, name string) C {
	r, h := running.Thread()
	if h != nil {
		r.MakeChan(reflect.ValueOf(channel), name)
	}
	return channel
}

// twinOf returns the run and the twin of a channel, or nil if the caller is to use
// the real one. The twin of a nil channel has neither a channel nor a timer.
func twinOf(channel any) (*running.Run, *running.Chan) {
	r, _ := running.Thread()
	if r == nil {
		return nil, nil
	}
	real := reflect.ValueOf(channel)
	if real.IsNil() && r.Host() != nil {
		return r, new(running.Chan)
	}
	return r, r.ChanOf(real)
}

// The two ends of a channel are two keys for a live run.
const (
	sent uintptr = iota
	received
)

func release(channel any, end uintptr) {
	if api.AnyLiveRun() {
		api.Release(reflect.ValueOf(channel).Pointer() + end)
	}
}

func acquire(channel any, end uintptr) {
	running.AfterWaiting()
	if api.AnyLiveRun() {
		api.Acquire(reflect.ValueOf(channel).Pointer() + end)
	}
}

// try reports whether a call succeeds. Where Go panics, api reports misuse, which a program could not recover from.
func try(r *running.Run, call func() error) bool {
	h := r.Host()
	if h == nil {
		return call() == nil
	}
	return h.Try(call) == nil
}

// closedChannel gives the very panics that Go does.
var closedChannel = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// A Sender is a channel about to be sent on. It fixes the element type before the value is looked at.
type Sender[T any] struct{ channel chan<- T }

// To returns the sender of a channel.
func To[T any](channel chan<- T) Sender[T] { return Sender[T]{channel} }

// Send is the send statement.
func (s Sender[T]) Send(value T) { s.send(value, false) }

// Offer is the send statement in a loop without end, whose goroutine is an idle worker if nobody receives.
func (s Sender[T]) Offer(value T) { s.send(value, true) }

func (s Sender[T]) send(value T, offers bool) {
	r, twin := twinOf(s.channel)
	switch {
	case twin == nil:
		release(s.channel, sent)
		running.BeforeWaiting()
		s.channel <- value
		acquire(s.channel, received)
	case twin.Chan == nil:
		_, _ = api.Select(r.Host())
	case !try(r, func() error { return sendOn(twin, value, offers) }):
		PanicClosed()
	}
}

func sendOn(twin *running.Chan, value any, offers bool) error {
	if offers || twin.FromOutside {
		return twin.Offer(value)
	}
	return twin.Send(value)
}

// PanicClosed panics as a send on a closed channel does.
func PanicClosed() { closedChannel <- struct{}{} }

// Receive is the receive operator.
func Receive[T any](channel <-chan T) T {
	value, _ := ReceiveOK(channel)
	return value
}

// ReceiveOK is the receive operator with two results.
func ReceiveOK[T any](channel <-chan T) (value T, ok bool) {
	r, twin := twinOf(channel)
	var got any
	switch {
	case twin == nil:
		release(channel, received)
		running.BeforeWaiting()
		value, ok = <-channel
		acquire(channel, sent)
		return value, ok
	case twin.Timer != nil:
		twin.Timer.Wait()
		got, ok = r.Time(), true
	case twin.Chan == nil:
		_, _ = api.Select(r.Host())
	default:
		got, ok = twin.Receive()
	}
	value, _ = got.(T)
	return value, ok
}

// Close is the built-in close.
func Close[T any](channel chan<- T) {
	if !CloseTwin(channel) {
		close(channel)
	}
}

// CloseTwin closes the twin of a channel. It reports false if the caller is to close the real one.
func CloseTwin(channel any) bool {
	r, twin := twinOf(channel)
	if twin == nil || twin.Chan == nil {
		release(channel, sent)
		return false
	}
	if !try(r, twin.Close) {
		close(closedChannel)
	}
	return true
}

// Len is the built-in len of a channel.
func Len(channel any) int {
	_, twin := twinOf(channel)
	if twin == nil || twin.Chan == nil {
		return reflect.ValueOf(channel).Len()
	}
	return twin.Len()
}

// A Stream is a channel that a loop ranges over.
type Stream[T any] struct{ channel <-chan T }

// Range returns the stream of a channel, and a zero value to declare the loop's variable with.
func Range[T any](channel <-chan T) (s Stream[T], zero T) { return Stream[T]{channel}, zero }

// Next receives into the loop's variable, and reports whether there was a value.
func (s Stream[T]) Next(variable *T, name string) bool {
	value, ok := ReceiveOK(s.channel)
	if ok {
		*Write(variable, name) = value
	}
	return ok
}
