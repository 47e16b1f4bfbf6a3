// Package inference measures the search's reach on a small inference engine with continuous batching.
//
//	client (main) -> inbox (mutex) -> scheduler -> chan -> worker -> chan -> detokeniser
//
// The scheduler admits requests to KV slots and fills one of two pinned staging
// buffers. The worker uploads it on each device's copy stream into a block of the
// caching allocator, and replays the decode graph (attention, all-reduce, sample) on
// each compute stream. The detokeniser polls for the tokens and frees the slots.
package inference

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/caching"
)

// bugs are those that can be planted.
var bugs = []string{
	// This one is in every schedule.
	"upload-wait", // compute does not wait for the upload
	// These show once a block or a staging buffer is used again.
	"record-stream", // the input block is released without RecordStream
	"one-rank",      // staging is refilled once rank 0 alone has uploaded it
	// These show only under some orders of the host threads.
	"early-handoff", // the detokeniser gets the batch before its event is recorded
	"lost-wakeup",   // the scheduler says that it sleeps in a second critical section
	"cancel",        // a cancel that meets a request's last step frees its slot twice
}

const (
	slots   = 2 // of the KV cache, and so the largest batch
	devices = 2
)

type config struct {
	requests, steps int
	bug             string
	metrics         string // "mutex" or "var" makes each thread bump a counter at each step
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type request struct {
	id, slot  int
	scheduled int     // the scheduler's
	tokens    []int64 // the detokeniser's
	cancelled bool    // under mu, as is released
	released  bool
}

type batch struct {
	buf  int
	reqs []*request
}

type rank struct {
	copy, compute             *api.Stream
	uploaded                  [2]*api.Event
	input, kv, logits, tokens api.Buffer[int64]
	decode                    *api.Graph
}

type engine struct {
	config
	cache   *caching.Allocator
	ranks   []*rank
	staging [2]api.Buffer[int64] // for each slot: request id + 1 (0 if idle), and position
	output  [2]api.Buffer[int64]
	done    [2]*api.Event

	mu               *api.Mutex
	waiting, running []*request
	free             []int
	closed, sleeping bool
	wake             *api.Chan[struct{}]

	toWorker, toDetok       *api.Chan[batch]
	stagingFree, outputFree *api.Chan[int]

	statsMu *api.Mutex
	counted int // under statsMu
	stats   *api.Var[int]
}

// The model: a token depends on the request, the position, and every rank's KV.
func attend(kv, last, id, pos int64, rank int) int64 {
	if pos == 0 {
		kv, last = 0, id
	}
	return (kv*3 + last*int64(rank+1) + pos) % 1009
}

func reference(id, steps int) (tokens []int64) {
	kv, last := make([]int64, devices), int64(0)
	for pos := range steps {
		var sum int64
		for r := range kv {
			kv[r] = attend(kv[r], last, int64(id+1), int64(pos), r)
			sum += kv[r]
		}
		last = sum % 97
		tokens = append(tokens, last)
	}
	return tokens
}

func newEngine(h *api.Host, c config) *engine {
	name := func(s string, i int) api.Option { return api.Named(s + strconv.Itoa(i)) }
	e := &engine{
		config: c, cache: caching.New(h),
		mu:          api.NewMutex(h, api.Named("mu")),
		wake:        api.NewChan[struct{}](h, 1, api.Named("wake")),
		toWorker:    api.NewChan[batch](h, 2, api.Named("toWorker")),
		toDetok:     api.NewChan[batch](h, 2, api.Named("toDetok")),
		stagingFree: api.NewChan[int](h, 2, api.Named("stagingFree")),
		outputFree:  api.NewChan[int](h, 2, api.Named("outputFree")),
		statsMu:     api.NewMutex(h, api.Named("statsMu")),
		stats:       api.NewVar(h, 0, api.Named("stats")),
	}
	for s := range slots {
		e.free = append(e.free, s)
	}
	var all []*api.Device
	for i := range devices {
		d := h.Device(i)
		all = append(all, d)
		r := &rank{
			copy: d.NewStream(name("copy", i)), compute: d.NewStream(name("compute", i)),
			input:  api.MustAlloc[int64](d, 2*slots, name("input", i)),
			kv:     api.MustAlloc[int64](d, slots, name("kv", i)),
			logits: api.MustAlloc[int64](d, slots, name("logits", i)),
			tokens: api.MustAlloc[int64](d, slots, name("tokens", i)),
		}
		for b := range 2 {
			r.uploaded[b] = d.NewEvent(name(fmt.Sprintf("uploaded%d_", i), b))
		}
		e.ranks = append(e.ranks, r)
	}
	for b := range 2 {
		e.staging[b] = must(caching.AllocPinned[int64](h, e.cache, 2*slots, name("staging", b))).Data
		e.output[b] = must(caching.AllocPinned[int64](h, e.cache, slots, name("output", b))).Data
		e.done[b] = all[0].NewEvent(name("done", b))
		_ = e.stagingFree.Send(b)
		_ = e.outputFree.Send(b)
	}
	e.capture(h, api.NewComm(h, all, api.Named("tp")))
	return e
}

func (e *engine) capture(h *api.Host, comm *api.Comm) {
	for i, r := range e.ranks {
		_ = r.compute.BeginCapture(api.CaptureGlobal)
		r.compute.Launch("attention", func(k *api.Kernel) {
			in, logits := r.input.Read(k), r.logits.Write(k)
			for s := range logits {
				logits[s] = 0
				if id, pos := in[2*s], in[2*s+1]; id != 0 { // the footprint depends on the batch
					kv := r.kv.Slice(s, s+1).Write(k)
					kv[0] = attend(kv[0], r.tokens.Slice(s, s+1).Read(k)[0], id, pos, i)
					logits[s] = kv[0]
				}
			}
		})
	}
	_ = h.Group(func() error {
		for _, r := range e.ranks {
			_ = api.AllReduce(comm, r.compute, r.logits, r.logits, api.Sum)
		}
		return nil
	})
	for i, r := range e.ranks {
		r.compute.Launch("sample", func(k *api.Kernel) {
			tokens := r.tokens.Write(k)
			for s, l := range r.logits.Read(k) {
				tokens[s] = l % 97
			}
		})
		r.decode = must(r.compute.EndCapture(api.Named("decode" + strconv.Itoa(i))))
	}
}

func (e *engine) await(ev *api.Event) {
	for !ev.Query() {
	}
}

func (e *engine) count() {
	switch e.metrics {
	case "mutex":
		e.statsMu.Lock()
		e.counted++
		e.statsMu.Unlock()
	case "var":
		e.stats.Update(func(n *int) { *n++ })
	}
}

// update changes the shared state and wakes the scheduler.
func (e *engine) update(f func()) {
	e.mu.Lock()
	f()
	asleep := e.sleeping
	e.sleeping = false
	e.mu.Unlock()
	if asleep {
		_ = e.wake.Send(struct{}{})
	}
}

// release gives a request's KV slot back. The caller holds mu.
func (e *engine) release(r *request) {
	if r.released && e.bug != "cancel" {
		return
	}
	r.released = true
	e.free = append(e.free, r.slot)
	e.running = slices.DeleteFunc(e.running, func(o *request) bool { return o == r })
}

// next returns the requests of the next step, or none at shutdown.
func (e *engine) next() []*request {
	for {
		e.mu.Lock()
		for _, r := range slices.Clone(e.running) {
			if r.cancelled {
				e.release(r)
			}
		}
		e.waiting = slices.DeleteFunc(e.waiting, func(r *request) bool { return r.cancelled })
		for len(e.waiting) > 0 && len(e.free) > 0 {
			r := e.waiting[0]
			r.slot, e.waiting, e.free = e.free[0], e.waiting[1:], e.free[1:]
			e.running = append(e.running, r)
		}
		reqs := slices.DeleteFunc(slices.Clone(e.running), func(r *request) bool { return r.scheduled == e.steps })
		if len(reqs) > 0 || e.closed && len(e.waiting) == 0 {
			e.mu.Unlock()
			return reqs
		}
		if e.bug == "lost-wakeup" {
			e.mu.Unlock()
			e.mu.Lock()
		}
		e.sleeping = true
		e.mu.Unlock()
		e.wake.Receive()
	}
}

func (e *engine) scheduler(h *api.Host) {
	defer func() { _ = e.toWorker.Close() }()
	for reqs := e.next(); len(reqs) > 0; reqs = e.next() {
		buf, _ := e.stagingFree.Receive()
		for i, r := range e.ranks {
			if i == 0 || e.bug != "one-rank" {
				e.await(r.uploaded[buf])
			}
		}
		in := e.staging[buf].Write(h)
		clear(in)
		for _, r := range reqs {
			in[2*r.slot], in[2*r.slot+1] = int64(r.id+1), int64(r.scheduled)
			r.scheduled++
		}
		_ = e.toWorker.Send(batch{buf, reqs})
		e.count()
	}
}

func (e *engine) worker(h *api.Host) {
	defer func() { _ = e.toDetok.Close() }()
	for b, ok := e.toWorker.Receive(); ok; b, ok = e.toWorker.Receive() {
		for _, r := range e.ranks {
			block := must(caching.Alloc[int64](h, e.cache, r.copy, 2*slots, api.Named("batch")))
			landing := block.Data
			api.CopyAsync(r.copy, landing, e.staging[b.buf])
			r.uploaded[b.buf].Record(r.copy)
			if e.bug != "upload-wait" {
				r.compute.Wait(r.uploaded[b.buf])
			}
			r.compute.Launch("prepare", func(k *api.Kernel) { copy(r.input.Write(k), landing.Read(k)) })
			if e.bug != "record-stream" {
				_ = block.RecordStream(h, r.compute)
			}
			_ = block.Release(h)
			r.decode.Launch(r.compute)
		}
		_ = e.stagingFree.Send(b.buf)

		out, _ := e.outputFree.Receive()
		first := e.ranks[0]
		api.CopyAsync(first.compute, e.output[out], first.tokens)
		if e.bug == "early-handoff" {
			_ = e.toDetok.Send(batch{out, b.reqs})
			e.done[out].Record(first.compute)
		} else {
			e.done[out].Record(first.compute)
			_ = e.toDetok.Send(batch{out, b.reqs})
		}
		e.count()
	}
}

func (e *engine) detokeniser(h *api.Host) {
	for b, ok := e.toDetok.Receive(); ok; b, ok = e.toDetok.Receive() {
		e.await(e.done[b.buf])
		tokens := slices.Clone(e.output[b.buf].Read(h))
		_ = e.outputFree.Send(b.buf)
		for _, r := range b.reqs {
			if r.tokens = append(r.tokens, tokens[r.slot]); len(r.tokens) == e.steps {
				e.update(func() { e.release(r) })
			}
		}
		e.count()
	}
}

func (c config) program(h *api.Host) {
	e := newEngine(h, c)
	var reqs []*request
	client := func() {
		for id := range c.requests {
			r := &request{id: id}
			reqs = append(reqs, r)
			e.update(func() { e.waiting = append(e.waiting, r) })
		}
		if c.bug == "cancel" {
			e.update(func() { reqs[0].cancelled = true })
		}
		e.update(func() { e.closed = true })
	}
	threads := []*api.Thread{
		h.Go(e.scheduler, api.Named("scheduler")),
		h.Go(e.worker, api.Named("worker")),
		h.Go(e.detokeniser, api.Named("detokeniser")),
	}
	client()
	for _, t := range threads {
		t.Join()
	}
	for _, r := range reqs {
		want := reference(r.id, c.steps)
		if r.cancelled {
			want = want[:len(r.tokens)]
		}
		if !slices.Equal(want, r.tokens) {
			h.Errorf("request %d: tokens %v, want %v", r.id, r.tokens, want)
		}
	}
	if len(e.free) != slots {
		h.Errorf("free slots %v, want %d of them", e.free, slots)
	}
}
