// Package context stands in for the contexts of the standard one that can be
// cancelled. Theirs lock, close and set timers where no simulation would see it.
package context

import (
	"context"
	"fmt"
	"slices"
	realtime "time"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/gotest/internal/lang"
	"github.com/streamsim/streamsim/sim/gotest/internal/running"
	"github.com/streamsim/streamsim/sim/gotest/internal/std/sync"
	"github.com/streamsim/streamsim/sim/gotest/internal/std/time"
)

func isReal() bool {
	_, h := running.Thread()
	return h == nil && !api.AnyLiveRun()
}

// now gives the search no long wait to try, since the context's timer can expire at any time anyway.
func now() realtime.Time {
	r := running.Current()
	if r == nil {
		return realtime.Now()
	}
	return r.Time()
}

// A node is a context that can be cancelled. It is ordinary code over the other stand-ins.
type node struct {
	context.Context
	done     chan struct{}
	deadline realtime.Time

	mu         sync.Mutex
	err, cause error // set before done is closed
	children   []*node
	timer      *time.Timer
	afterwards func()
}

// nearestNode is the key whose value is the innermost node.
type nearestNode struct{}

// nodeOf returns the node that cancels a context, or nil if something else does.
func nodeOf(c context.Context) *node {
	n, _ := c.Value(nearestNode{}).(*node)
	if n == nil || c.Done() != n.done {
		return nil
	}
	return n
}

func newNode(parent context.Context) *node {
	if parent == nil {
		panic("cannot create context from nil parent")
	}
	return &node{Context: parent, done: lang.Made(make(chan struct{}), "Done of a context")}
}

func (n *node) Done() <-chan struct{} { return n.done }

func (n *node) Err() error {
	done := lang.Receiving(n.done)
	d := lang.Select(false, done.Case())
	select {
	case <-done.Chan(&d, 0):
		done.Taken()
		return n.err
	default:
		return nil
	}
}

func (n *node) Deadline() (realtime.Time, bool) {
	if n.deadline.IsZero() {
		return n.Context.Deadline()
	}
	return n.deadline, true
}

func (n *node) Value(key any) any {
	if key == (nearestNode{}) {
		return n
	}
	return n.Context.Value(key)
}

func (n *node) String() string {
	if n.deadline.IsZero() {
		return fmt.Sprint(n.Context, ".WithCancel")
	}
	return fmt.Sprint(n.Context, ".WithDeadline(", n.deadline, ")")
}

// followParent has the node cancelled when its parent is.
func (n *node) followParent() {
	if n.Context.Done() == nil {
		return
	}
	parent := nodeOf(n.Context)
	if parent == nil {
		n.watchParent()
		return
	}
	parent.mu.Lock()
	defer parent.mu.Unlock()
	if parent.err != nil {
		n.cancel(parent.err, parent.cause)
	} else {
		parent.children = append(parent.children, n)
	}
}

func (n *node) watchParent() {
	if n.Context.Err() != nil {
		n.cancel(n.Context.Err(), Cause(n.Context))
		return
	}
	start("the watcher of a context", func() {
		theirs, own := lang.Receiving(n.Context.Done()), lang.Receiving(n.done)
		d := lang.Select(true, theirs.Case(), own.Case())
		select {
		case <-theirs.Chan(&d, 0):
			theirs.Taken()
			n.cancel(n.Context.Err(), Cause(n.Context))
		case <-own.Chan(&d, 1):
		}
	})
}

func start(name string, f func()) {
	real := lang.Go(name, f)
	if real != nil {
		go real()
	}
}

func (n *node) cancel(err, cause error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.err != nil {
		return
	}
	n.err, n.cause = err, cause
	if cause == nil {
		n.cause = err
	}
	lang.CloseTwin(n.done)
	close(n.done) // even in a simulation, for the standard library's own goroutines
	for _, child := range n.children {
		child.cancel(err, n.cause)
	}
	n.children = nil
	if n.timer != nil && err != context.DeadlineExceeded { //nolint:errorlint // It is never wrapped.
		n.timer.Stop()
	}
	if n.afterwards != nil {
		start("context.AfterFunc", n.afterwards)
	}
}

// end cancels the node, and lets its parent forget it. A simulation is short, and is spared those steps.
func (n *node) end(err, cause error) {
	n.cancel(err, cause)
	if running.Current() != nil {
		return
	}
	parent := nodeOf(n.Context)
	if parent != nil {
		parent.mu.Lock()
		defer parent.mu.Unlock()
		parent.children = slices.DeleteFunc(parent.children, func(child *node) bool { return child == n })
	}
}

// WithCancel is context.WithCancel.
func WithCancel(parent context.Context) (context.Context, context.CancelFunc) {
	if isReal() {
		return context.WithCancel(parent)
	}
	n, cancel := WithCancelCause(parent)
	return n, func() { cancel(nil) }
}

// WithCancelCause is context.WithCancelCause.
func WithCancelCause(parent context.Context) (context.Context, context.CancelCauseFunc) {
	if isReal() {
		return context.WithCancelCause(parent)
	}
	n := newNode(parent)
	n.followParent()
	return n, func(cause error) { n.end(context.Canceled, cause) }
}

// WithDeadlineCause is context.WithDeadlineCause.
func WithDeadlineCause(parent context.Context, deadline realtime.Time, cause error) (context.Context, context.CancelFunc) {
	if isReal() {
		return context.WithDeadlineCause(parent, deadline, cause)
	}
	n := newNode(parent)
	inherited, has := parent.Deadline()
	if has && inherited.Before(deadline) {
		return WithCancel(parent)
	}
	n.deadline = deadline
	n.followParent()
	expire := func() { n.end(context.DeadlineExceeded, cause) }
	left := deadline.Sub(now())
	if left <= 0 {
		expire()
	} else {
		n.mu.Lock()
		defer n.mu.Unlock()
		if n.err == nil {
			n.timer = time.AfterFunc(left, expire)
		}
	}
	return n, func() { n.end(context.Canceled, nil) }
}

// WithDeadline is context.WithDeadline.
func WithDeadline(parent context.Context, deadline realtime.Time) (context.Context, context.CancelFunc) {
	return WithDeadlineCause(parent, deadline, nil)
}

// WithTimeout is context.WithTimeout.
func WithTimeout(parent context.Context, timeout realtime.Duration) (context.Context, context.CancelFunc) {
	return WithTimeoutCause(parent, timeout, nil)
}

// WithTimeoutCause is context.WithTimeoutCause.
func WithTimeoutCause(parent context.Context, timeout realtime.Duration, cause error) (context.Context, context.CancelFunc) {
	return WithDeadlineCause(parent, now().Add(timeout), cause)
}

// Cause is context.Cause.
func Cause(c context.Context) error {
	n := nodeOf(c)
	if n == nil {
		return context.Cause(c)
	}
	if n.Err() == nil {
		return nil
	}
	return n.cause
}

// AfterFunc is context.AfterFunc.
func AfterFunc(c context.Context, f func()) (stop func() bool) {
	if isReal() {
		return context.AfterFunc(c, f)
	}
	n := newNode(c)
	n.afterwards = f
	n.followParent()
	return func() bool {
		n.mu.Lock()
		stopped := n.err == nil && n.afterwards != nil
		n.afterwards = nil
		n.mu.Unlock()
		n.end(context.Canceled, nil)
		return stopped
	}
}
