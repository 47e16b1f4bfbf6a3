package api_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

// primitives are what the threads of a random program wait with.
type primitives struct {
	chans     [3]*api.Chan[int64]
	mutex     *api.Mutex
	rw        *api.RWMutex
	cond      *api.Cond
	semaphore *api.Semaphore
	group     *api.WaitGroup
	timer     *api.Timer
	fired     *api.Shared[int64]
}

func newPrimitives(h *api.Host, variant int) *primitives {
	p := &primitives{
		chans: [...]*api.Chan[int64]{api.NewChan[int64](h, 0), api.NewChan[int64](h, 1), api.NewChan[int64](h, variant)},
		mutex: api.NewMutex(h), rw: api.NewRWMutex(h), cond: api.NewCond(h), semaphore: api.NewSemaphore(h, variant%2),
		group: api.NewWaitGroup(h), timer: api.NewTimer(h, time.Second), fired: api.NewShared[int64](h, 0),
	}
	if variant == 2 {
		p.rw = api.NewRWMutex(h, api.PreferReaders())
	}
	return p
}

// A syncMove is one call, with a number to choose by and a value that only it sends.
type syncMove func(p *primitives, h *api.Host, n int, value int64) int64

func failed(err error) int64 { return bit(err != nil) }

func selectMove(choose func(*api.Host, ...api.Case) (int, error), kinds string) syncMove {
	return func(p *primitives, h *api.Host, n int, value int64) int64 {
		var got int64
		var cases []api.Case
		for i, kind := range kinds {
			c := p.chans[(n+i)%3]
			cases = append(cases, map[rune]api.Case{'s': c.SendCase(value), 'r': c.ReceiveCase(&got, nil), 't': p.timer.Case()}[kind])
		}
		index, err := choose(h, cases...)
		return 1000*got + 10*int64(index) + failed(err)
	}
}

var syncSubjects = map[string][]syncMove{
	"channels": {
		func(p *primitives, _ *api.Host, n int, value int64) int64 { return failed(p.chans[n].Send(value)) },
		func(p *primitives, _ *api.Host, n int, _ int64) int64 { got, _ := p.chans[n].Receive(); return got },
		func(p *primitives, _ *api.Host, n int, _ int64) int64 { return failed(p.chans[n].Close()) },
		func(p *primitives, _ *api.Host, n int, _ int64) int64 { return int64(p.chans[n].Len()) },
		selectMove(api.Select, "rr"), selectMove(api.Select, "ss"), selectMove(api.Select, "sr"), selectMove(api.Select, "rs"),
		selectMove(api.TrySelect, "r"), selectMove(api.TrySelect, "s"),
	},
	"timers": {
		func(p *primitives, _ *api.Host, n int, value int64) int64 { return failed(p.chans[n].Send(value)) },
		selectMove(api.Select, "rt"), selectMove(api.Select, "st"), selectMove(api.Select, "t"), selectMove(api.TrySelect, "t"),
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { return bit(p.timer.Stop()) },
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { return bit(p.timer.Reset(time.Second)) },
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { return p.fired.Load() },
		func(p *primitives, h *api.Host, _ int, value int64) int64 {
			return bit(api.AfterFunc(h, time.Second, func(*api.Host) { p.fired.Update(func(v *int64) { *v = value }) }).Stop())
		},
	},
	"mutex and condition": {
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { p.mutex.Lock(); return 0 },
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { return failed(p.mutex.Unlock()) },
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { return bit(p.mutex.TryLock()) },
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { return bit(p.mutex.LockWithin(time.Second)) },
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { p.cond.Signal(); return 0 },
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { p.cond.Broadcast(); return 0 },
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { return failed(p.cond.Wait(noLock{})) },
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 {
			return bit(must(p.cond.WaitWithin(noLock{}, time.Second)))
		},
	},
	"read-write mutex": {
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { p.rw.Lock(); return 0 },
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { p.rw.RLock(); return 0 },
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { p.rw.RLock(); return failed(p.rw.RUnlock()) },
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { return failed(p.rw.Unlock()) },
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { return failed(p.rw.RUnlock()) },
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { return bit(p.rw.TryLock()) },
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { return bit(p.rw.TryRLock()) },
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { return bit(p.rw.LockWithin(time.Second)) },
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { return bit(p.rw.RLockWithin(time.Second)) },
	},
	"semaphore": {
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { p.semaphore.Post(); return 0 },
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { p.semaphore.Wait(); return 0 },
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { return bit(p.semaphore.TryWait()) },
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 {
			return bit(p.semaphore.WaitWithin(time.Second))
		},
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { return int64(p.semaphore.Units()) },
	},
	"wait group": {
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { return failed(p.group.Add(1)) },
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { return failed(p.group.Done()) },
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 {
			return failed(p.group.Add(1)) + failed(p.group.Done())
		},
		func(p *primitives, _ *api.Host, _ int, _ int64) int64 { p.group.Wait(); return p.fired.Load() },
		func(p *primitives, _ *api.Host, _ int, value int64) int64 {
			p.fired.Update(func(v *int64) { *v = value })
			return 0
		},
	},
}

type noLock struct{}

func (noLock) Lock()         {}
func (noLock) Unlock() error { return nil }

// randomSyncProgram has three background threads, so that the outcome also says which of them stay blocked.
func randomSyncProgram(random *rand.Rand, moves []syncMove) (sim.Program, string) {
	type call struct{ move, n int }
	var threads [3][]call
	for i := range 3 + random.IntN(3) {
		threads[i%3] = append(threads[i%3], call{random.IntN(len(moves)), random.IntN(4) % 3})
	}
	variant := random.IntN(3)
	return func(h *api.Host) {
		p := newPrimitives(h, variant)
		for thread, calls := range threads {
			h.Go(func(h *api.Host) {
				for i, call := range calls {
					_ = h.Try(func() error {
						h.Observe(fmt.Sprint(thread, ".", i), moves[call.move](p, h, call.n, int64(1+thread+3*i)))
						return nil
					})
				}
			}, api.Background())
		}
	}, fmt.Sprintf("variant %d: %+v", variant, threads)
}

func TestSearchMissesNothingOfThreadsWaits(t *testing.T) {
	for name, moves := range syncSubjects {
		for seed := range uint64(*programs / 2) {
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
				p, text := randomSyncProgram(rand.New(rand.NewPCG(seed, 1)), moves)
				t.Log(text)
				require.NotContains(t, kinds(driver(t).search(p, nil)), trace.Nondeterminism)
			})
		}
	}
}

func TestPrimitivesOrderNoMoreThanTheyPromise(t *testing.T) {
	write := func(r *rig, h *api.Host) { r.pinned.Write(h) }
	for name, c := range map[string]struct {
		verdict sim.Verdict
		program func(*rig)
	}{
		"readers are not ordered": {sim.Failed, func(r *rig) {
			m := api.NewRWMutex(r.Host)
			for range 2 {
				r.Go(func(h *api.Host) { m.RLock(); write(r, h); _ = m.RUnlock() })
			}
		}},
		"a reader and a writer are": {sim.Verified, func(r *rig) {
			m := api.NewRWMutex(r.Host)
			r.Go(func(h *api.Host) { m.RLock(); write(r, h); _ = m.RUnlock() })
			r.Go(func(h *api.Host) { m.Lock(); write(r, h); _ = m.Unlock() })
		}},
		"a failed TryLock orders nothing": {sim.Failed, func(r *rig) {
			m := api.NewMutex(r.Host)
			r.Go(func(h *api.Host) { write(r, h); m.TryLock() })
			if !m.TryLock() {
				write(r, r.Host)
			}
		}},
		"a wait follows one post": {sim.Failed, func(r *rig) {
			s := api.NewSemaphore(r.Host, 0)
			s.Post()
			r.Go(func(h *api.Host) { write(r, h); s.Post() })
			for s.Units() < 2 {
			}
			s.Wait()
			write(r, r.Host)
		}},
		"two waits follow two": {sim.Verified, func(r *rig) {
			s := api.NewSemaphore(r.Host, 1)
			r.Go(func(h *api.Host) { write(r, h); s.Post() })
			s.Wait()
			s.Wait()
			write(r, r.Host)
		}},
		"a select follows only its own case": {sim.Failed, func(r *rig) {
			a, b := api.NewChan[int](r.Host, 1), api.NewChan[int](r.Host, 1)
			r.Go(func(h *api.Host) { write(r, h); _ = a.Send(1) })
			_ = b.Send(1)
			_, _ = api.Select(r.Host, a.ReceiveCase(nil, nil), b.ReceiveCase(nil, nil))
			write(r, r.Host)
		}},
		"a wait group follows every Done": {sim.Verified, func(r *rig) {
			g := api.NewWaitGroup(r.Host)
			_ = g.Add(2)
			r.Go(func(h *api.Host) { write(r, h); _ = g.Done() })
			r.Go(func(h *api.Host) { r.pageable.Write(h); _ = g.Done() })
			g.Wait()
			write(r, r.Host)
			r.pageable.Write(r)
		}},
		"a sleep orders nothing": {sim.Failed, func(r *rig) {
			r.Go(func(h *api.Host) { write(r, h) })
			api.Sleep(r.Host, time.Hour)
			write(r, r.Host)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			result := sim.Check(func(h *api.Host) { c.program(newRig(h, false)) })
			require.Equal(t, c.verdict, result.Verdict, "%v", result)
			require.Subset(t, []trace.Kind{trace.Race}, kinds(result))
		})
	}
}

func TestReadersAndTasksGiveTheSearchNothingToReorder(t *testing.T) {
	result := driver(t).verified(func(r *rig) {
		m, g := api.NewRWMutex(r.Host), api.NewWaitGroup(r.Host)
		for range 2 {
			for range 4 {
				_ = g.Add(1)
				r.Go(func(*api.Host) { m.RLock(); _ = m.RUnlock(); _ = g.Done() })
			}
			g.Wait()
		}
	})
	require.EqualValues(t, 1, result.Executions)
}

func TestWaitingWriterHoldsReadersBackUnlessTheyArePreferred(t *testing.T) {
	program := func(opts ...api.Option) sim.Program {
		return func(h *api.Host) {
			m := api.NewRWMutex(h, opts...)
			h.Go(func(*api.Host) { m.Lock(); _ = m.Unlock() })
			m.RLock()
			m.RLock()
			_, _ = m.RUnlock(), m.RUnlock()
		}
	}
	require.Equal(t, []trace.Kind{trace.Deadlock}, kinds(sim.Check(program())))
	driver(t).verify(program(api.PreferReaders()))
}

func TestBackgroundThreadMayStayBlocked(t *testing.T) {
	idle := func(h *api.Host) {
		jobs := api.NewChan[int](h, 0)
		h.Go(func(*api.Host) { jobs.Receive() }, api.Background())
	}
	driver(t).verify(idle)
	require.Equal(t, []trace.Kind{trace.Deadlock}, kinds(sim.Check(idle, sim.ReportBlocked())))

	cycle := sim.Check(func(h *api.Host) {
		a, b := api.NewMutex(h), api.NewMutex(h)
		h.Go(func(*api.Host) { a.Lock(); b.Lock(); b.Unlock(); a.Unlock() }, api.Background())
		h.Go(func(*api.Host) { b.Lock(); a.Lock(); a.Unlock(); b.Unlock() }, api.Background())
	})
	require.Equal(t, []trace.Kind{trace.Deadlock}, kinds(cycle))
}

func TestTimerMayExpireBeforeDeviceWorkEnds(t *testing.T) {
	driver(t).observes([]int64{0, 1}, func(r *rig) {
		landed := api.NewChan[int](r.Host, 1)
		r.a.Callback("landed", func(*api.Host) { _ = landed.Send(1) })
		index := must(api.Select(r.Host, landed.ReceiveCase(nil, nil), api.NewTimer(r.Host, time.Hour).Case()))
		assert.Equal(r, index == 1, api.Now(r.Host) >= time.Hour)
		r.Observe("r", int64(index))
	})
}

func TestEarliestTimerOfASelectExpires(t *testing.T) {
	driver(t).observes([]int64{1}, func(r *rig) {
		r.Observe("r", int64(must(api.Select(r.Host, api.NewTimer(r.Host, time.Hour).Case(), api.NewTimer(r.Host, ms).Case()))))
	})
}

func TestTickerKeepsItsPeriod(t *testing.T) {
	driver(t).verified(func(r *rig) {
		start, ticker := api.Now(r.Host), api.NewTicker(r.Host, time.Second)
		for range 7 {
			ticker.Wait()
		}
		assert.Equal(r, 7*time.Second, api.Now(r.Host)-start)
	})
}

func TestLoopRoundATimedWait(t *testing.T) {
	// The loop gives up after so many timeouts, and then reads what a kernel may still be writing.
	retries := func(limit int) sim.Program {
		return func(h *api.Host) {
			r, done := newRig(h, false), api.NewSemaphore(h, 0)
			r.a.Launch("write", set(r.pinned, 1))
			r.a.Callback("done", func(*api.Host) { done.Post() })
			for try := 0; try < limit && !done.WaitWithin(time.Second); try++ {
			}
			r.pinned.Read(h)
		}
	}
	require.Equal(t, []trace.Kind{trace.Race}, kinds(sim.Check(retries(25))))
	require.Equal(t, sim.Incomplete, sim.Check(retries(1_000_000)).Verdict)

	waits := sim.Check(func(h *api.Host) {
		r, done := newRig(h, false), api.NewSemaphore(h, 0)
		r.a.Callback("done", func(*api.Host) { done.Post() })
		for !done.WaitWithin(time.Second) {
		}
	})
	require.Equal(t, sim.Verified, waits.Verdict, "%v", waits)

	works := sim.Check(func(h *api.Host) {
		r, done := newRig(h, false), api.NewSemaphore(h, 0)
		r.a.Callback("done", func(*api.Host) { done.Post() })
		for !done.WaitWithin(time.Second) {
			r.b.Launch("heartbeat", idle)
		}
	})
	require.Equal(t, sim.Incomplete, works.Verdict, "%v", works)

	never := sim.Check(func(h *api.Host) {
		for done := api.NewSemaphore(h, 0); !done.WaitWithin(time.Second); {
		}
	}, sim.NoShrink(), sim.NoAdvice())
	require.Equal(t, []trace.Kind{trace.Deadlock}, kinds(never))
}

func TestLoopsThatTryAreFinite(t *testing.T) {
	for name, spin := range map[string]func(*api.Host, *api.Chan[int], *api.Mutex){
		"receive": func(h *api.Host, c *api.Chan[int], _ *api.Mutex) {
			for _, _, ready := c.TryReceive(); !ready; _, _, ready = c.TryReceive() {
				api.Sleep(h, ms)
			}
		},
		"lock": func(_ *api.Host, _ *api.Chan[int], m *api.Mutex) {
			for !m.TryLock() {
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			sim.Test(t, func(h *api.Host) {
				c, m := api.NewChan[int](h, 1), api.NewMutex(h)
				m.Lock()
				h.Go(func(*api.Host) { _ = c.Send(1); m.Unlock() })
				spin(h, c, m)
			})
		})
	}
}

func TestTimedWaitsOfALiveRun(t *testing.T) {
	live := must(sim.Open())
	h := live.Host()
	done := api.NewSemaphore(h, 0)
	require.False(t, done.WaitWithin(ms))
	api.AfterFunc(h, ms, func(*api.Host) { done.Post() })
	api.AfterFunc(h, time.Hour, func(*api.Host) {})
	require.True(t, done.WaitWithin(time.Hour))
	require.Empty(t, live.Close().Findings)
}
