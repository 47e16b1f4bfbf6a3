package api_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim"
)

func TestA57_BlockingCallUnderACallbacksLock(t *testing.T) {
	for note, call := range map[string]func(*rig) error{
		"a free blocks":                     func(r *rig) error { return r.x.Free() },
		"copy of pageable memory can block": func(r *rig) error { return api.CopyAsync(r.a, r.x, r.pageable) },
	} {
		program := func(held bool) sim.Program {
			return func(h *api.Host) {
				r, mutex := newRig(h, false), api.NewMutex(h)
				r.a.Callback("log", func(*api.Host) { mutex.Lock(); mutex.Unlock() })
				if !held {
					_ = call(r)
				}
				mutex.Lock()
				if held {
					_ = call(r)
				}
				mutex.Unlock()
			}
		}
		assert.EqualValues(t, 2, driver(t).verify(program(false)).Executions, "one for each order of the locks")
		result := driver(t).search(program(true), nil)
		require.Equal(t, []trace.Kind{trace.Deadlock}, kinds(result))
		assert.Contains(t, result.String(), note)
		assert.Equal(t, kinds(result), kinds(sim.Run(program(true), sim.Replay(result.Token))))
	}
}

func TestA37_FreeBlocksOnTheDevicesThatMayUseTheMemory(t *testing.T) {
	onPeer := func(r *rig) *api.Stream { return r.peer.NewStream() }
	assert.False(t, driver(t).blocks(onPeer, func(r *rig, _ *api.Stream) { _ = r.x.Free() }))
	assert.True(t, driver(t).blocks(onPeer, func(r *rig, _ *api.Stream) { _ = r.pinned.Free() }))
	assert.False(t, driver(t).blocks(streamA, func(r *rig, _ *api.Stream) { _ = r.pageable.Free() }))
	assert.True(t, driver(t).blocks(onPeer, func(r *rig, s *api.Stream) {
		r.b.Wait(s.Record())
		_ = r.x.Free()
	}))
}

func TestA28_CopyBlocksOnWhatItsStreamWaitsFor(t *testing.T) {
	upload := func(r *rig, s *api.Stream) { api.CopyAsync(s, r.x, r.pageable) }
	assert.False(t, driver(t).blocks(streamA, func(r *rig, _ *api.Stream) { upload(r, r.b) }))
	assert.False(t, driver(t).blocks(streamA, func(r *rig, s *api.Stream) { api.CopyAsync(s, r.x, r.pinned) }))
	assert.True(t, driver(t).blocks(legacy, func(r *rig, _ *api.Stream) { upload(r, r.dev.NewStream(api.Blocking())) }))
}

func TestA57_FreeBlocksOnACallbackThatPolls(t *testing.T) {
	result := sim.Check(func(h *api.Host) {
		r, done := newRig(h, false), api.NewVar(h, false)
		r.a.Callback("spin", func(*api.Host) {
			for !done.Load() {
				continue
			}
		})
		_ = r.x.Free()
		done.Store(true)
	})
	assert.Equal(t, []trace.Kind{trace.Deadlock}, kinds(result))
}

func TestA57_TwoFreesThatHoldEachOtherUp(t *testing.T) {
	program := func(frees [2]bool) sim.Program {
		return func(h *api.Host) {
			devices, _ := newRanks(h, 2)
			comms := [2]*api.Comm{api.NewComm(h, devices), api.NewComm(h, devices)}
			for i, d := range devices {
				first, second, data, spare := d.NewStream(), d.NewStream(), alloc(d, 2), alloc(d, 1)
				h.Go(func(*api.Host) {
					_ = api.Broadcast(comms[i], first, data.Slice(0, 1), 0)
					if frees[i] {
						_ = spare.Free()
					}
					_ = api.Broadcast(comms[1-i], second, data.Slice(1, 2), 0)
				})
			}
		}
	}
	driver(t).verify(program([2]bool{true, false}))
	driver(t).verify(program([2]bool{false, true}))
	assert.Equal(t, []trace.Kind{trace.Deadlock}, kinds(sim.Check(program([2]bool{true, true}))))
}

// Each free has nothing to wait for when its thread comes to it, unless the other thread has gone first.
func TestA57_FreeBlocksOnWorkThatAnotherThreadIssuesAfterItsOwnFree(t *testing.T) {
	for first := range 2 {
		result := sim.Check(func(h *api.Host) {
			r, flag := newRig(h, false), api.NewFlag(h)
			threads := []func(*api.Host){
				func(*api.Host) { _ = r.x.Free(); flag.Signal() },
				func(*api.Host) {
					spare := alloc(r.dev, 1)
					_ = r.y.Free()
					r.a.Callback("await", func(*api.Host) { flag.Await() })
					_ = spare.Free()
					flag.Signal()
				},
			}
			h.Go(threads[first])
			h.Go(threads[1-first])
		})
		assert.Equal(t, []trace.Kind{trace.Deadlock}, kinds(result))
	}
}

func TestBlockingThatCannotMatterCostsNoExecution(t *testing.T) {
	const ranks, rounds = 8, 20
	result := sim.Test(t, func(h *api.Host) {
		devices, each := newRanks(h, ranks)
		comm := api.NewComm(h, devices)
		for i, k := range each {
			h.Go(func(*api.Host) {
				staging := alloc(devices[i], 1, api.In(api.Pageable))
				for range rounds {
					scratch := alloc(devices[i], 1)
					api.CopyAsync(k.s, scratch, staging)
					_ = k.allReduce(comm)
					k.s.Callback("harmless", func(*api.Host) {})
					_ = scratch.Free()
				}
			})
		}
	}, sim.Devices(ranks))
	assert.EqualValues(t, 1, result.Executions)
}

// blockingProgram returns threads whose calls may block, or may be what another's block waits for.
func blockingProgram(random *rand.Rand) sim.Program {
	type call struct{ kind, thread, stream int }
	const kinds, threads = 9, 3
	var calls []call
	for range 5 + random.IntN(4) {
		c := call{random.IntN(kinds), random.IntN(threads), random.IntN(3)}
		calls = append(calls, c)
		// A wait gets its other half, so that few programs deadlock without a block.
		if c.kind < 2 {
			calls = slices.Insert(calls, random.IntN(len(calls)+1), call{c.kind + kinds, random.IntN(threads), c.stream})
		}
	}
	return func(h *api.Host) {
		r, mutex, flag := newRig(h, false), api.NewMutex(h), api.NewFlag(h)
		streams, remote := []*api.Stream{r.a, r.b, r.peer.NewStream()}, r.peer.NewStream()
		comm := api.NewComm(h, []*api.Device{r.dev, r.peer}, api.Lenient())
		perform := func(c call) {
			s := streams[c.stream]
			own := alloc(s.Device(), 1)
			switch c.kind {
			case 0:
				s.Callback("await", func(*api.Host) { flag.Await() })
			case 0 + kinds:
				flag.Signal()
			case 1:
				_ = api.Broadcast(comm, streams[c.stream%2], alloc(r.dev, 1), 0)
			case 1 + kinds:
				_ = api.Broadcast(comm, remote, alloc(r.peer, 1), 0)
			case 2:
				s.Callback("lock", func(*api.Host) { mutex.Lock(); mutex.Unlock() })
			case 3, 4:
				_ = own.Free()
			case 5:
				api.CopyAsync(s, own, r.pageable)
			case 6:
				mutex.Lock()
				_ = own.Free()
				mutex.Unlock()
			case 7:
				s.Wait(streams[(c.stream+1)%3].Record())
			case 8:
				_ = alloc(r.dev, 1, api.In(api.Pinned)).Free()
			}
		}
		for thread := range threads {
			h.Go(func(*api.Host) {
				for _, c := range calls {
					if c.thread == thread {
						perform(c)
					}
				}
			})
		}
	}
}

// A random schedule blocks half of the calls that may, so it is an independent witness.
func TestSearchFindsEveryDeadlockThatBlockingCauses(t *testing.T) {
	quiet := []sim.Option{sim.NoShrink(), sim.NoAdvice(), sim.Reruns(1)}
	verdicts := map[sim.Verdict]int{}
	for seed := range uint64(*programs) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			program := blockingProgram(rand.New(rand.NewPCG(seed, 1)))
			result := sim.Check(program, quiet...)
			verdicts[result.Verdict]++
			if result.Verdict == sim.Failed {
				require.Equal(t, []trace.Kind{trace.Deadlock}, kinds(result))
				return
			}
			for run := range uint64(*interleavings) {
				sampled := sim.Run(program, append(quiet, sim.Using(scheduler.Random(run)))...)
				require.Empty(t, sampled.Findings, "the search said: %v", result)
			}
		})
	}
	assert.NotZero(t, verdicts[sim.Verified])
	assert.NotZero(t, verdicts[sim.Failed])
	t.Log(verdicts)
}
