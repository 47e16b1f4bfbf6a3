//go:build linux

package driver

import (
	"slices"

	"github.com/streamsim/streamsim/api"
)

// An atomic load may get an older value than the latest, unless something rules that out. Mostly that is the same as
// loading earlier, which the search tries anyway. It is not if other atomic operations show that the load came after
// the store, without ordering it so (Lahav and Margalit, PLDI 2019). Only there does the schedule pick the value.
//
// Say one thread stores x and then y, both relaxed, and another loads the new y and then x. The log has the load of y
// after the store of y, so the store of x shows as earlier than the load of x, which may still get the old value.

// maxOlderLoads is how often a thread may miss one store. A loop that waits for it must end.
const maxOlderLoads = 3

// An atomicLog has an execution's atomic operations and sequentially consistent fences, oldest first.
type atomicLog []atomicEvent

type atomicEvent struct {
	at    api.Mark
	after api.Mark // the operations on the same atomic that it is seen to follow
	// publishes is set for a sequentially consistent store or fence, and isFence for the latter.
	publishes, isFence bool
}

// An atomicHistory has the values of one atomic, oldest first.
type atomicHistory struct {
	versions         []*version
	written, touched api.Mark // all its stores, and all its operations
}

type version struct {
	value    uintptr
	isUpdate bool // it was made from the one before, so that nothing can come between them
	released api.Mark
	event    int        // its store, in the log
	known    []api.Mark // its store, and each thread's first load of it; none for the first value
	offered  []*Thread  // each once for each chance of an older value
}

func (v *version) isKnownAt(now api.Mark) bool {
	return v.known == nil || slices.ContainsFunc(v.known, now.Follows)
}

// judge says whether a version's store shows as earlier than a load, and whether sequential consistency makes the load see it.
func (log atomicLog) judge(v *version, load api.Mark, sequential bool) (earlier, visible bool) {
	store := log[v.event].at
	shown, fenced := load, api.Mark{}
	if sequential {
		fenced = load
	}
	for _, e := range slices.Backward(log[v.event:]) {
		if e.isFence && load.Follows(e.at) {
			fenced = fenced.Join(e.at)
		}
		if fenced.Follows(e.at) {
			fenced = fenced.Join(e.after)
			visible = visible || e.publishes && e.at.Follows(store)
		}
		if shown.Follows(e.at) {
			shown = shown.Join(e.after)
		}
	}
	return shown.Follows(store), visible
}

// keepsVersions is false for a run that is not searched, whose loads get the latest value.
func (s *Session) keepsVersions() bool { return s.scheduling != nil && !s.Direct() }

// Wrote follows an atomic operation that has changed a value.
func (t *Thread) Wrote(key uintptr, kind AtomicKind, before, after uintptr, sequential bool) {
	if !t.session.keepsVersions() {
		return
	}
	object, log, now := t.session.hostObject(key), &t.session.scheduling.atomics, t.host.Mark()
	h := &object.history
	if len(h.versions) == 0 || h.versions[len(h.versions)-1].value != before { // A plain store has come between.
		h.versions = []*version{{value: before}}
	}
	h.versions = append(h.versions, &version{value: after, isUpdate: kind == Update, released: object.released, event: len(*log), known: []api.Mark{now}})
	*log = append(*log, atomicEvent{at: now, after: h.touched, publishes: sequential})
	h.written, h.touched = h.written.Join(now), h.touched.Join(now)
}

// SawLatest follows an atomic operation that has read the latest value, and has left it.
func (t *Thread) SawLatest(key uintptr) {
	if !t.session.keepsVersions() {
		return
	}
	h, log, now := &t.session.hostObject(key).history, &t.session.scheduling.atomics, t.host.Mark()
	if len(h.versions) > 0 {
		t.learn(h.versions[len(h.versions)-1])
	}
	*log = append(*log, atomicEvent{at: now, after: h.written})
	h.touched = h.touched.Join(now)
}

func (t *Thread) learn(v *version) {
	if now := t.host.Mark(); !v.isKnownAt(now) {
		v.known = append(v.known, now)
	}
}

func (t *Thread) noteSequentialFence() {
	if c := t.session.scheduling; t.session.keepsVersions() {
		c.atomics = append(c.atomics, atomicEvent{at: t.host.Mark(), publishes: true, isFence: true})
	}
}

// Load takes the step of an atomic load. If it picks the value, the program is to use that in place of the one in memory.
func (from Caller) Load(key uintptr, acquires, sequential bool) (value uintptr, picked bool) {
	t, s := from.step(false)
	t.word(key).Load()
	candidates := t.candidates(&s.hostObject(key).history, sequential)
	if len(candidates) < 2 {
		t.Atomic(key, Load, false, acquires)
		t.SawLatest(key)
		return 0, false
	}
	candidates[0].offered = append(candidates[0].offered, t)
	choice := t.host.Choose("load an older value", len(candidates))
	if choice > 0 {
		t.host.Remark("this execution has a load get an older value than the latest, as its memory order allows, at ")
	}
	t.observe(candidates[choice].released.Join(t.publishedByKernels(key)), acquires)
	t.learn(candidates[choice])
	return candidates[choice].value, true
}

// candidates returns the versions that a load is to choose among, newest first.
func (t *Thread) candidates(h *atomicHistory, sequential bool) (found []*version) {
	now := t.host.Mark()
	for _, v := range slices.Backward(h.versions) {
		isLatest := len(found) == 0
		found = append(found, v)
		if v.isKnownAt(now) {
			break
		}
		earlier, visible := t.session.scheduling.atomics.judge(v, now, sequential)
		if visible || isLatest && !earlier {
			break
		}
		if v.offersTo(t) == maxOlderLoads {
			t.session.assume("a thread that keeps loading an atomic soon gets its latest value")
			break
		}
	}
	return found
}

func (v *version) offersTo(t *Thread) (count int) {
	for _, offered := range v.offered {
		if offered == t {
			count++
		}
	}
	return count
}
