package api_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/caching"
	"github.com/streamsim/streamsim/sim"
)

// capture returns the graph of what f enqueues on s.
func capture(s *api.Stream, f func()) *api.Graph {
	_ = s.BeginCapture(api.CaptureGlobal)
	f()
	return must(s.EndCapture(api.Named("g")))
}

func begin(s *api.Stream) { _ = s.BeginCapture(api.CaptureGlobal) }

func status(s *api.Stream) api.CaptureStatus {
	_, status := s.Capture()
	return status
}

// spoils is rejects for a call that also invalidates the capture on stream a (A49).
func (c checker) spoils(code api.Code, p func(*rig) error) sim.Finding {
	c.Helper()
	c.verified(func(r *rig) {
		r.Expect(code, func() error { return p(r) })
		assert.Equal(r, api.CaptureInvalidated, status(r.a))
	})
	return c.rejects(code, p)
}

func TestA43_CapturedWorkRunsAtEachLaunch(t *testing.T) {
	result := both(t).verified(func(r *rig) {
		g := capture(r.a, func() {
			assert.Equal(r, api.Capturing, status(r.a))
			api.FillAsync(r.a, r.y, 5)
			api.CopyAsync(r.a, r.x, r.pageable)
			r.a.Launch("add", add(r.x, 10))
			api.CopyAsync(r.a, r.pinned, r.x)
		})
		assert.Equal(r, api.NotCapturing, status(r.a))
		r.a.Launch("nothing has run", expect(r.y, 0))
		for i := range int64(2) {
			r.pageable.Write(r)[0] = i
			g.Launch(r.a)
			r.a.Synchronize()
			assert.Equal(r, 10+i, r.pinned.Read(r)[0])
		}
		r.a.Launch("filled", expect(r.y, 5))
	})
	assert.EqualValues(t, 1, result.Executions)

	// The graph keeps the buffer that it was captured with.
	both(t).finds(trace.UseAfterFree, func(r *rig) {
		g := capture(r.a, func() {
			r.a.Launch("write", set(r.x, 1)) // here
		})
		_ = r.x.Free() // here
		r.x = alloc(r.dev, 1)
		g.Launch(r.a)
	})

	both(t).rejects(api.ErrCaptureUnsupported, func(r *rig) error {
		return legacy(r).BeginCapture(api.CaptureGlobal) // here
	})
	both(t).spoils(api.ErrIllegalState, func(r *rig) error {
		begin(r.a)
		return r.a.BeginCapture(api.CaptureGlobal) // here
	})

	// Another thread's work is captured if it falls between the two calls.
	both(t).observes([]int64{1, 2}, func(r *rig) {
		other := r.Go(func(*api.Host) { r.a.Launch("add", add(r.pinned, 1)) })
		g := capture(r.a, func() {})
		other.Join()
		g.Launch(r.a)
		g.Launch(r.a)
		r.a.Synchronize()
		r.Observe("r", r.pinned.Read(r)[0])
	})
}

func TestA44_ForkAndJoin(t *testing.T) {
	both(t).verified(func(r *rig) {
		third := r.peer.NewStream()
		capture(r.a, func() {
			r.a.Launch("root", set(r.pinned, 1))
			r.b.Wait(r.a.Record())
			assert.Equal(r, api.Capturing, status(r.b))
			r.a.Launch("left", set(r.x, 2))
			r.b.Launch("right", set(r.y, 3))
			third.Wait(r.b.Record())
			third.Launch("below right", add(r.pinned, 1))
			r.a.Wait(third.Record())
			r.a.Launch("joined", func(k *api.Kernel) { assert.EqualValues(k, 7, r.x.Read(k)[0]+r.y.Read(k)[0]+r.pinned.Read(k)[0]) })
		}).Launch(r.a)
		assert.Equal(r, api.NotCapturing, status(r.b))
	})
	f := both(t).rejects(api.ErrCaptureUnjoined, func(r *rig) error {
		begin(r.a)
		r.b.Wait(r.a.Record())
		r.a.Wait(r.b.Record())
		r.b.Launch("after the join", idle)
		g, err := r.a.EndCapture() // here
		assert.Nil(r, g)
		assert.Equal(r, api.NotCapturing, status(r.b))
		return err
	})
	assert.Contains(t, f.Summary, "stream b is in the capture, and stream a has not waited for an event recorded at its end")
}

func TestA45_EndWhereItBegan(t *testing.T) {
	both(t).spoils(api.ErrCaptureUnmatched, func(r *rig) error {
		begin(r.a)
		r.b.Wait(r.a.Record())
		return errorOf(r.b.EndCapture()) // here
	})
	for _, mode := range []api.CaptureMode{api.CaptureGlobal, api.CaptureThreadLocal} {
		both(t).spoils(api.ErrCaptureWrongThread, func(r *rig) error {
			r.Go(func(*api.Host) { _ = r.a.BeginCapture(mode) }).Join()
			return errorOf(r.a.EndCapture()) // here
		})
	}
	both(t).verified(func(r *rig) {
		r.Go(func(*api.Host) { _ = r.a.BeginCapture(api.CaptureRelaxed) }).Join()
		r.Expect(api.ErrInvalidValue, func() error { return errorOf(r.a.EndCapture(api.Timing())) })
		must(r.a.EndCapture())
	})
	both(t).rejects(api.ErrIllegalState, func(r *rig) error {
		return errorOf(r.a.EndCapture()) // here
	})
}

func TestA46_AStreamThatHasJoinedACaptureMayBeDestroyed(t *testing.T) {
	both(t).verified(func(r *rig) {
		capture(r.a, func() {
			r.b.Wait(r.a.Record())
			r.b.Launch("write", set(r.x, 7))
			r.a.Wait(r.b.Record())
			assert.NoError(r, r.b.Destroy())
		}).Launch(r.a)
		r.a.Launch("check", expect(r.x, 7))
	})
}

func TestA46_NoSyncOrQueryInACapture(t *testing.T) {
	unsupported := []func(*rig) error{
		func(r *rig) error { begin(r.a); return r.a.Synchronize() },                           // here
		func(r *rig) error { begin(r.a); return r.a.Poll() },                                  // here
		func(r *rig) error { begin(r.a); return r.dev.Synchronize() },                         // here
		func(r *rig) error { begin(r.a); return r.a.Destroy() },                               // here
		func(r *rig) error { g := capture(r.b, func() {}); begin(r.a); return g.Launch(r.a) }, // here
	}
	for _, p := range unsupported {
		assert.Equal(t, "A46", both(t).spoils(api.ErrCaptureUnsupported, p).Rule)
	}
	both(t).spoils(api.ErrCapturedEvent, func(r *rig) error {
		begin(r.a)
		return r.a.Record().Synchronize() // here
	})
	both(t).spoils(api.ErrCapturedEvent, func(r *rig) error {
		begin(r.a)
		return r.a.Record().Poll() // here
	})
	both(t).verified(func(r *rig) {
		before := r.a.Record()
		_ = r.a.BeginCapture(api.CaptureRelaxed)
		assert.NoError(r, errors.Join(r.b.Synchronize(), r.peer.Synchronize(), before.Synchronize(), errorOf(r.a.EndCapture())))
	})

	// Another thread's sync may fall inside.
	both(t).observes([]int64{0, 1}, func(r *rig) {
		r.Go(func(h *api.Host) { _ = h.Try(r.dev.Synchronize) })
		begin(r.a)
		r.Observe("r", bit(r.Try(func() error { return errorOf(r.a.EndCapture()) }) == nil))
	})
}

func TestA46_NoLegacyStreamWhileABlockingStreamCaptures(t *testing.T) {
	blocking := func(r *rig) { r.a = r.dev.NewStream(api.Blocking()); begin(r.a) }
	for _, p := range []func(*rig) error{
		func(r *rig) error { blocking(r); return legacy(r).Launch("k", idle) },         // here
		func(r *rig) error { blocking(r); return legacy(r).Synchronize() },             // here
		func(r *rig) error { blocking(r); return api.Copy(r.Host, r.pinned, r.x) },     // here
		func(r *rig) error { blocking(r); return api.Upload(r.Host, r.x, []int64{1}) }, // here
		func(r *rig) error { begin(r.a); return legacy(r).Wait(r.a.Record()) },         // here
	} {
		both(t).spoils(api.ErrCaptureImplicit, p)
	}
	both(t).verified(func(r *rig) {
		capture(r.a, func() { api.Copy(r.Host, r.pinned, r.x) })
		capture(r.peer.NewStream(api.Blocking()), func() { api.Copy(r.Host, r.pinned, r.x) })
	})
	both(t).observes([]int64{0, 1}, func(r *rig) {
		r.Go(func(h *api.Host) { _ = h.Try(func() error { return api.Fill(h, r.x, 1) }) })
		blocking(r)
		r.Observe("r", bit(r.Try(func() error { return errorOf(r.a.EndCapture()) }) == nil))
	})
}

func TestA47_WaitsStayInsideTheCapture(t *testing.T) {
	both(t).spoils(api.ErrCaptureMerge, func(r *rig) error {
		begin(r.a)
		begin(r.b)
		return r.a.Wait(r.b.Record()) // here
	})
	both(t).spoils(api.ErrCaptureIsolation, func(r *rig) error {
		begin(r.a)
		return r.a.Wait(r.b.Record()) // here
	})
	both(t).rejects(api.ErrCapturedEvent, func(r *rig) error {
		e := r.dev.NewEvent()
		capture(r.a, func() { e.Record(r.a) })
		return r.b.Wait(e) // here
	})

	// An external wait is for the record that is current at the launch.
	both(t).needsFix(trace.Race, func(r *rig) {
		e := r.b.Record()
		g := capture(r.a, func() {
			r.a.Wait(e, api.External())
			r.a.Launch("read", read(r.x)) // here
		})
		r.b.Launch("write", set(r.x, 1)) // here
		if r.fixed {
			e.Record(r.b)
		}
		g.Launch(r.a)
	})
	f := both(t).rejects(api.ErrInvalidHandle, func(r *rig) error {
		e := r.b.Record(api.Named("e"))
		g := capture(r.a, func() { r.a.Wait(e, api.External()) })
		e.Destroy()
		return g.Launch(r.a) // here
	})
	assert.Contains(t, f.Summary, "graph g waits for event e, which has been destroyed")
}

func TestA48_UnsafeCallsAndModes(t *testing.T) {
	const global, local, relaxed = api.CaptureGlobal, api.CaptureThreadLocal, api.CaptureRelaxed
	for _, c := range []struct {
		capture, caller       api.CaptureMode
		sameFails, otherFails bool
	}{
		{global, global, true, true}, {local, global, true, false}, {relaxed, global, false, false},
		{global, local, true, false}, {local, local, true, false}, {global, relaxed, false, false},
	} {
		fails := func(r *rig, h *api.Host, unsafe func() error) bool {
			assert.Equal(h, global, h.ExchangeCaptureMode(c.caller))
			defer h.ExchangeCaptureMode(global)
			err := h.Try(unsafe)
			assert.Equal(h, err != nil, status(r.a) == api.CaptureInvalidated)
			return errors.Is(err, api.ErrCaptureUnsupported)
		}
		driver(t).verified(func(r *rig) {
			_ = r.a.BeginCapture(c.capture)
			assert.Equal(r, c.sameFails, fails(r, r.Host, func() error { return r.x.Free() }), c)
			_ = r.Try(func() error { return errorOf(r.a.EndCapture()) })
		})
		driver(t).verified(func(r *rig) {
			_ = r.a.BeginCapture(c.capture)
			r.Go(func(h *api.Host) {
				assert.Equal(h, c.otherFails, fails(r, h, func() error { return errorOf(api.Alloc[byte](r.peer, 1)) }), c)
			}).Join()
			_ = r.Try(func() error { return errorOf(r.a.EndCapture()) })
		})
	}
	both(t).spoils(api.ErrCaptureUnsupported, func(r *rig) error {
		begin(r.a)
		must(api.Alloc[byte](r.dev, 1, api.In(api.Pageable)))
		return errorOf(api.Alloc[byte](r.dev, 1, api.In(api.Pinned))) // here
	})
	both(t).needsFix(trace.Misuse, func(r *rig) {
		r.Go(func(*api.Host) { _, _ = api.Alloc[byte](r.dev, 1) }) // here
		if r.fixed {
			_ = r.a.BeginCapture(local)
		} else {
			_ = r.a.BeginCapture(global)
		}
		_, _ = r.a.EndCapture() // here
	})
}

func TestA48_QueriesAndSyncsAreUnsafe(t *testing.T) {
	for _, p := range []func(*rig) error{
		func(r *rig) error { e := r.b.Record(); begin(r.a); return e.Poll() },                              // here
		func(r *rig) error { e := r.b.Record(); begin(r.a); return e.Synchronize() },                       // here
		func(r *rig) error { begin(r.a); return r.b.Poll() },                                               // here
		func(r *rig) error { begin(r.a); return r.b.Synchronize() },                                        // here
		func(r *rig) error { g := capture(r.b, func() {}).Clone(); begin(r.a); return g.Destroy() },        // here
		func(r *rig) error { g := capture(r.b, func() {}); g.Launch(r.b); begin(r.a); return g.Destroy() }, // here
	} {
		assert.Equal(t, "A48", both(t).spoils(api.ErrCaptureUnsupported, p).Rule)
	}
	both(t).verified(func(r *rig) {
		neverLaunched := capture(r.b, func() {})
		capture(r.a, func() { assert.NoError(r, neverLaunched.Destroy()) })
	})

	// A watchdog's query may fall inside another thread's capture.
	both(t).needsFix(trace.Misuse, func(r *rig) {
		earlier := r.b.Record()
		r.Go(func(h *api.Host) {
			if r.fixed {
				h.ExchangeCaptureMode(api.CaptureThreadLocal)
			}
			earlier.Query() // here
		})
		begin(r.a)
		_, _ = r.a.EndCapture() // here
	})
}

func TestA43_CaptureMustEnd(t *testing.T) {
	f := both(t).needsFix(trace.Misuse, func(r *rig) {
		_ = r.a.BeginCapture(api.CaptureGlobal) // here
		r.a.Launch("never runs", idle)
		if r.fixed {
			must(r.a.EndCapture())
		}
	})
	assert.Contains(t, f.Summary, "the capture on stream a is never ended")
}

func TestA44_WideForksAndJoins(t *testing.T) {
	const width = 20
	program := func(skipped int) sim.Program {
		return func(h *api.Host) {
			dev := h.Device(0)
			origin, x := dev.NewStream(), alloc(dev, width)
			capture(origin, func() {
				for round := range 2 {
					fork := origin.Record()
					for i := range width {
						s, cell := dev.NewStream(), (i+round)%width
						s.Wait(fork)
						s.Launch("add", add(x.Slice(cell, cell+1), 1))
						if round == 0 && i == skipped {
							defer origin.Wait(s.Record())
						} else {
							origin.Wait(s.Record())
						}
					}
				}
			}).Launch(origin)
		}
	}
	assert.Equal(t, sim.Verified, sim.Check(program(-1)).Verdict)
	for skipped := range width {
		assert.Equal(t, []trace.Kind{trace.Race}, kinds(sim.Run(program(skipped))), skipped)
	}
}

func TestA49_IllegalCallInvalidatesTheCapture(t *testing.T) {
	spoil := func(r *rig) *api.Event {
		begin(r.a)
		r.a.Launch("captured", set(r.x, 1))
		e := r.a.Record()
		r.Expect(api.ErrCaptureUnsupported, r.a.Synchronize) // here
		return e
	}
	f := both(t).rejects(api.ErrCaptureInvalidated, func(r *rig) error {
		spoil(r)
		return r.a.Launch("later", idle) // here
	})
	assert.Contains(t, f.Summary, fmt.Sprintf("graph_test.go:%d spoiled the capture of stream a", markedLines(t, spoil)[0]))
	both(t).rejects(api.ErrCaptureInvalidated, func(r *rig) error {
		return r.b.Wait(spoil(r)) // here
	})
	both(t).rejects(api.ErrCaptureInvalidated, func(r *rig) error {
		spoil(r)
		g, err := r.a.EndCapture() // here
		assert.Nil(r, g)
		assert.NoError(r, r.a.Launch("the stream is usable", expect(r.x, 0)))
		return err
	})
}

func TestA50_GraphLaunchIsOneItem(t *testing.T) {
	// It follows its stream and its earlier launches, and its stream follows all of it.
	both(t).verified(func(r *rig) {
		g := capture(r.a, func() {
			r.b.Wait(r.a.Record())
			r.a.Launch("left", add(r.x, 1))
			r.b.Launch("right", add(r.y, 1))
			r.a.Wait(r.b.Record())
		})
		r.a.Launch("before", set(r.y, 10))
		g.Launch(r.a)
		g.Launch(r.b)
		assert.NoError(r, g.Destroy())
		r.b.Launch("x", expect(r.x, 2))
		r.b.Launch("y", expect(r.y, 12))
	})
	both(t).needsFix(trace.Race, func(r *rig) {
		g := capture(r.a, func() {
			r.a.Launch("add", add(r.x, 1)) // here
		})
		g.Launch(r.a)
		if !r.fixed {
			g = g.Clone()
		}
		g.Launch(r.b)
	})

	// Its branches are unordered.
	both(t).finds(trace.Race, func(r *rig) {
		capture(r.a, func() {
			r.b.Wait(r.a.Record())
			r.a.Launch("left", set(r.x, 1)) // here
			r.b.Launch("right", read(r.x))  // here
			r.a.Wait(r.b.Record())
		}).Launch(r.a)
	})

	// It owes nothing to the stream that it was captured on.
	both(t).finds(trace.Race, func(r *rig) {
		r.a.Launch("before the capture", set(r.x, 1)) // here
		capture(r.a, func() {
			r.a.Launch("read", read(r.x)) // here
		}).Launch(r.b)
	})

	both(t).observes([]int64{2}, func(r *rig) {
		g := capture(r.a, func() { r.a.Callback("add", func(h *api.Host) { r.pageable.Write(h)[0]++ }) })
		other := r.Go(func(*api.Host) { g.Launch(r.b) })
		g.Launch(r.a)
		other.Join()
		r.dev.Synchronize()
		r.Observe("r", r.pageable.Read(r)[0])
	})
}

func TestGraphKeepsItsCachedBlocksPrivate(t *testing.T) {
	// A block from before the capture goes back to the common pool (C20).
	both(t).needsFix(trace.UseAfterFree, func(r *rig) {
		cache := caching.New(r.Host, caching.ExactSize())
		scratch := must(caching.Alloc[int64](r.Host, cache, r.a, 1))
		g := capture(r.a, func() {
			if r.fixed {
				scratch = must(caching.Alloc[int64](r.Host, cache, r.a, 1))
			}
			r.a.Launch("scratch", set(scratch.Data, 1)) // here
		})
		_ = scratch.Release(r.Host) // here
		next := must(caching.Alloc[int64](r.Host, cache, r.a, 1))
		r.a.Launch("next holder", set(next.Data, 2))
		g.Launch(r.a)
		if r.fixed {
			r.a.Launch("intact", expect(next.Data, 2))
		}
	})
}

func TestA46_CaptureInfoOnTheLegacyStream(t *testing.T) {
	both(t).rejects(api.ErrCaptureImplicit, func(r *rig) (err error) {
		blocking := r.dev.NewStream(api.Blocking())
		capture(blocking, func() {
			_, _, err = legacy(r).CaptureInfo() // here
			_, status, _ := blocking.CaptureInfo()
			assert.Equal(r, api.Capturing, status)
		})
		return err
	})
	both(t).verified(func(r *rig) { capture(r.a, func() { _, _, _ = legacy(r).CaptureInfo() }) })
}

func TestA46_CallbackThatSurvivesAFaultCannotBeCaptured(t *testing.T) {
	both(t).spoils(api.ErrCaptureUnsupported, func(r *rig) error {
		begin(r.a)
		return r.a.Callback("c", func(*api.Host) {}, api.AfterFault()) // here
	})
}

func TestA50_WorkThatAllocatesHasOneInstanceAtATime(t *testing.T) {
	allocating := func(r *rig) *api.Graph { return capture(r.a, func() { must(api.AllocAsync[int64](r.a, 1)) }) }
	both(t).needsFix(trace.Misuse, func(r *rig) {
		g := allocating(r)
		first := must(g.Instantiate())
		if r.fixed {
			_ = first.Destroy()
		}
		_, _ = g.Instantiate() // here
	})
	both(t).observes([]int64{0, 1}, func(r *rig) {
		g := allocating(r)
		first := g.Clone()
		r.Go(func(*api.Host) { _ = first.Destroy() })
		r.Observe("r", bit(r.Try(func() error { return errorOf(g.Instantiate()) }) == nil))
	})
}
