package actors

import (
	"runtime"
	"slices"
	"time"

	"github.com/streamsim/streamsim/actors/internal/carrier"
	"github.com/streamsim/streamsim/actors/internal/check"
	"github.com/streamsim/streamsim/actors/internal/core"
	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/scheduler/vclock"
)

// A Thread is a host thread, or the thread of one callback. The main thread
// runs on the caller's goroutine, and every other on a carrier of its own.
type Thread struct {
	Agent
	// Site, if set, is the source line of the thread's calls.
	Site *Site
	// Awaits says what its current wait is for, if that is not for more work to do.
	Awaits Awaited

	body     func(*Thread)
	carrier  carrier.Carrier // nil until it first runs
	parent   Mark
	exit     *Point
	index    int // in World.threads
	callback *callback
	// background means that the execution may end while the thread is blocked.
	background bool

	lastOp    trace.Op // of its latest call, if the journal is observed
	blockedIn trace.Op
	polls     *streak
	lockWait  lockWait
	parked    bool
	waited    bool // see [Variations.HasWaited]
	timed     *timedWait
	synced    []core.TableVersion // by device, what its syncs have covered
	running   Running
}

// callback is what a callback's thread keeps of its item.
type callback struct {
	issued   vclock.Clock
	origin   *journal.Origin
	captured vclock.Epoch
	alarm    *time.Timer // see watchCallback
	prompt   bool        // see runPromptly
	rest     func()      // the same
}

// InCallback reports whether the thread is a callback's.
func (t *Thread) InCallback() bool { return t.callback != nil }

// InBackground reports whether the execution may end while the thread is blocked.
func (t *Thread) InBackground() bool { return t.background }

// Exit returns the point that the thread reaches when it ends.
func (t *Thread) Exit() *Point { return t.exit }

// Current returns the thread whose code is running.
func (w *World) Current() *Thread { return w.current }

func (w *World) setCurrent(t *Thread) { w.current, w.roster.Host = t, &t.Agent }

// Host returns the current thread as it touches memory in its current step.
func (w *World) Host() *Running { return w.current.asRunning(&w.Checker) }

func (t *Thread) asRunning(checker *check.Checker) *Running {
	accessor := t.running.Accessor()
	*accessor = check.Accessor{Checker: checker, Now: &t.Now, Issued: &t.Now.Clock, Origin: t.Call}
	if t.callback != nil {
		accessor.Issued, accessor.Captured = &t.callback.issued, t.callback.captured
	}
	return &t.running
}

// NewID returns an id for a new object, the same in every execution that has the object.
func (w *World) NewID() uint64 { return w.roster.NewID() }

// WithIdentity calls create with ids drawn from a name instead of from the
// current thread, for objects that whichever thread comes first makes.
func (w *World) WithIdentity(name string, create func()) { w.roster.WithIdentity(name, create) }

func (w *World) startMainThread() {
	blockedOn, synced := w.main.BlockedOn[:0], w.main.synced[:0]
	w.main = Thread{}
	w.main.BlockedOn, w.main.synced = blockedOn, synced
	w.addThread(&w.main, scheduler.Main, trace.Object{Name: "main"})
	w.main.NewChild() // the first child's id is for the agents that no thread creates
	w.setCurrent(&w.main)
	if w.Live {
		w.begin(&w.main, trace.OpStart, trace.Call)
	}
}

func (w *World) addThread(t *Thread, id scheduler.ID, about trace.Object) {
	w.roster.Add(&t.Agent, t, id, scheduler.Host)
	if w.Detail {
		about.Kind, about.Agent = trace.Thread, uint64(id)
		t.Info = w.Journal.Describe(about)
	}
	if !w.Live {
		t.index = len(w.threads)
		w.threads = append(w.threads, t)
		w.roster.Enable(&t.Agent)
	}
}

// Go starts a thread in the current step.
func (w *World) Go(name string, background bool, body func(*Thread)) *Thread {
	parent := w.current
	t := w.spawn(&parent.Agent, trace.Object{Name: name}, body)
	t.Site, t.synced, t.background = parent.Site, slices.Clone(parent.synced), background
	w.backgrounds = w.backgrounds || background
	w.LiveRun.start(t)
	return t
}

// StartCallback starts body as a thread that stands in for the running item,
// which ends when the thread does. It is for [Task.Begin].
func (w *World) StartCallback(r *Running, body func(*Thread), prompt bool) {
	stream, item := r.Stream(), r.Accessor()
	about := trace.Object{Parent: stream.Info.TraceID(), Device: r.Device()}
	if item.Origin != nil {
		about.Name = item.Origin.Name
	}
	t := w.spawn(stream, about, body)
	// The stream stands still meanwhile, so the thread can tick in its slot.
	t.Now.Clock = stream.Now.Clock
	t.callback = &callback{issued: *item.Issued, origin: item.Origin, captured: item.Captured, prompt: prompt}
	r.Await(t.exit, trace.EdgeCallback)
	w.LiveRun.start(t)
}

func (w *World) spawn(parent *Agent, about trace.Object, body func(*Thread)) *Thread {
	t := &Thread{body: body, parent: parent.Now, waited: true, exit: w.roster.NewPoint()}
	t.exit.Owner = &t.Agent
	w.addThread(t, parent.NewChild(), about)
	t.Now.Time = parent.Now.Time
	return t
}

// handOver lets another thread run, and reports whether t has been picked since.
// Threads resume one another through the main thread.
func (w *World) handOver(t, other *Thread) bool {
	w.next = other
	if t != &w.main {
		return t.carrier.Yield()
	}
	for w.next != nil && w.next != t {
		next := w.next
		w.next = nil
		w.setCurrent(next)
		if next.carrier == nil {
			next.carrier = newCarrier(w, next)
		}
		next.carrier.Resume()
	}
	w.setCurrent(t)
	return w.next == t
}

func newCarrier(w *World, t *Thread) carrier.Carrier {
	body := func() { w.runThread(t) }
	if w.Coroutines {
		return carrier.Coroutine(body)
	}
	return carrier.Goroutine(body)
}

func (w *World) runThread(t *Thread) {
	defer w.endThread(t)
	w.beginThread(t)
	t.body(t)
	runtime.KeepAlive(w) // so that the watchdog finds it in this frame
}

func (w *World) beginThread(t *Thread) {
	w.begin(t, trace.OpStart, trace.Call)
	if t.callback != nil {
		w.roster.Follow(&t.Agent, &t.parent, trace.EdgeCallback)
	} else if t.parent.Steps != 0 {
		w.roster.Follow(&t.Agent, &t.parent, trace.EdgeHost)
	}
}

// endThread is deferred, and turns a thread's panic into a finding.
func (w *World) endThread(t *Thread) {
	value := recover()
	if value != nil {
		w.threadPanicked(value)
	}
	w.reportSwallowed()
	if w.stopped {
		return
	}
	if t.polls != nil {
		w.Polling.endStreak(t)
	}
	w.Polling.LeaveLockWait()
	w.Checker.EndStep() // before the exit, which is ordered after all that the thread wrote
	last := w.threads[len(w.threads)-1]
	w.threads[t.index], last.index = last, t.index
	w.threads = w.threads[:len(w.threads)-1]
	w.roster.Disable(&t.Agent)
	if t.exit != nil {
		w.roster.Reach(t.exit, &t.Now)
		w.post.Flush()
	}
}

// stopThreads unwinds every thread that is still blocked.
func (w *World) stopThreads() {
	w.stop()
	w.Machine.Stop()
	for _, t := range w.threads {
		if t.polls != nil {
			w.Polling.noteFinite(t) // it may have left its loop to end the process
		}
		if t.carrier != nil {
			w.setCurrent(t)
			t.carrier.Stop()
		}
	}
	w.setCurrent(&w.main)
}
