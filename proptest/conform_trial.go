package proptest

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"sync"
	"time"

	"github.com/streamsim/streamsim/sim/litmus"
)

// A trial runs one script on one backend, and keeps the books of what must follow what.
type trial[S, E any] struct {
	backend Backend[S, E]
	tick    time.Duration
	real    bool // the clock

	device   int
	streams  [streamSlots]*handle[S]
	events   [2 * eventSlots]*handle[E] // by device
	onDevice [2]tasks
	names    map[string]int
	failing  tasks
	over     bool

	mu             sync.Mutex // for the rest, which tasks share
	lines          []string
	scripted       int   // the lines before the closing syncs, which are shown only if they go wrong
	taskLines      []int // by task
	started, ended tasks
	faulted        bool
	stage          stage
	hung           bool
	objection      string
	shown          []string // the lines at the time
}

// tasks is a set of them, by their number.
type tasks uint64

// A handle is a stream or an event.
type handle[T any] struct {
	value  T
	name   string
	device int
	covers tasks
	busy   bool // it has not been seen complete since it was last given work
}

var errTask = errors.New("the task has failed, as the conformance suite meant it to")

func (r *trial[S, E]) run(script []instruction) {
	r.names = map[string]int{}
	for _, in := range script {
		r.perform(in)
	}
	r.mu.Lock()
	r.scripted = len(r.lines)
	r.mu.Unlock()
	for _, device := range []int{r.device, 1 - r.device} {
		if r.onDevice[device] != 0 {
			r.setDevice(device)
			r.syncDevice()
		}
	}
}

func (r *trial[S, E]) perform(in instruction) {
	switch in.verb {
	case launch:
		r.launch(r.stream(in.stream), in)
	case handOver:
		r.handOver(in)
	case syncStream:
		awaitHandle(r, r.stream(in.stream), r.backend.SyncStream, "A7")
	case syncEvent:
		awaitHandle(r, r.anyEvent(in.event), r.backend.SyncEvent, "A15")
	case queryStream:
		queryHandle(r, r.stream(in.stream), r.backend.QueryStream)
	case queryEvent:
		queryHandle(r, r.anyEvent(in.event), r.backend.QueryEvent)
	case syncDevice:
		r.syncDevice()
	case switchDevice:
		r.setDevice((r.device + 1) % max(1, min(2, r.backend.Devices())))
	case destroyStream:
		destroyHandle(r, r.streams[:], r.stream(in.stream), r.backend.DestroyStream)
	case destroyEvent:
		destroyHandle(r, r.events[:], r.anyEvent(in.event), r.backend.DestroyEvent)
	}
}

func (r *trial[S, E]) handOver(in instruction) {
	var e *handle[E]
	if in.records {
		e = r.record(r.stream(in.stream), in.event)
	} else if in.waits {
		e = r.anyEvent(in.event)
	}
	if in.waits {
		r.wait(r.stream(in.other), e)
	}
	if in.launches {
		r.launch(r.stream(in.other), in)
	}
}

// call makes one call and then pauses, so that the backend's own threads catch up.
// Once a task that fails has been launched, any call may say so (A42).
func (r *trial[S, E]) call(line string, f func() error) {
	r.mu.Lock()
	r.over = r.over || r.objection != ""
	if !r.over {
		r.lines = append(r.lines, line)
	}
	r.mu.Unlock()
	if r.over {
		return
	}
	err := f()
	if err != nil {
		r.over = true
		if r.failing == 0 {
			r.objectToCall(fmt.Sprintf("it fails: %q", err))
		}
	}
	time.Sleep(r.tick)
}

func (r *trial[S, E]) name(prefix string) string {
	r.names[prefix]++
	return fmt.Sprint(prefix, r.names[prefix])
}

func (r *trial[S, E]) setDevice(device int) {
	if device != r.device {
		r.device = device
		r.call(litmus.Device{Index: device}.String(), func() error { return r.backend.SetDevice(device) })
	}
}

func (r *trial[S, E]) stream(slot int) *handle[S] {
	if r.streams[slot] == nil {
		s := &handle[S]{name: r.name("s"), device: r.device}
		r.call(litmus.Stream{Name: s.name}.String(), func() (err error) { s.value, err = r.backend.NewStream(); return err })
		r.streams[slot] = s
	}
	return r.streams[slot]
}

func (r *trial[S, E]) event(device, slot int) *handle[E] {
	slot += device * eventSlots
	if r.events[slot] == nil {
		r.setDevice(device)
		e := &handle[E]{name: r.name("e"), device: device}
		r.call(litmus.Event{Name: e.name}.String(), func() (err error) { e.value, err = r.backend.NewEvent(); return err })
		r.events[slot] = e
	}
	return r.events[slot]
}

func (r *trial[S, E]) anyEvent(n int) *handle[E] {
	live := slices.DeleteFunc(slices.Clone(r.events[:]), func(e *handle[E]) bool { return e == nil })
	if len(live) == 0 {
		return r.event(r.device, n)
	}
	return live[n%len(live)]
}

func (r *trial[S, E]) record(s *handle[S], slot int) *handle[E] {
	e := r.event(s.device, slot)
	e.covers, e.busy, s.busy = s.covers, true, true
	r.call(litmus.Record{Event: e.name, Stream: s.name}.String(), func() error { return r.backend.Record(e.value, s.value) })
	return e
}

func (r *trial[S, E]) wait(s *handle[S], e *handle[E]) {
	s.covers, s.busy = s.covers|e.covers, true
	r.onDevice[s.device] |= e.covers
	r.call(litmus.Wait{Event: e.name, Stream: s.name}.String(), func() error { return r.backend.Wait(s.value, e.value) })
}

// launch shows a task as an empty callback, which needs no memory.
func (r *trial[S, E]) launch(s *handle[S], in instruction) {
	note := fmt.Sprintf("lasts %d ticks", in.ticks)
	if in.fails {
		note += ", and fails"
	}
	r.call(fmt.Sprintf("%v # %s\n}", litmus.Callback{Stream: s.name}, note), func() error {
		r.mu.Lock()
		n := len(r.taskLines)
		r.taskLines = append(r.taskLines, len(r.lines)+n)
		r.mu.Unlock()

		task, after := tasks(1)<<n, s.covers
		s.covers, s.busy = after|task, true
		r.onDevice[s.device] |= task
		if in.fails {
			r.failing |= task
		}
		// The odd nanoseconds keep two tasks from ending at one instant.
		length := time.Duration(in.ticks)*r.tick + time.Duration((n+1)*(n+1))
		return r.backend.Launch(s.value, func() error { return r.runTask(task, after, length, in.fails) })
	})
}

func (r *trial[S, E]) runTask(task, after tasks, length time.Duration, fails bool) error {
	r.mu.Lock()
	again := r.started&task != 0
	r.started |= task
	r.mu.Unlock()
	if again {
		r.object("%s runs twice (A1)", r.describe(task))
	}
	if early := r.unfinished(after); early != 0 {
		r.object("%s starts before the end of %s (A1, A14, A15)", r.describe(task), r.describe(early))
	}
	time.Sleep(length)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended |= task
	if fails {
		r.faulted = true
		return errTask
	}
	return nil
}

// unfinished returns those of some tasks that have not ended. After a fault they need not (A41).
func (r *trial[S, E]) unfinished(some tasks) tasks {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.faulted {
		return 0
	}
	return some &^ r.ended
}

func (r *trial[S, E]) await(target string, covers tasks, rule string, sync func() error) {
	r.call(litmus.Sync{Target: target}.String(), func() error {
		err := sync()
		if early := r.unfinished(covers); err == nil && early != 0 {
			r.objectToCall(fmt.Sprintf("it returns before the end of %s (%s)", r.describe(early), rule))
		} else if failed := covers & r.failing; err == nil && failed != 0 {
			r.objectToCall(fmt.Sprintf("it succeeds, though %s fails (A42)", r.describe(failed)))
		}
		return err
	})
}

func (r *trial[S, E]) syncDevice() {
	r.await("", r.onDevice[r.device], "A8", r.backend.SyncDevice)
	markIdle(r.streams[:], r.device)
	markIdle(r.events[:], r.device)
}

// markIdle notes that a device's handles have been seen complete.
func markIdle[T any](handles []*handle[T], device int) {
	for _, h := range handles {
		if h != nil && h.device == device {
			h.busy = false
		}
	}
}

func awaitHandle[S, E, T any](r *trial[S, E], h *handle[T], sync func(T) error, rule string) {
	r.await(h.name, h.covers, rule, func() error { return sync(h.value) })
	h.busy = false
}

func queryHandle[S, E, T any](r *trial[S, E], h *handle[T], query func(T) (bool, error)) {
	r.call(litmus.Query{Register: r.name("r"), Target: h.name}.String(), func() error {
		done, err := query(h.value)
		switch early := r.unfinished(h.covers); {
		case err != nil:
		case done && early != 0:
			r.objectToCall(fmt.Sprintf("it succeeds before the end of %s (A9)", r.describe(early)))
		case !done && !h.busy:
			r.objectToCall("it says that work is pending, though the handle is new or was seen complete (A9, A16)")
		}
		h.busy = h.busy && !done
		return err
	})
}

func destroyHandle[S, E, T any](r *trial[S, E], slots []*handle[T], h *handle[T], destroy func(T) error) {
	slots[slices.Index(slots, h)] = nil
	r.call(litmus.Destroy{Target: h.name}.String(), func() error { return destroy(h.value) })
}

// describe names the first of some tasks.
func (r *trial[S, E]) describe(some tasks) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return fmt.Sprintf("the task of line %d", r.taskLines[bits.TrailingZeros64(uint64(some))])
}

// object notes what has gone wrong, if it is the first thing.
func (r *trial[S, E]) object(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.objection == "" {
		r.objection, r.shown = fmt.Sprintf(format, args...), r.lines
		if r.scripted != 0 {
			r.shown = r.lines[:r.scripted]
		}
	}
}

func (r *trial[S, E]) objectToCall(why string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.objection == "" {
		r.objection, r.shown = "The last call is wrong: "+why, r.lines
	}
}
