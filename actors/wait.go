package actors

import (
	"slices"

	"github.com/streamsim/streamsim/actors/internal/agent"
	"github.com/streamsim/streamsim/actors/internal/core"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler/vclock"
)

// NewPoint returns a point that a thread is to reach.
func (w *World) NewPoint(cause Cause) *Point {
	p := w.roster.NewPoint()
	if w.Detail {
		p.Explain(cause)
	}
	return p
}

// ReachedAtStart returns a point that is before everything.
func ReachedAtStart() *Point { return agent.ReachedAt(Mark{}) }

// Follow orders the current step after a point without which it was not enabled.
func (w *World) Follow(p *Point) { w.roster.FollowPoint(&w.current.Agent, p, trace.EdgeHost) }

// Reach makes the current step the moment of p.
func (w *World) Reach(p *Point) {
	w.roster.Reach(p, &w.roster.Mover.Now)
	w.post.Flush()
}

// Await blocks the current thread until all the points are reached, and then
// starts a step that follows them. It is the one way in which a thread waits.
func (w *World) Await(op trace.Op, kind trace.EdgeKind, points ...*Point) {
	t, call := w.current, w.Journal.Step()
	if w.Live {
		// Several goroutines may be the one thread, so the wait is kept off it.
		own := slices.Clone(points)
		w.LiveRun.await(t, op, own)
		w.resume(t, op, kind, own, call)
		return
	}
	w.block(t, op, points)
	w.resume(t, op, kind, t.BlockedOn, call)
	t.BlockedOn = t.BlockedOn[:0]
}

// AwaitAny is Await for the first of the points to be reached, and returns its
// index. The step that reaches each must write its [Point.Object].
func (w *World) AwaitAny(op trace.Op, kind trace.EdgeKind, cause Cause, points ...*Point) int {
	first := w.roster.NewFirst(points)
	first.Explain(cause)
	w.Await(op, kind, first.Point)
	return first.Index
}

// block returns when the points have been reached and t has the turn again.
func (w *World) block(t *Thread, op trace.Op, points []*Point) {
	t.blockedIn = op
	for _, p := range points {
		t.WaitFor(p)
	}
	if t.Waiting() {
		w.roster.Disable(&t.Agent)
	}
	w.takeTurn()
}

// resume starts the step in which a blocking call returns.
func (w *World) resume(t *Thread, op trace.Op, kind trace.EdgeKind, points []*Point, call *trace.Step) {
	w.begin(t, op, trace.Return)
	// A lock that no other thread has had meanwhile is no wait.
	t.waited = t.waited || len(points) > 0 && (op != trace.OpLock || !w.Behind(points))
	if step := w.Journal.Step(); step != nil && call.Agent == step.Agent {
		step.Stream, step.Event, step.Object = call.Stream, call.Event, call.Object
		for _, p := range points {
			w.Journal.Awaits(p.Item)
		}
	}
	for _, p := range points {
		w.roster.FollowPoint(&t.Agent, p, kind)
	}
}

// SyncStream is Await for what BindStream has just returned, which the caller does not keep.
func (w *World) SyncStream(op trace.Op, points []*Point) {
	if len(points) != 1 {
		w.Await(op, trace.EdgeSync, points...)
		return
	}
	end := points[0]
	w.Await(op, trace.EdgeSync, end)
	core.LetGo(end)
}

// SyncDevice blocks until all the work that the device has been given is done (A8).
func (w *World) SyncDevice(device int) {
	t := w.current
	points, version := w.Machine.BindDevice(device, syncedVersion(w, device))
	w.Await(trace.OpSync, trace.EdgeSync, points...)
	if device >= len(t.synced) {
		t.synced = append(t.synced, make([]core.TableVersion, device+1-len(t.synced))...)
	}
	t.synced[device] = max(t.synced[device], version)
}

// BindDevice returns what SyncDevice would wait for. The slice is good until the next call of any Bind method.
func (w *World) BindDevice(device int) []*Point {
	points, _ := w.Machine.BindDevice(device, syncedVersion(w, device))
	return points
}

// syncedVersion returns the version of a device's streams that a sync may start
// from. A trace must show every edge, since advice asks what would happen without
// the earlier sync. At message grain every message is part of the token.
func syncedVersion(w *World, device int) core.TableVersion {
	if w.Sink != nil || w.MessageGrain || device >= len(w.current.synced) {
		return 0
	}
	return w.current.synced[device]
}

// Behind reports whether the current thread is already ordered after all the points.
func (w *World) Behind(points []*Point) bool {
	return !slices.ContainsFunc(points, func(p *Point) bool { return !w.current.Behind(p) })
}

// Mark returns the current thread's present.
func (w *World) Mark() Mark { return w.current.Now }

// Now returns the current thread's latest step.
func (w *World) Now() vclock.Epoch { return w.current.Now.Clock.Now() }

// After orders the current thread after a mark. The step that handed the mark
// over must conflict with the current one, or precede it.
func (w *World) After(m *Mark) {
	t := w.current
	if m.Steps == 0 {
		return
	}
	if w.Live && w.roster.Mover != &t.Agent {
		// Others have moved since its last step, so the edge needs a new one to end at.
		w.begin(t, trace.OpAwait, trace.Return)
	}
	w.roster.Learn(&t.Agent, m, trace.EdgeHost)
}
