// Package engine is a small continuous-batching inference engine, written with
// Go's own goroutines, channels and locks. Its test needs `streamsim go test`.
//
//	client -> inbox (a mutex) -> scheduler -> channel -> worker -> channel -> detokeniser
//
// The scheduler admits requests to KV slots, and fills one of two pinned staging
// buffers. The worker uploads that on each device's copy stream, into a block of the
// caching allocator, and replays the decode graph on each compute stream. The
// detokeniser polls for the tokens, and frees the slots.
package engine

import (
	"fmt"
	"slices"
	"sync"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/caching"
)

// A Bug is a mistake that the engine can be told to make.
type Bug string

// The bugs. The last three show only under some orders of the goroutines.
const (
	NoUploadWait   Bug = "compute does not wait for the upload"
	NoRecordStream Bug = "the input block is released without RecordStream"
	OneRank        Bug = "staging is refilled once rank 0 alone has uploaded it"
	EarlyHandOff   Bug = "the detokeniser gets the batch before its event is recorded"
	LostWakeup     Bug = "the scheduler decides to sleep in one critical section and sleeps in another"
	DoubleRelease  Bug = "a cancel that meets a request's last step frees its slot twice"
)

// Config is the size of an engine, and its bug if it is to have one.
type Config struct {
	Steps   int // tokens for each request
	Slots   int // the largest batch
	Devices int
	Bug     Bug
}

// A Request is one sequence to decode.
type Request struct {
	ID     int
	Tokens []int64 // the detokeniser's, until the engine is closed

	slot, scheduled     int  // the scheduler's
	cancelled, released bool // under the engine's mutex
}

type batch struct {
	buffer   int
	requests []*Request
}

// An Engine decodes requests until it is closed.
type Engine struct {
	Config
	host    *api.Host
	cache   *caching.Allocator
	ranks   []*rank
	staging [2]api.Buffer[int64] // for each slot: 1 + the request's id, or 0 if it is idle, and the position
	output  [2]api.Buffer[int64]
	done    [2]*api.Event

	mu               sync.Mutex
	changed          *sync.Cond
	waiting, running []*Request
	free             []int
	closed           bool

	toWorker, toDetokeniser chan batch
	stagingFree, outputFree chan int
	stages                  sync.WaitGroup
}

// Start makes an engine and starts its goroutines.
func Start(h *api.Host, config Config) *Engine {
	e := &Engine{
		Config: config, host: h, cache: caching.New(h),
		toWorker: make(chan batch, 2), toDetokeniser: make(chan batch, 2),
		stagingFree: make(chan int, 2), outputFree: make(chan int, 2),
	}
	e.changed = sync.NewCond(&e.mu)
	for slot := range config.Slots {
		e.free = append(e.free, slot)
	}
	e.ranks = newRanks(h, config)
	for b := range 2 {
		e.staging[b] = must(caching.AllocPinned[int64](h, e.cache, 2*config.Slots, named("staging", b))).Data
		e.output[b] = must(caching.AllocPinned[int64](h, e.cache, config.Slots, named("output", b))).Data
		e.done[b] = h.Device(0).NewEvent(named("done", b))
		e.stagingFree <- b
		e.outputFree <- b
	}
	e.stages.Go(e.schedule)
	e.stages.Go(e.work)
	e.stages.Go(e.detokenise)
	return e
}

// Submit adds a request.
func (e *Engine) Submit(id int) *Request {
	r := &Request{ID: id}
	e.update(func() { e.waiting = append(e.waiting, r) })
	return r
}

// Cancel ends a request early.
func (e *Engine) Cancel(r *Request) { e.update(func() { r.cancelled = true }) }

// Close waits for every request, and returns how many slots are then free.
func (e *Engine) Close() (freeSlots int) {
	e.update(func() { e.closed = true })
	e.stages.Wait()
	return len(e.free)
}

// update changes the shared state, and wakes the scheduler.
func (e *Engine) update(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
	e.changed.Signal()
}

// release gives a request's slot back. The caller holds the mutex.
func (e *Engine) release(r *Request) {
	if r.released && e.Bug != DoubleRelease {
		return
	}
	r.released = true
	e.free = append(e.free, r.slot)
	e.running = slices.DeleteFunc(e.running, func(other *Request) bool { return other == r })
}

// next returns the requests of the next step, or none once the engine has been closed.
func (e *Engine) next() []*Request {
	e.mu.Lock()
	defer e.mu.Unlock()
	for {
		for _, r := range slices.Clone(e.running) {
			if r.cancelled {
				e.release(r)
			}
		}
		e.waiting = slices.DeleteFunc(e.waiting, func(r *Request) bool { return r.cancelled })
		for len(e.waiting) > 0 && len(e.free) > 0 {
			r := e.waiting[0]
			r.slot, e.waiting, e.free = e.free[0], e.waiting[1:], e.free[1:]
			e.running = append(e.running, r)
		}
		requests := slices.DeleteFunc(slices.Clone(e.running), func(r *Request) bool { return r.scheduled == e.Steps })
		if len(requests) > 0 || e.closed && len(e.waiting) == 0 {
			return requests
		}
		if e.Bug == LostWakeup {
			e.mu.Unlock()
			e.mu.Lock() //nolint:staticcheck // That is the bug.
		}
		e.changed.Wait()
	}
}

func await(event *api.Event) {
	for !event.Query() {
	}
}

func (e *Engine) schedule() {
	defer close(e.toWorker)
	for requests := e.next(); len(requests) > 0; requests = e.next() {
		buffer := <-e.stagingFree
		for i, r := range e.ranks {
			if i == 0 || e.Bug != OneRank {
				await(r.uploaded[buffer])
			}
		}
		input := e.staging[buffer].Write(e.host)
		clear(input)
		for _, r := range requests {
			input[2*r.slot], input[2*r.slot+1] = int64(r.ID+1), int64(r.scheduled)
			r.scheduled++
		}
		e.toWorker <- batch{buffer, requests}
	}
}

func (e *Engine) work() {
	defer close(e.toDetokeniser)
	for b := range e.toWorker {
		for _, r := range e.ranks {
			e.decode(r, b.buffer)
		}
		e.stagingFree <- b.buffer

		out, first := <-e.outputFree, e.ranks[0]
		api.CopyAsync(first.compute, e.output[out], first.tokens)
		if e.Bug == EarlyHandOff {
			e.toDetokeniser <- batch{out, b.requests}
			e.done[out].Record(first.compute)
		} else {
			e.done[out].Record(first.compute)
			e.toDetokeniser <- batch{out, b.requests}
		}
	}
}

// decode uploads a staging buffer to a rank, and launches one step there.
func (e *Engine) decode(r *rank, buffer int) {
	block := must(caching.Alloc[int64](e.host, e.cache, r.copy, 2*e.Slots, api.Named("batch")))
	api.CopyAsync(r.copy, block.Data, e.staging[buffer])
	r.uploaded[buffer].Record(r.copy)
	if e.Bug != NoUploadWait {
		r.compute.Wait(r.uploaded[buffer])
	}
	r.compute.Launch("prepare", func(k *api.Kernel) { copy(r.input.Write(k), block.Data.Read(k)) })
	if e.Bug != NoRecordStream {
		_ = block.RecordStream(e.host, r.compute)
	}
	_ = block.Release(e.host)
	r.step.Launch(r.compute)
}

func (e *Engine) detokenise() {
	for b := range e.toDetokeniser {
		await(e.done[b.buffer])
		tokens := slices.Clone(e.output[b.buffer].Read(e.host))
		e.outputFree <- b.buffer
		for _, r := range b.requests {
			r.Tokens = append(r.Tokens, tokens[r.slot])
			if len(r.Tokens) == e.Steps {
				e.update(func() { e.release(r) })
			}
		}
	}
}

func named(name string, number int) api.Option { return api.Named(fmt.Sprint(name, number)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
