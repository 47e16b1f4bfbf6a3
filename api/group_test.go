package api_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

// asIsAndCaptured runs a test of work on stream a twice: issued directly, and through a graph.
func asIsAndCaptured(t *testing.T, test func(t *testing.T, issue func(s *api.Stream, work func()))) {
	t.Run("as is", func(t *testing.T) { test(t, func(_ *api.Stream, work func()) { work() }) })
	t.Run("captured", func(t *testing.T) { test(t, func(s *api.Stream, work func()) { capture(s, work).Launch(s) }) })
}

func TestA54_GroupJoinsStreamsForEachCommunicator(t *testing.T) {
	asIsAndCaptured(t, func(t *testing.T, issue func(*api.Stream, func())) {
		both(t).needsFix(trace.Race, func(r *rig) {
			alone := []*api.Device{r.dev}
			first, second := api.NewComm(r.Host, alone), api.NewComm(r.Host, alone)
			if r.fixed {
				second = first
			}
			issue(r.a, func() {
				r.b.Wait(r.a.Record())
				r.a.Launch("before the first", set(r.pinned, 1)) // here
				_ = r.Group(func() error {
					return errors.Join(api.Broadcast(first, r.a, r.x, 0), api.Broadcast(second, r.b, r.y, 0))
				})
				r.b.Launch("after the second", read(r.pinned)) // here
				r.a.Wait(r.b.Record())
			})
		})
	})
}

func TestA55_GroupNeedsOneOrderOfCommunicators(t *testing.T) {
	program := func(streams int, opposite, captured bool) sim.Program {
		return func(h *api.Host) {
			devices := []*api.Device{h.Device(0), h.Device(1)}
			comms := []*api.Comm{api.NewComm(h, devices), api.NewComm(h, devices)}
			for rank, d := range devices {
				on, data := []*api.Stream{d.NewStream(), d.NewStream()}, alloc(d, 2)
				h.Go(func(h *api.Host) {
					work := func() {
						on[1].Wait(on[0].Record())
						_ = h.Group(func() error {
							for i := range comms {
								if opposite && rank == 1 {
									i = 1 - i
								}
								_ = api.Broadcast(comms[i], on[i%streams], data.Slice(i, i+1), 0)
							}
							return nil
						})
						on[0].Wait(on[1].Record())
					}
					if !captured {
						work()
						return
					}
					_ = on[0].BeginCapture(api.CaptureRelaxed)
					work()
					must(on[0].EndCapture()).Launch(on[0])
				})
			}
		}
	}
	for _, streams := range []int{1, 2} {
		for _, captured := range []bool{false, true} {
			driver(t).verify(program(streams, false, captured))
			assert.Equal(t, []trace.Kind{trace.Deadlock}, kinds(sim.Check(program(streams, true, captured))))
		}
	}
}

func TestA54_CallsToOnePeerKeepTheirOrder(t *testing.T) {
	asIsAndCaptured(t, func(t *testing.T, issue func(*api.Stream, func())) {
		both(t).verified(func(r *rig) {
			c := api.NewComm(r.Host, []*api.Device{r.dev})
			sent := must(api.Adopt(r.dev, []int64{1, 2, 3}))
			issue(r.a, func() {
				_ = r.Group(func() error {
					for i := range 3 {
						_ = api.Send(c, r.a, sent.Slice(i, i+1), 0)
						_ = api.Receive(c, r.a, r.x, 0)
					}
					return nil
				})
				r.a.Launch("the last", expect(r.x, 3))
			})
		})
	})

	// Calls to different peers neither keep an order nor hold each other up.
	both(t, sim.Devices(3)).needsFix(trace.Race, func(r *rig) {
		devices, k := newRanks(r.Host, 3)
		c, target := api.NewComm(r.Host, devices, api.Lenient()), r.x
		if r.fixed {
			target = r.y
		}
		_ = r.Group(func() error {
			return errors.Join(api.Receive(c, r.a, target, 2), api.Receive(c, r.a, r.x, 1), api.Receive(c, r.a, r.x, 1)) // here
		})
		_ = api.Send(c, k[1].s, k[1].data, 0)
		_ = api.Send(c, k[1].s, k[1].data, 0)
		k[2].s.Wait(k[1].s.Record())
		_ = api.Send(c, k[2].s, k[2].data, 0)
	})
}

func TestA55_OneCommunicatorOrdersNoMemoryAcrossStreams(t *testing.T) {
	both(t).finds(trace.Race, func(r *rig) {
		c := api.NewComm(r.Host, []*api.Device{r.dev})
		_ = api.AllReduce(c, r.a, r.x, r.x, api.Sum) // here
		_ = api.AllReduce(c, r.b, r.x, r.x, api.Sum) // here
	})
}

func TestA58_LaunchMayBlockForTheOtherRanks(t *testing.T) {
	launchBoth := func(r *rig) {
		c, k := ncclPair(r)
		first := capture(k[0].s, func() { _ = k[0].allReduce(c) })
		second := capture(k[1].s, func() { _ = k[1].allReduce(c) })
		if r.fixed {
			r.Go(func(*api.Host) { first.Launch(k[0].s) })
		} else {
			first.Launch(k[0].s)
		}
		second.Launch(k[1].s)
	}
	unfixed := func(h *api.Host) { launchBoth(newRig(h, false)) }
	driver(t).verify(unfixed)
	driver(t, sim.Stalls()).verified(launchBoth)
	result := sim.Check(unfixed, sim.Stalls())
	assert.Equal(t, []trace.Kind{trace.Deadlock}, kinds(result))
	assert.Contains(t, result.String(), "rank 1 to launch the graph with its call")
}

func TestA51_CollectiveOfNothingIsDropped(t *testing.T) {
	both(t).verified(func(r *rig) {
		c, k := ncclPair(r)
		assert.NoError(r, api.AllReduce(c, k[0].s, buffer{}, buffer{}, api.Sum))
		_ = r.Group(func() error { return errors.Join(k[0].allReduce(c), k[1].allReduce(c)) })
		k[0].s.Launch("check", expect(k[0].data, 3))
	})
	both(t).finds(trace.Deadlock, func(r *rig) {
		c, k := ncclPair(r)
		_ = api.Send(c, k[0].s, buffer{}, 1) // here
	})
}

func TestA51_CollectiveTakesNoPeersBuffer(t *testing.T) {
	both(t, sim.PeerAccess()).rejects(api.ErrInvalidValue, func(r *rig) error {
		return api.Broadcast(api.NewComm(r.Host, []*api.Device{r.peer}), r.peer.NewStream(), r.x, 0) // here
	})
	driver(t).needsFix(trace.Misuse, func(r *rig) {
		if r.fixed {
			assert.NoError(r, r.peer.EnablePeerAccess(r.dev))
		}
		_ = api.Broadcast(api.NewComm(r.Host, []*api.Device{r.peer}, api.Lenient()), r.peer.NewStream(), r.x, 0) // here
	})
}
