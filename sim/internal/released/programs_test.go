package released

import (
	"errors"
	"fmt"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/caching"
	"github.com/streamsim/streamsim/sim"
)

// programs are the Go programs that the stored tokens replay. None may change.
var programs = map[string]sim.Program{
	"threads":           threads,
	"locks":             locks,
	"poll-event":        pollEvent,
	"poll-gives-up":     pollGivesUp,
	"poll-two":          pollTwo,
	"poll-variable":     pollVariable,
	"poll-under-lock":   pollUnderLock,
	"poll-for-ever":     pollForEver,
	"callbacks":         callbacks,
	"frees":             frees,
	"stream-ordered":    streamOrdered,
	"pageable":          pageable,
	"default-stream":    defaultStream,
	"allocator":         allocator,
	"allocator-threads": allocatorThreads,
	"graph":             graph,
	"unsafe-in-capture": unsafeInCapture,
	"collectives":       collectives,
	"groups":            groups,
	"faults":            faults,
	"mistakes":          mistakes,
}

type buffer = api.Buffer[int64]

func set(b buffer, value int64) func(*api.Kernel) {
	return func(k *api.Kernel) { b.Write(k)[0] = value }
}

func add(dst, src buffer) func(*api.Kernel) {
	return func(k *api.Kernel) { dst.Write(k)[0] += src.Read(k)[0] }
}

func cell(d *api.Device, name string, kind api.MemoryKind) buffer {
	return api.MustAlloc[int64](d, 1, api.Named(name), api.In(kind))
}

func twoStreams(d *api.Device) (a, b *api.Stream) {
	return d.NewStream(api.Named("a")), d.NewStream(api.Named("b"))
}

func observeCode(h *api.Host, name string, err error) {
	code, _ := errors.AsType[api.Code](err)
	h.Observe(name, int64(code))
}

func threads(h *api.Host) {
	total, ready, results := api.NewVar(h, int64(0)), api.NewFlag(h), api.NewChan[int64](h, 1)
	handoff := api.NewChan[int64](h, 0)
	s, x := h.Device(0).NewStream(), cell(h.Device(0), "x", api.Pinned)
	var all []*api.Thread
	for i := range int64(2) {
		all = append(all, h.Go(func(*api.Host) {
			ready.Await()
			total.Store(total.Load() + 1)
			s.Launch("set", set(x, i+1))
			_ = results.Send(i)
		}))
	}
	h.Go(func(*api.Host) { _ = handoff.Send(7) })
	ready.Signal()
	first, _ := results.Receive()
	handed, _ := handoff.Receive()
	for _, t := range all {
		t.Join()
	}
	s.Synchronize()
	h.Observe("first", first+handed)
	h.Observe("total", total.Load())
	h.Observe("x", x.Read(h)[0])
}

func locks(h *api.Host) {
	first, second := api.NewMutex(h, api.Named("first")), api.NewMutex(h, api.Named("second"))
	both := func(outer, inner *api.Mutex) {
		outer.Lock()
		inner.Lock()
		inner.Unlock()
		outer.Unlock()
	}
	other := h.Go(func(*api.Host) { both(second, first) }, api.Named("other"))
	both(first, second)
	other.Join()
}

func pollEvent(h *api.Host) {
	s, x := h.Device(0).NewStream(), cell(h.Device(0), "x", api.Pinned)
	s.Launch("one", set(x, 1))
	s.Launch("two", set(x, 2))
	done, polls := s.Record(), int64(0)
	for !done.Query() {
		polls++
	}
	h.Observe("polls", polls)
	h.Observe("x", x.Read(h)[0])
}

func pollGivesUp(h *api.Host) {
	s, x := h.Device(0).NewStream(api.Named("s")), cell(h.Device(0), "x", api.Pinned)
	for _, limit := range []int64{20, 150} {
		s.Launch("set", set(x, limit))
		polls := int64(0)
		for polls < limit && !s.Query() {
			polls++
		}
		h.Observe(fmt.Sprint("polls", limit), polls)
		h.Observe(fmt.Sprint("x", limit), x.Read(h)[0])
	}
}

func pollTwo(h *api.Host) {
	a, b := twoStreams(h.Device(0))
	a.Launch("x", set(cell(h.Device(0), "x", api.DeviceMemory), 1))
	b.Launch("y", set(cell(h.Device(0), "y", api.DeviceMemory), 1))
	events := []*api.Event{a.Record(), b.Record()}
	for i := 0; ; i++ {
		if events[i%2].Query() {
			h.Observe("polls", int64(i))
			return
		}
	}
}

func pollVariable(h *api.Host) {
	turn, s := api.NewVar(h, 0), h.Device(0).NewStream()
	s.Callback("first", func(*api.Host) { turn.Store(1) })
	h.Go(func(*api.Host) {
		for turn.Load() != 1 {
		}
		turn.Store(2)
	})
	loads := int64(0)
	for turn.Load() != 2 {
		loads++
	}
	h.Observe("loads", loads)
}

func pollUnderLock(h *api.Host) {
	s, lock := h.Device(0).NewStream(), api.NewMutex(h)
	s.Launch("set", set(cell(h.Device(0), "x", api.DeviceMemory), 1))
	rounds := int64(0)
	for done := false; !done && rounds < 12; rounds++ {
		lock.Lock()
		done = s.Query()
		lock.Unlock()
	}
	h.Observe("rounds", rounds)
}

func pollForEver(h *api.Host) {
	s, never := h.Device(0).NewStream(api.Named("s")), api.NewFlag(h, api.Named("never"))
	s.Callback("stuck", func(*api.Host) { never.Await() })
	for !s.Query() {
	}
}

func callbacks(h *api.Host) {
	a, b := twoStreams(h.Device(0))
	second, order := api.NewFlag(h, api.Named("second")), api.NewVar(h, int64(0))
	a.Callback("waits", func(*api.Host) {
		second.Await()
		order.Update(func(n *int64) { *n = *n*10 + 1 })
	})
	b.Callback("signals", func(*api.Host) {
		second.Signal()
		order.Update(func(n *int64) { *n = *n*10 + 2 })
	})
	h.Device(0).Synchronize()
	h.Observe("order", order.Load())
}

func frees(h *api.Host) {
	d := h.Device(0)
	a, b := twoStreams(d)
	x, staging, plain := cell(d, "x", api.DeviceMemory), cell(d, "staging", api.Pinned), cell(d, "plain", api.Pageable)
	freed := api.NewFlag(h, api.Named("freed"))
	a.Launch("set", set(x, 1))
	api.CopyAsync(a, staging, x)
	b.Callback("waits", func(*api.Host) { freed.Await() })
	_ = plain.Free()
	_ = x.Free()
	_ = staging.Free()
	freed.Signal()
	d.Synchronize()
}

func streamOrdered(h *api.Host) {
	a, b := twoStreams(h.Device(0))
	x, _ := api.AllocAsync[int64](a, 1, api.Named("x"))
	b.Launch("early", set(x, 1))
	if b.Query() {
		a.Launch("late", set(x, 2))
	}
	_ = x.FreeAsync(a)
}

func pageable(h *api.Host) {
	d := h.Device(0)
	a, b := twoStreams(d)
	x, y := cell(d, "x", api.DeviceMemory), cell(h.Device(1), "y", api.DeviceMemory)
	in, out := cell(d, "in", api.Pageable), cell(d, "out", api.Pageable)
	in.Write(h)[0] = 1
	a.Launch("clear", set(x, 0))
	api.CopyAsync(a, x, in)
	in.Write(h)[0] = 2
	api.CopyAsync(a, out, x)
	h.Observe("out", out.Read(h)[0])
	api.Copy(h, x, in)
	api.CopyAsync(b, out, x)
	_ = api.CopyPeer(h, y, x)
	back := []int64{0}
	api.Download(h, back, y)
	h.Observe("back", back[0])
}

func defaultStream(h *api.Host) {
	d := h.Device(0)
	blocking, x := d.NewStream(api.Blocking()), cell(d, "x", api.Managed)
	other := h.Go(func(h *api.Host) {
		h.UsePerThreadDefault(true)
		d.PerThreadStream().Launch("own", set(x, 3))
	})
	start := blocking.Record(api.Timing())
	blocking.Launch("first", set(x, 1))
	api.Fill(h, x, 2)
	end := blocking.Record(api.Timing())
	end.Synchronize()
	elapsed, _ := end.Since(start)
	other.Join()
	h.Observe("elapsed", int64(elapsed))
}

func allocator(h *api.Host) {
	cache := caching.New(h)
	a, b := twoStreams(h.Device(0))
	for round := range 3 {
		x, _ := caching.Alloc[int64](h, cache, a, 64, api.Named(fmt.Sprint("x", round)))
		h.Observe(fmt.Sprint("address", round), x.Address())
		b.Wait(a.Record())
		api.FillAsync(a, x.Data.Slice(0, 1), 1)
		api.FillAsync(b, x.Data.Slice(0, 1+round%2).Slice(round%2, 1+round%2), 2)
		if round != 1 {
			_ = x.RecordStream(h, b)
		}
		_ = x.Release(h)
	}
	_ = cache.EmptyCache(h)
}

func allocatorThreads(h *api.Host) {
	cache := caching.New(h)
	upload := func(h *api.Host, name string) {
		s := h.Device(0).NewStream(api.Named(name))
		staging, _ := caching.AllocPinned[int64](h, cache, 8)
		x, _ := caching.Alloc[int64](h, cache, s, 8)
		staging.Data.Write(h)[0] = 1
		api.CopyAsync(s, x.Data, staging.Data)
		_ = staging.RecordStream(h, s)
		h.Observe(name, staging.Address())
		_ = staging.Release(h)
		_ = x.Release(h)
	}
	other := h.Go(func(h *api.Host) { upload(h, "other") })
	upload(h, "main")
	other.Join()
	_ = cache.EmptyPinnedCache(h)
}

func graph(h *api.Host) {
	d := h.Device(0)
	a, b := twoStreams(d)
	x, y, sum := cell(d, "x", api.DeviceMemory), cell(d, "y", api.DeviceMemory), cell(d, "sum", api.Pinned)
	calls := api.NewVar(h, int64(0))
	_ = a.BeginCapture(api.CaptureGlobal)
	b.Wait(a.Record())
	scratch, _ := api.AllocAsync[int64](a, 1, api.Named("scratch"))
	a.Launch("scratch", set(scratch, 1))
	a.Launch("x", add(x, scratch))
	_ = scratch.FreeAsync(a)
	b.Launch("y", set(y, 10))
	b.Callback("count", func(*api.Host) { calls.Update(func(n *int64) { *n++ }) })
	a.Wait(b.Record())
	a.Launch("sum x", add(sum, x))
	a.Launch("sum y", add(sum, y))
	g, _ := a.EndCapture()
	g.Launch(a)
	g.Launch(b)
	h.Observe("calls", calls.Load())
	a.Synchronize()
	h.Observe("sum", sum.Read(h)[0])
}

func unsafeInCapture(h *api.Host) {
	d := h.Device(0)
	s, x := d.NewStream(), cell(d, "x", api.DeviceMemory)
	for i, mode := range []api.CaptureMode{api.CaptureGlobal, api.CaptureThreadLocal, api.CaptureRelaxed} {
		idle, spare := d.NewStream(), cell(d, "spare", api.DeviceMemory)
		old := idle.Record()
		other := h.Go(func(h *api.Host) {
			try := func(name string, call func() error) { observeCode(h, fmt.Sprint(name, i), h.Try(call)) }
			try("query", old.Poll)
			try("sync", idle.Synchronize)
			try("free", func() error { return spare.Free() })
			try("alloc", func() error {
				_, err := api.Alloc[int64](d, 1)
				return err
			})
		})
		_ = s.BeginCapture(mode)
		observeCode(h, fmt.Sprint("launch", i), h.Try(func() error { return s.Launch("set", set(x, 1)) }))
		observeCode(h, fmt.Sprint("end", i), h.Try(func() error {
			_, err := s.EndCapture()
			return err
		}))
		other.Join()
	}
}

type rank struct {
	stream *api.Stream
	data   buffer
}

func twoRanks(h *api.Host) (ranks [2]rank, first, second *api.Comm) {
	devices := []*api.Device{h.Device(0), h.Device(1)}
	for i, d := range devices {
		ranks[i] = rank{d.NewStream(api.Named(fmt.Sprint("s", i))), cell(d, fmt.Sprint("data", i), api.DeviceMemory)}
		ranks[i].stream.Launch("set", set(ranks[i].data, int64(i+1)))
	}
	return ranks, api.NewComm(h, devices, api.Named("first")), api.NewComm(h, devices, api.Named("second"))
}

func (r rank) reduce(c *api.Comm) error { return api.AllReduce(c, r.stream, r.data, r.data, api.Sum) }

func (r rank) observe(h *api.Host) {
	r.stream.Synchronize()
	value := []int64{0}
	api.Download(h, value, r.data)
	h.Observe("data", value[0])
}

func collectives(h *api.Host) {
	ranks, first, second := twoRanks(h)
	other := h.Go(func(*api.Host) {
		_ = ranks[1].reduce(first)
		_ = api.Broadcast(second, ranks[1].stream, ranks[1].data, 1)
	})
	_ = ranks[0].reduce(first)
	_ = api.Broadcast(second, ranks[0].stream, ranks[0].data, 1)
	other.Join()
	for _, r := range ranks {
		_ = r.reduce(first)
	}
	ranks[0].observe(h)
}

func groups(h *api.Host) {
	ranks, first, second := twoRanks(h)
	_ = h.Group(func() error {
		return errors.Join(ranks[0].reduce(first), ranks[1].reduce(first))
	})
	_ = h.Group(func() error {
		return errors.Join(
			api.Send(second, ranks[1].stream, ranks[1].data, 0),
			api.Receive(second, ranks[0].stream, ranks[0].data, 1))
	})
	ranks[0].observe(h)
}

func faults(h *api.Host) {
	d := h.Device(0)
	s := d.NewStream()
	var x buffer
	observeCode(h, "alloc", h.Try(func() (err error) {
		x, err = api.Alloc[int64](d, 1, api.Named("x"))
		return err
	}))
	if x.IsNil() {
		return
	}
	observeCode(h, "launch", h.Try(func() error { return s.Launch("work", set(x, 1)) }))
	observeCode(h, "query", h.Try(s.Poll))
	observeCode(h, "sync", h.Try(s.Synchronize))
	observeCode(h, "free", h.Try(func() error { return x.Free() }))
}

func mistakes(h *api.Host) {
	d := h.Device(0)
	a, b := twoStreams(d)
	x, unwritten := cell(d, "x", api.DeviceMemory), cell(d, "unwritten", api.DeviceMemory)
	h.Go(func(*api.Host) { b.Destroy() }, api.Named("destroyer"))
	b.Launch("reads", add(x, unwritten))
	h.Go(func(*api.Host) { panic("a thread gives up") }, api.Named("quitter"))
	h.Errorf("expected %d,\nfound %d", 1, 2)
	a.Launch("panics", func(*api.Kernel) { panic("a kernel gives up") })
}
