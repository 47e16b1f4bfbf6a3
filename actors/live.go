package actors

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/streamsim/streamsim/actors/internal/core"
	"github.com/streamsim/streamsim/actors/internal/stack"
	"github.com/streamsim/streamsim/actors/internal/watchdog"
	"github.com/streamsim/streamsim/actors/trace"
)

// A LiveRun lets host threads be the caller's own. They take turns under one
// lock, and whoever holds it runs the devices when it blocks or polls.
type LiveRun struct {
	w      *World
	mu     sync.Mutex
	wakeup sync.Cond

	goroutines int // callbacks and threads that we have started and that have not ended
	sleepers   int
	started    *Thread // the callback that the latest step started
}

func (l *LiveRun) open(w *World) { l.w, l.wakeup.L = w, &l.mu }

// callbackPatience is how long the devices stand still for a callback. One that
// ends in that time cannot change the schedule; one that blocks must not stop it.
const callbackPatience = 100 * time.Millisecond

// Lock takes the lock, and makes t the current thread. Nil means the main thread.
func (l *LiveRun) Lock(t *Thread) {
	if !l.mu.TryLock() {
		refuseReentry()
		l.mu.Lock()
	}
	if t == nil {
		t = &l.w.main
	}
	l.w.setCurrent(t)
}

// LockUnlessInside takes the lock and leaves the current thread as it is. It
// reports false if the caller holds the lock already, as a kernel does.
func (l *LiveRun) LockUnlessInside() bool {
	if l.mu.TryLock() {
		return true
	}
	if stack.Innermost(core.KernelCaller(), stack.NameOf(WithinStep)) != "" {
		return false
	}
	l.mu.Lock()
	return true
}

// refuseReentry panics if the caller would wait for a lock that it holds itself.
func refuseReentry() {
	kernel, oneStep := core.KernelCaller(), stack.NameOf(WithinStep)
	switch stack.Innermost(kernel, oneStep) {
	case kernel:
		panic(InsideWork{})
	case oneStep:
		panic(Misuse{errors.New("a function that must be one step made a call")})
	}
}

// WithinStep calls the program's f, which may make no call. [LiveRun.Lock] looks for this frame.
//
//go:noinline
func WithinStep(f func()) { f() }

// Unlock releases the lock.
func (l *LiveRun) Unlock() {
	if l.sleepers > 0 {
		l.wakeup.Broadcast()
	}
	l.mu.Unlock()
}

// Become makes t the current thread. The caller holds the lock.
func (l *LiveRun) Become(t *Thread) { l.w.setCurrent(t) }

// NewThread returns a thread that is ordered after nothing.
func (l *LiveRun) NewThread(name string) *Thread {
	t := new(Thread)
	l.w.addThread(t, l.w.main.NewChild(), trace.Object{Name: name})
	l.w.begin(t, trace.OpStart, trace.Call)
	return t
}

// start gives a new thread its goroutine, if the run is live.
func (l *LiveRun) start(t *Thread) {
	if !l.w.Live {
		return
	}
	if !t.background {
		l.goroutines++
	}
	if t.InCallback() {
		l.started = t
	}
	if !t.InCallback() || !t.callback.prompt {
		go l.run(t)
	}
}

func (l *LiveRun) run(t *Thread) {
	l.Lock(t)
	l.w.beginThread(t)
	l.Unlock()
	defer l.end(t)
	t.body(t)
}

// end is deferred, and turns a thread's panic into a finding.
func (l *LiveRun) end(t *Thread) {
	value := recover()
	l.Lock(t)
	defer l.Unlock()
	if value != nil {
		l.w.threadPanicked(value)
	}
	l.finish(t)
}

func (l *LiveRun) finish(t *Thread) {
	if t.InCallback() && t.callback.alarm != nil {
		t.callback.alarm.Stop()
	}
	if !t.background {
		l.goroutines--
	}
	l.w.roster.Reach(t.exit, &t.Now)
	l.w.post.Flush()
}

// takeTurn runs the devices until the strategy picks t. A callback goes at once.
func (l *LiveRun) takeTurn(t *Thread) {
	if l.w.Watchdog.Attention.Load() != 0 {
		l.w.Watchdog.Answer()
	}
	for !t.InCallback() {
		l.w.roster.Enable(&t.Agent)
		a := l.pick()
		l.w.roster.Disable(&t.Agent)
		if a == &t.Agent {
			return
		}
		l.move(a)
	}
}

func (l *LiveRun) pick() *Agent {
	a := l.w.pick()
	if a == nil {
		panic(strategyError("streamsim: the live run has reached its step limit"))
	}
	return a
}

// Advance takes one step of the devices, if one is enabled.
func (l *LiveRun) Advance() bool {
	if l.idle() && (!l.w.Spinners.retryOne(LastHope) || l.idle()) {
		return false
	}
	l.move(l.pick())
	return true
}

func (l *LiveRun) idle() bool {
	l.w.Spinners.wakeChanged()
	return l.w.roster.Enabled.Len() == 0
}

func (l *LiveRun) move(a *Agent) {
	l.w.move(a)
	callback := l.started
	if callback == nil {
		return
	}
	l.started = nil
	if callback.callback.prompt {
		l.runPromptly(callback)
	} else if !l.sleep(callbackPatience, callback.exit.Reached) {
		l.watchCallback(callback)
	}
}

// runPromptly runs a callback on the goroutine that is moving the devices. Only what it postpones gets a goroutine.
func (l *LiveRun) runPromptly(t *Thread) {
	mover := l.w.current
	l.w.setCurrent(t)
	l.w.beginThread(t)
	l.Unlock()
	t.body(t)
	l.Lock(t)
	if t.callback.rest == nil {
		l.finish(t)
	} else {
		l.watchCallback(t)
		go func() {
			defer l.end(t)
			t.callback.rest()
		}()
	}
	l.w.setCurrent(mover)
}

// Postpone leaves the rest of a prompt callback to a goroutine. Any other thread calls it at once.
func (t *Thread) Postpone(rest func()) {
	if t.InCallback() && t.callback.prompt {
		t.callback.rest = rest
	} else {
		rest()
	}
}

// watchCallback names a callback that stays blocked while the host polls, or waits
// outside the simulator. A sync that is stuck behind it gives a fuller message itself.
func (l *LiveRun) watchCallback(t *Thread) {
	t.callback.alarm = time.AfterFunc(l.w.Watchdog.Patience(), func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		switch {
		case t.exit.Reached():
		case l.sleepers > 0:
			l.watchCallback(t)
		default:
			l.w.Watchdog.Warn("a stream has stood still", describeChain(l.w, &t.Agent))
		}
	})
}

// sleep lets other threads have the lock until done, or until the time is up.
func (l *LiveRun) sleep(limit time.Duration, done func() bool) bool {
	t, expired := l.w.current, false
	timer := time.AfterFunc(limit, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		expired = true
		l.wakeup.Broadcast()
	})
	defer timer.Stop()
	l.wakeup.Broadcast()
	l.sleepers++
	for !done() && !expired {
		l.wakeup.Wait()
	}
	l.sleepers--
	l.w.setCurrent(t)
	return done()
}

// runUntil runs the devices, and waits for other threads, until done.
func (l *LiveRun) runUntil(done func() bool, stuck func() string) {
	canGoOn := func() bool { return done() || !l.idle() }
	warned := false
	for !done() {
		steps := l.w.Journal.Steps
		if l.Advance() || l.sleep(l.w.Watchdog.Patience(), canGoOn) {
			continue
		}
		if !warned && steps == l.w.Journal.Steps {
			warned = true
			l.w.Watchdog.Warn(watchdog.NothingMoves, stuck())
		}
	}
}

// runFor is runUntil with a limit in real time.
func (l *LiveRun) runFor(limit time.Duration, done func() bool) {
	start := time.Now()
	for !done() {
		left := limit - time.Since(start)
		if left <= 0 {
			return
		}
		if !l.Advance() {
			l.sleep(left, func() bool { return done() || !l.idle() })
		}
	}
}

// AdvanceIfLive is Advance for a call that any run may make.
func (l *LiveRun) AdvanceIfLive() {
	if l.w.Live {
		l.Advance()
	}
}

func (l *LiveRun) await(t *Thread, op trace.Op, points []*Point) {
	call := t.Call
	for _, p := range points {
		l.runUntil(p.Reached, func() string {
			waiter := &Thread{blockedIn: op}
			waiter.Agent = Agent{Self: waiter, Info: t.Info, Call: call, BlockedOn: []*Point{p}}
			return describeChain(l.w, &waiter.Agent)
		})
	}
}

// describeChain says what a blocked agent waits for, what that waits for, and so on.
func describeChain(w *World, a *Agent) string {
	var lines []string
	seen := map[*Agent]bool{}
	for a != nil && !seen[a] {
		seen[a] = true
		t, isThread := a.Self.(*Thread)
		if isThread && len(t.BlockedOn) == 0 {
			lines = append(lines, describeBusy(t))
			break
		}
		p := w.Journal.Worded(trace.Finding{Problem: trace.Stuck, Parties: []trace.Party{blockedParty(a)}}).Parties[0]
		lines = append(lines, p.What+" ("+p.Site.String()+")")
		_, a = waitsFor(a)
	}
	return strings.Join(lines, "\n  ")
}

func describeBusy(t *Thread) string {
	who := "thread " + t.Info.String()
	if t.InCallback() {
		who = fmt.Sprintf("callback %q", t.Info)
	}
	return fmt.Sprintf("%s has not returned (%v)", who, t.Info.Site.Position())
}

// Drain runs the remaining work. If all of it finishes, it calls atEnd.
func (l *LiveRun) Drain(atEnd func()) {
	l.runUntil(func() bool { return l.idle() && l.goroutines == 0 }, func() string {
		return "closing waits for a callback or a thread that has not returned"
	})
	if l.w.roster.Enabled.Backlog > 0 {
		reportDeadlock(l.w)
	} else if atEnd != nil {
		atEnd()
	}
}
