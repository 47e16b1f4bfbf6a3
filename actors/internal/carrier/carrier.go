// Package carrier runs host threads one at a time. The main thread hands the
// turn to another with Resume, and gets it back when that one yields or ends.
package carrier

import (
	"iter"
	"runtime"
)

// A Carrier is what a host thread's code runs on. A panic or a runtime.Goexit
// that ends the code happens again in the caller of Resume or Stop.
type Carrier interface {
	// Resume runs the thread until it yields or ends.
	Resume()
	// Yield is called by the thread, and hands the turn back. It returns false
	// if the thread has been stopped, and must then end.
	Yield() bool
	// Stop runs a thread that has yielded to its end.
	Stop()
}

// Coroutine returns the cheapest carrier. Go ends the process if a coroutine
// switches after a call of runtime.LockOSThread, so it suits only code that is
// known to make none.
func Coroutine(body func()) Carrier {
	c := new(coroutine)
	c.next, c.stop = iter.Pull(func(yield func(struct{}) bool) {
		c.yield = yield
		body()
	})
	return c
}

type coroutine struct {
	next  func() (struct{}, bool)
	stop  func()
	yield func(struct{}) bool
}

func (c *coroutine) Resume()     { c.next() }
func (c *coroutine) Yield() bool { return c.yield(struct{}{}) }
func (c *coroutine) Stop()       { c.stop() }

// Goroutine returns a carrier that suits any code. It is a real thread for as
// long as the code has called runtime.LockOSThread.
func Goroutine(body func()) Carrier {
	return &goroutine{body: body, turn: make(chan struct{})}
}

type goroutine struct {
	body func() // nil once it has started
	// turn goes both ways: whoever has the turn sends, and the other is receiving.
	turn    chan struct{}
	stopped bool
	ended   bool
	exited  bool // by runtime.Goexit
	mayExit bool // and that is to end this thread alone
	failure any  // the value of a panic
}

func (g *goroutine) Resume() {
	if g.body != nil {
		go g.run(g.body)
	} else {
		g.turn <- struct{}{}
	}
	<-g.turn
	switch {
	case g.failure != nil:
		panic(g.failure)
	case g.exited && !g.mayExit:
		runtime.Goexit()
	}
}

func (g *goroutine) run(body func()) {
	g.body = nil
	returned := false
	defer func() {
		g.failure = recover()
		g.ended, g.exited = true, !returned
		close(g.turn)
	}()
	body()
	returned = true
}

func (g *goroutine) Yield() bool {
	if !g.stopped {
		g.turn <- struct{}{}
		<-g.turn
	}
	return !g.stopped
}

func (g *goroutine) Stop() {
	if !g.ended {
		g.stopped = true
		g.Resume()
	}
}

// ExpectExit makes a runtime.Goexit end only the thread.
func (g *goroutine) ExpectExit() { g.mayExit = true }
