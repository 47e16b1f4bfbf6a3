package api_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

// A rank is one device's stream, and a buffer that holds its index plus one.
type rank struct {
	s    *api.Stream
	data buffer
}

func newRanks(h *api.Host, n int) (devices []*api.Device, ranks []rank) {
	for i := range n {
		d := h.Device(i)
		s, data := d.NewStream(api.Named(fmt.Sprint("s", i))), must(api.Adopt(d, []int64{int64(i + 1)}))
		devices, ranks = append(devices, d), append(ranks, rank{s, data})
	}
	return devices, ranks
}

// pair returns two ranks that one thread may drive with no group.
func pair(r *rig) (*api.Comm, []rank) {
	devices, ranks := newRanks(r.Host, 2)
	return api.NewComm(r.Host, devices, api.Named("c"), api.Lenient()), ranks
}

// ncclPair returns two ranks under all of NCCL's rules.
func ncclPair(r *rig) (*api.Comm, []rank) {
	devices, ranks := newRanks(r.Host, 2)
	return api.NewComm(r.Host, devices, api.Named("c")), ranks
}

func (k rank) allReduce(c *api.Comm) error { return api.AllReduce(c, k.s, k.data, k.data, api.Sum) }

func TestA51_CollectivesMoveData(t *testing.T) {
	type operands struct {
		rank
		i          int
		comm       *api.Comm
		wide, part buffer // wide holds 10i+1 to 10i+3
	}
	reduce := func(op api.ReduceOp, want ...int64) func(operands) {
		return func(o operands) {
			_ = api.AllReduce(o.comm, o.s, o.wide, o.wide, op)
			o.s.Launch("check", expect(o.wide, want...))
		}
	}
	for name, call := range map[string]func(operands){
		"sum":     reduce(api.Sum, 33, 36, 39),
		"product": reduce(api.Product, 1*11*21, 2*12*22, 3*13*23),
		"min":     reduce(api.Min, 1, 2, 3),
		"max":     reduce(api.Max, 21, 22, 23),
		"out of place": func(o operands) {
			_ = api.AllReduce(o.comm, o.s, o.part, o.data, api.Sum)
			o.s.Launch("target", expect(o.part, 6))
			o.s.Launch("source", expect(o.data, int64(o.i+1)))
		},
		"broadcast": func(o operands) {
			_ = api.Broadcast(o.comm, o.s, o.wide, 1)
			o.s.Launch("check", expect(o.wide, 11, 12, 13))
		},
		"all-gather": func(o operands) {
			_ = api.AllGather(o.comm, o.s, o.wide, o.data)
			o.s.Launch("check", expect(o.wide, 1, 2, 3))
		},
		"reduce-scatter": func(o operands) {
			_ = api.ReduceScatter(o.comm, o.s, o.part, o.wide, api.Sum)
			o.s.Launch("check", expect(o.part, int64(33+3*o.i)))
		},
		"both in place": func(o operands) {
			_ = api.ReduceScatter(o.comm, o.s, o.wide.Slice(o.i, o.i+1), o.wide, api.Sum)
			_ = api.AllGather(o.comm, o.s, o.wide, o.wide.Slice(o.i, o.i+1))
			o.s.Launch("check", expect(o.wide, 33, 36, 39))
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := driver(t, sim.Devices(3)).verify(func(h *api.Host) {
				devices, ranks := newRanks(h, 3)
				comm := api.NewComm(h, devices, api.Lenient())
				for i, k := range slices.Backward(ranks) {
					base := int64(10 * i)
					call(operands{k, i, comm, must(api.Adopt(devices[i], []int64{base + 1, base + 2, base + 3})), alloc(devices[i], 1)})
				}
			})
			assert.EqualValues(t, 1, result.Executions)
		})
	}
}

func TestA51_CallsMustMatch(t *testing.T) {
	for want, p := range map[string]func(*rig){
		"rank 0 calls AllReduce of 1 int64 with sum, but rank 1 calls Broadcast of 1 int64 from rank 0": func(r *rig) {
			c, k := pair(r)
			_ = api.Broadcast(c, k[1].s, k[1].data, 0)                  // here
			_ = api.AllReduce(c, k[0].s, k[0].data, k[0].data, api.Sum) // here
			k[0].s.Launch("no data moved", expect(k[0].data, 1))
		},
		"Broadcast of 1 int64 from rank 0, but rank 1 calls Broadcast of 2 int64": func(r *rig) {
			c, k := pair(r)
			_ = api.Broadcast(c, k[0].s, k[0].data, 0)        // here
			_ = api.Broadcast(c, k[1].s, alloc(r.peer, 2), 0) // here
		},
		"Broadcast of 1 int64 from rank 0, but rank 1 calls Broadcast of 1 float64": func(r *rig) {
			c, k := pair(r)
			_ = api.Broadcast(c, k[0].s, k[0].data, 0)                    // here
			_ = api.Broadcast(c, k[1].s, api.Cast[float64](k[1].data), 0) // here
		},
		"from rank 0, but rank 1 calls Broadcast of 1 int64 from rank 1": func(r *rig) {
			c, k := pair(r)
			r.Go(func(*api.Host) { _ = api.Broadcast(c, k[0].s, k[0].data, 0) }) // here
			_ = api.Broadcast(c, k[1].s, k[1].data, 1)                           // here
		},
		"with sum, but rank 1 calls AllReduce of 1 int64 with max": func(r *rig) {
			c, k := pair(r)
			_ = api.AllReduce(c, k[0].s, k[0].data, k[0].data, api.Sum) // here
			_ = api.AllReduce(c, k[1].s, k[1].data, k[1].data, api.Max) // here
		},
		"rank 0 calls Send of 1 int64, but rank 1 calls Receive of 2 int64": func(r *rig) {
			c, k := pair(r)
			_ = api.Send(c, k[0].s, k[0].data, 1)           // here
			_ = api.Receive(c, k[1].s, alloc(r.peer, 2), 0) // here
		},
	} {
		f := driver(t).finds(trace.Misuse, p)
		assert.Contains(t, f.Summary, "mismatch in call 1 on communicator c: ")
		assert.Contains(t, f.Summary, want)
		assert.Equal(t, "A51", f.Rule)
	}

	f := both(t).finds(trace.Deadlock, func(r *rig) {
		c, k := pair(r)
		_ = api.Broadcast(c, k[0].s, k[0].data, 0) // here
	})
	assert.Contains(t, f.String(), "waits for rank 1 to make its call 1 on communicator c")
}

func TestA51_ArgumentsAreChecked(t *testing.T) {
	with := func(r *rig) (c *api.Comm, z buffer) {
		return api.NewComm(r.Host, []*api.Device{r.dev, r.peer}), alloc(r.dev, 3)
	}
	for _, p := range []func(*rig) error{
		func(r *rig) error { c, z := with(r); return api.AllReduce(c, r.a, z, r.x, api.Sum) },     // here
		func(r *rig) error { c, z := with(r); return api.AllReduce(c, r.a, z, z, api.Average+1) }, // here
		func(r *rig) error {
			c, z := with(r)
			return api.AllReduce(c, r.a, z.Slice(0, 2), z.Slice(1, 3), api.Sum) // here
		},
		func(r *rig) error { c, z := with(r); return api.AllGather(c, r.a, z.Slice(0, 2), z.Slice(1, 2)) },   // here
		func(r *rig) error { c, z := with(r); return api.AllGather(c, r.a, z, r.x) },                         // here
		func(r *rig) error { c, z := with(r); return api.ReduceScatter(c, r.a, r.x, z, api.Sum) },            // here
		func(r *rig) error { c, z := with(r); return api.Broadcast(c, r.a, z, 2) },                           // here
		func(r *rig) error { c, z := with(r); return api.Send(c, r.a, z, -1) },                               // here
		func(r *rig) error { c, _ := with(r); return api.Send(c, r.a, r.pageable, 1) },                       // here
		func(r *rig) error { c, _ := with(r); return api.Send(c, r.a, alloc(r.peer, 1), 1) },                 // here
		func(r *rig) error { return api.Broadcast(api.NewComm(r.Host, []*api.Device{r.peer}), r.a, r.x, 0) }, // here
		func(r *rig) error { api.NewComm(r.Host, []*api.Device{r.dev, r.dev}); return r.LastError() },        // here
		func(r *rig) error { api.NewComm(r.Host, nil); return r.LastError() },                                // here
	} {
		driver(t).rejects(api.ErrInvalidValue, p)
	}
}

func TestA52_CollectiveIsNoBarrier(t *testing.T) {
	// A rank's start is ordered before the end of those that receive its data.
	both(t).needsFix(trace.Race, func(r *rig) {
		c, k := pair(r)
		k[0].s.Launch("before", set(r.pinned, 1)) // here
		for _, k := range k {
			_ = api.Broadcast(c, k.s, k.data, int(bit(!r.fixed)))
		}
		k[1].s.Launch("after", read(r.pinned)) // here
	})

	// Its end is not, and nor is its use of its buffers.
	both(t).needsFix(trace.Race, func(r *rig) {
		c, k := pair(r)
		_ = k[0].allReduce(c)
		_ = api.AllReduce(c, k[1].s, r.pinned, k[1].data, api.Sum) // here
		k[bit(r.fixed)].s.Synchronize()
		r.pinned.Read(r) // here
	})
	both(t).needsFix(trace.Race, func(r *rig) {
		c, k := pair(r)
		_ = api.Broadcast(c, k[0].s, k[0].data, 1)
		_ = api.Broadcast(c, k[1].s, r.pinned, 1) // here
		k[bit(r.fixed)].s.Synchronize()
		r.pinned.Write(r) // here
	})

	// Even the root may wait for every rank.
	both(t).finds(trace.Deadlock, func(r *rig) {
		c, k := pair(r)
		_ = api.Broadcast(c, k[0].s, k[0].data, 0) // here
		k[0].s.Synchronize()                       // here
		_ = api.Broadcast(c, k[1].s, k[1].data, 0)
	})
}

func TestA53_CallMayBlockUnlessGrouped(t *testing.T) {
	driveBoth := func(r *rig) {
		c, k := ncclPair(r)
		calls := func() error {
			_ = api.Broadcast(c, k[0].s, k[0].data, 0)    // here
			return api.Broadcast(c, k[1].s, k[1].data, 0) // here
		}
		if r.fixed {
			_ = r.Group(calls)
		} else {
			_ = calls()
		}
	}
	f := both(t).needsFix(trace.Deadlock, driveBoth)
	assert.Contains(t, f.Summary, "put both in one group")
	assert.Equal(t, "A53", f.Rule)

	// A group's end blocks as a call does, and so does a send.
	both(t).finds(trace.Deadlock, func(r *rig) {
		c, k := ncclPair(r)
		_ = r.Group(func() error { return api.Send(c, k[0].s, k[0].data, 1) }) // here
		_ = api.Receive(c, k[1].s, k[1].data, 0)                               // here
	})

	// A lenient communicator's calls block only with stalls on.
	lenient := func(r *rig) {
		c, k := pair(r)
		_ = api.Broadcast(c, k[0].s, k[0].data, 0) // here
		_ = api.Broadcast(c, k[1].s, k[1].data, 0)
	}
	both(t).verified(lenient)
	assert.Contains(t, both(t, sim.Stalls()).finds(trace.Deadlock, lenient).String(), "needs Host.Group")

	threadEach := func(r *rig) {
		c, k := ncclPair(r)
		r.Go(func(*api.Host) { _ = k[0].allReduce(c) })
		_ = k[1].allReduce(c)
	}
	assert.EqualValues(t, 1, both(t).verified(threadEach).Executions)
	both(t, sim.Stalls()).verified(threadEach)

	// Only the outermost end enqueues.
	both(t).verified(func(r *rig) {
		c, k := pair(r)
		assert.NoError(r, r.Group(func() error {
			err := r.Group(func() error { return errors.Join(k[0].allReduce(c), k[1].allReduce(c)) })
			k[0].s.Launch("ahead of it", expect(k[0].data, 1))
			return err
		}))
		k[0].s.Launch("behind it", expect(k[0].data, 3))
	})
}

func TestA54_GroupIsOneItemInAllItsStreams(t *testing.T) {
	for _, captured := range []bool{false, true} {
		both(t).needsFix(trace.Race, func(r *rig) {
			alone := []*api.Device{r.dev}
			c, z := api.NewComm(r.Host, alone), alloc(r.dev, 2)
			calls := func() error {
				return errors.Join(api.Broadcast(c, r.a, z.Slice(0, 1), 0), api.Broadcast(c, r.b, z.Slice(1, 2), 0))
			}
			work := func() {
				r.b.Wait(r.a.Record())
				r.a.Launch("x", set(r.x, 1)) // here
				r.b.Launch("y", set(r.y, 1)) // here
				if r.fixed {
					_ = r.Group(calls)
				} else {
					_ = calls()
				}
				r.a.Launch("y", read(r.y)) // here
				r.b.Launch("x", read(r.x)) // here
				r.a.Wait(r.b.Record())
			}
			if captured {
				capture(r.a, work).Launch(r.a)
			} else {
				work()
			}
		})
	}

	// Within it there is no order.
	both(t).finds(trace.Race, func(r *rig) {
		c := api.NewComm(r.Host, []*api.Device{r.dev})
		_ = r.Group(func() error {
			_ = api.AllGather(c, r.a, r.y, r.x) // here
			return api.Broadcast(c, r.a, r.y, 0)
		})
	})
}

func TestA55_CommunicatorsNeedOneOrder(t *testing.T) {
	f := both(t).needsFix(trace.Deadlock, func(r *rig) {
		c, k := pair(r)
		order := []*api.Comm{c, api.NewComm(r.Host, []*api.Device{r.dev, r.peer}, api.Named("d"), api.Lenient())}
		for _, k := range k {
			for _, c := range order {
				_ = api.Broadcast(c, k.s, k.data, 0) // here
			}
			if !r.fixed {
				slices.Reverse(order)
			}
		}
	})
	assert.Contains(t, f.Summary, "the last for the first")

	// On two streams, the order of the calls is not enough.
	sideBySide := func(r *rig, comms [2]*api.Comm) {
		streams := [2][2]*api.Stream{{r.a, r.peer.NewStream()}, {r.b, r.peer.NewStream()}}
		for i, c := range comms {
			_ = r.Group(func() error {
				for device, s := range streams[i] {
					if r.fixed && i == 1 {
						s.Wait(streams[0][device].Record())
					}
					_ = api.Broadcast(c, s, alloc(s.Device(), 1), 0) // here
				}
				return nil
			})
		}
	}
	newComm := func(r *rig) *api.Comm { return api.NewComm(r.Host, []*api.Device{r.dev, r.peer}) }
	different := func(r *rig) { sideBySide(r, [2]*api.Comm{newComm(r), newComm(r)}) }
	driver(t).verify(func(h *api.Host) { different(newRig(h, false)) })
	driver(t, sim.Stalls()).verified(different)
	f = driver(t, sim.Stalls()).find(trace.Deadlock, markedLines(t, sideBySide), func(h *api.Host) { different(newRig(h, false)) })
	assert.Contains(t, f.String(), "made to run collectives one at a time")

	// For one communicator it is.
	driver(t, sim.Stalls()).verify(func(h *api.Host) {
		r := newRig(h, false)
		c := newComm(r)
		sideBySide(r, [2]*api.Comm{c, c})
	})
}

func TestA56_SendAndReceive(t *testing.T) {
	both(t).verified(func(r *rig) {
		c, k := pair(r)
		second := alloc(r.peer, 1)
		_ = api.Send(c, k[0].s, k[0].data, 1)
		k[0].s.Launch("next", set(k[0].data, 9))
		_ = api.Send(c, k[0].s, k[0].data, 1)
		_ = api.Receive(c, k[1].s, k[1].data, 0)
		_ = api.Receive(c, k[1].s, second, 0)
		k[1].s.Launch("first", expect(k[1].data, 1))
		k[1].s.Launch("second", expect(second, 9))
	})
	both(t).needsFix(trace.Deadlock, func(r *rig) {
		c, k := pair(r)
		for i, k := range k {
			other := alloc(k.s.Device(), 1)
			exchange := func() error {
				_ = api.Send(c, k.s, k.data, 1-i) // here
				return api.Receive(c, k.s, other, 1-i)
			}
			if r.fixed {
				_ = r.Group(exchange)
			} else {
				_ = exchange()
			}
			k.s.Launch("check", expect(other, int64(2-i)))
		}
	})

	f := both(t).finds(trace.Deadlock, func(r *rig) {
		c, k := pair(r)
		_ = api.Send(c, k[0].s, k[0].data, 1) // here
	})
	assert.Contains(t, f.String(), "waits for rank 1 to make its Receive 1 from rank 0 on communicator c")

	// The sender learns nothing of the receiver.
	both(t).finds(trace.Race, func(r *rig) {
		c, k := pair(r)
		k[1].s.Launch("before", set(r.pinned, 1)) // here
		_ = api.Receive(c, k[1].s, k[1].data, 0)
		_ = api.Send(c, k[0].s, k[0].data, 1)
		k[0].s.Launch("after", read(r.pinned)) // here
	})
	both(t).verified(func(r *rig) {
		c, k := pair(r)
		_ = r.Group(func() error { return errors.Join(api.Send(c, r.a, k[0].data, 0), api.Receive(c, r.a, r.x, 0)) })
		r.a.Launch("from itself", expect(r.x, 1))
	})
}

func TestA57_FreeDuringACollective(t *testing.T) {
	// Rank 0 frees under a lock that rank 1 needs before its next call.
	freeUnderLock := func(r *rig) {
		c, k := pair(r)
		allocator := api.NewMutex(r.Host, api.Named("allocator"))
		r.Go(func(*api.Host) {
			_ = k[1].allReduce(c)
			allocator.Lock() // here
			allocator.Unlock()
			_ = k[1].allReduce(c)
		}, api.Named("one"))
		_ = k[0].allReduce(c)
		_ = api.AllReduce(c, k[0].s, k[0].data, k[0].data, api.Sum) // here
		allocator.Lock()
		_ = r.x.Free() // here
		allocator.Unlock()
	}
	assert.Equal(t, `deadlock: each waits for the next, and the last for the first
thread main waits in free for stream s0
collective "AllReduce on c" on stream s0 waits for rank 1 to make its call 2 on communicator c
thread one waits in lock for mutex allocator, which thread main holds`,
		waitCycle(driver(t).finds(trace.Deadlock, freeUnderLock)))
}

func TestA57_CycleThroughACallback(t *testing.T) {
	f := both(t).finds(trace.Deadlock, func(r *rig) {
		c, k := pair(r)
		logged := api.NewMutex(r.Host, api.Named("log"))
		logged.Lock()
		k[1].s.Callback("log", func(*api.Host) { logged.Lock() }) // here
		for _, k := range k {
			_ = api.AllReduce(c, k.s, k.data, k.data, api.Sum) // here
		}
		k[0].s.Synchronize() // here
		logged.Unlock()
	})
	assert.Equal(t, `deadlock: each waits for the next, and the last for the first
thread main waits in sync for stream s0
collective "AllReduce on c" on stream s0 waits for rank 1, whose AllReduce is behind other work
callback "log" on stream s1 waits for its callback
callback "log" on stream s1 waits in lock for mutex log, which thread main holds`, waitCycle(f))
}

func waitCycle(f sim.Finding) string {
	lines := []string{f.Summary}
	for _, p := range f.Parties {
		lines = append(lines, p.What)
	}
	return strings.Join(lines, "\n")
}

func TestA58_AllRanksCaptureAndLaunch(t *testing.T) {
	f := both(t).needsFix(trace.Deadlock, func(r *rig) {
		c, ranks := pair(r)
		for i, k := range ranks {
			g := capture(k.s, func() {
				_ = api.AllReduce(c, k.s, k.data, k.data, api.Sum) // here
			})
			g.Launch(k.s)
			if i == 0 || r.fixed {
				g.Launch(k.s) // here
				k.s.Launch("check", expect(k.data, 6))
			}
		}
	})
	assert.Contains(t, f.String(), "waits for rank 1 to launch the graph with its call")

	f = both(t).finds(trace.Misuse, func(r *rig) {
		c, k := pair(r)
		capture(k[0].s, func() {
			_ = api.Broadcast(c, k[0].s, k[0].data, 0) // here
		}).Launch(k[0].s)
		_ = api.Broadcast(c, k[1].s, k[1].data, 0) // here
	})
	assert.Equal(t, "A58", f.Rule)

	both(t).spoils(api.ErrCaptureMerge, func(r *rig) error {
		c := api.NewComm(r.Host, []*api.Device{r.dev})
		begin(r.a)
		return r.Group(func() error { return errors.Join(api.Broadcast(c, r.a, r.x, 0), api.Broadcast(c, r.b, r.y, 0)) }) // here
	})
}
