package api_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim"
)

var (
	programs = flag.Int("programs", 30, "how many random programs to search")
	stride   = flag.Int("stride", 23, "try one in this many pairs of calls")
)

// A scene is what the threads of a random program share.
type scene struct {
	*rig
	streams     []*api.Stream
	event       *api.Event
	graphs      []*api.Graph
	graphMemory buffer // what the second graph allocates
	comms       []*api.Comm
	open        *api.Comm // that no rank has joined
	remote      buffer
	built       *api.Graph  // node by node
	nodes       []*api.Node // its first two
	instance    *api.Graph  // of that
	pool        *api.Pool   // of dev
	physical    api.Physical[int64]
	mapping     buffer
	mutex       *api.Mutex
	channel     *api.Chan[int64]
	variable    *api.Var[int64]
	signalled   *api.Flag
}

func newScene(h *api.Host) *scene {
	r := newRig(h, false)
	c := &scene{
		rig: r, streams: []*api.Stream{r.a, r.dev.NewStream(api.Blocking()), legacy(r), r.peer.NewStream()},
		event: r.dev.NewEvent(api.Timing()), remote: alloc(r.peer, 1), mutex: api.NewMutex(h), signalled: api.NewFlag(h),
		channel: api.NewChan[int64](h, 1), variable: api.NewVar[int64](h, 0),
		comms: []*api.Comm{api.NewComm(h, []*api.Device{r.dev, r.peer}), api.NewComm(h, []*api.Device{r.dev})},
	}
	c.graphs = []*api.Graph{
		capture(r.b, func() { r.b.Wait(c.event, api.External()); r.b.Launch("node", c.push(7)) }),
		capture(r.b, func() { c.graphMemory = must(api.AllocAsync[int64](r.b, 1)); r.b.Launch("node", set(c.graphMemory, 1)) }),
		capture(r.b, func() { _ = c.graphMemory.FreeAsync(r.b) }),
	}
	c.built, c.pool = r.dev.NewGraph(), must(r.dev.CreatePool())
	c.nodes = []*api.Node{must(c.built.Add(c.pushing(8))), must(c.built.Add(api.Work{}))}
	c.instance, c.physical = c.built.Clone(), must(api.CreatePhysical[int64](r.peer, 1))
	c.mapping, c.open = must(c.physical.Map()), api.OpenComm(h)
	return c
}

// pushing is push as a node, whose time shows too.
func (c *scene) pushing(digit int64) api.Work {
	return c.dev.Work(func(s *api.Stream) error {
		return s.Launch("node", c.push(digit), api.Duration(time.Duration(digit)*time.Second))
	})
}

// push is a kernel whose order among the others shows in the outcome.
func (c *scene) push(digit int64) func(*api.Kernel) {
	return func(k *api.Kernel) { log := c.pinned.Write(k); log[0] = 10*log[0] + digit }
}

// An answer stands for a value, where a call has more to tell than an error.
func answer(value int64) error { return api.Code(1000 + value) }

// A move is one call, on a stream and with a small number to choose by.
type move func(c *scene, h *api.Host, s *api.Stream, n int) error

var subjects = [][]move{
	{ // streams and events
		func(c *scene, _ *api.Host, s *api.Stream, n int) error { return s.Launch("k", c.push(int64(n+1))) },
		func(_ *scene, _ *api.Host, s *api.Stream, _ int) error { return s.Launch("touches nothing", idle) },
		func(c *scene, _ *api.Host, s *api.Stream, _ int) error { return c.event.Record(s) },
		func(c *scene, _ *api.Host, s *api.Stream, _ int) error { return s.Wait(c.event) },
		func(_ *scene, _ *api.Host, s *api.Stream, _ int) error { return s.Poll() },
		func(c *scene, _ *api.Host, _ *api.Stream, _ int) error { return c.event.Poll() },
		func(_ *scene, _ *api.Host, s *api.Stream, _ int) error { return s.Device().Synchronize() },
	},
	{ // handles
		func(_ *scene, _ *api.Host, s *api.Stream, _ int) error { return s.Destroy() },
		func(_ *scene, _ *api.Host, s *api.Stream, _ int) error { return s.Check() },
		func(c *scene, _ *api.Host, _ *api.Stream, _ int) error { return c.event.Destroy() },
		func(c *scene, _ *api.Host, _ *api.Stream, _ int) error { return errorOf(c.event.Since(c.event)) },
		func(c *scene, _ *api.Host, _ *api.Stream, n int) error { return c.graphs[n].Destroy() },
	},
	{ // captures
		func(_ *scene, _ *api.Host, s *api.Stream, n int) error { return s.BeginCapture(api.CaptureMode(n)) },
		func(c *scene, _ *api.Host, s *api.Stream, n int) error {
			return errors.Join(s.BeginCapture(api.CaptureMode(n)), c.event.Record(s))
		},
		func(_ *scene, _ *api.Host, s *api.Stream, _ int) error {
			g, err := s.EndCapture()
			if err != nil {
				return err
			}
			return g.Launch(s)
		},
		func(_ *scene, _ *api.Host, s *api.Stream, _ int) error { return answer(int64(status(s))) },
	},
	{ // graphs
		func(c *scene, _ *api.Host, s *api.Stream, n int) error { return c.graphs[n].Launch(s) },
		func(c *scene, _ *api.Host, s *api.Stream, n int) error { return c.graphs[n].Clone().Launch(s) },
		func(c *scene, _ *api.Host, s *api.Stream, _ int) error { return c.graphMemory.FreeAsync(s) },
		func(c *scene, _ *api.Host, _ *api.Stream, _ int) error { return c.graphMemory.Free() },
	},
	{ // graphs that are edited
		func(c *scene, _ *api.Host, s *api.Stream, n int) error {
			return []*api.Graph{c.built, c.instance}[n%2].Launch(s)
		},
		func(c *scene, _ *api.Host, s *api.Stream, n int) error {
			made, err := []func() (*api.Graph, error){c.built.Copy, func() (*api.Graph, error) { return c.built.Instantiate() }}[n%2]()
			if err != nil {
				return err
			}
			return made.Launch(s)
		},
		func(c *scene, _ *api.Host, _ *api.Stream, n int) error {
			return errorOf(c.built.Add([]api.Work{c.pushing(9), c.dev.Work(c.event.Record), {}}[n], c.nodes[0]))
		},
		func(c *scene, _ *api.Host, _ *api.Stream, n int) error {
			return []func() error{c.nodes[0].Remove, c.built.Destroy, func() error { return c.built.AddEdge(c.nodes[0], c.nodes[1]) }}[n]()
		},
		func(c *scene, _ *api.Host, _ *api.Stream, n int) error {
			node, err := c.instance.Find(c.nodes[0])
			if err != nil {
				return err
			}
			return []*api.Node{node, c.nodes[0]}[n%2].Set(c.pushing(6))
		},
		func(c *scene, _ *api.Host, s *api.Stream, n int) error {
			return []func() error{
				func() error { return c.instance.Update(c.built) },
				func() error { return c.instance.Upload(s) },
				func() error { return errorOf(c.graphs[0].AddGraph(c.built)) },
			}[n]()
		},
	},
	{ // pools and mappings
		func(c *scene, _ *api.Host, _ *api.Stream, n int) error {
			return []func() error{
				c.pool.Destroy, func() error { return c.dev.SetPool(c.pool) }, func() error { return c.pool.SetAccess(c.peer, api.ReadWrite) },
			}[n]()
		},
		func(c *scene, _ *api.Host, s *api.Stream, _ int) error {
			z, err := api.AllocAsync[int64](s, 1)
			if err != nil {
				return err
			}
			return answer(bit(z.InReachOf(c.peer)))
		},
		func(c *scene, _ *api.Host, _ *api.Stream, n int) error {
			return []func() error{c.physical.Release, c.mapping.Unmap, func() error { return c.mapping.SetAccess(c.dev, api.ReadWrite) }}[n]()
		},
		func(c *scene, _ *api.Host, s *api.Stream, n int) error {
			if n == 0 {
				return errorOf(c.physical.Map())
			}
			return api.FillAsync(s, c.mapping, 1)
		},
	},
	{ // memory
		func(c *scene, _ *api.Host, _ *api.Stream, _ int) error { return errorOf(api.Alloc[int64](c.dev, 1)) },
		func(_ *scene, _ *api.Host, s *api.Stream, _ int) error { return errorOf(api.AllocAsync[int64](s, 1)) },
		func(c *scene, _ *api.Host, _ *api.Stream, _ int) error { return c.x.Free() },
		func(c *scene, _ *api.Host, s *api.Stream, _ int) error { return c.x.FreeAsync(s) },
		func(c *scene, _ *api.Host, _ *api.Stream, _ int) error { return errorOf(c.x.Attributes()) },
		func(c *scene, _ *api.Host, _ *api.Stream, _ int) error {
			free, _ := c.dev.MemInfo()
			return answer(free)
		},
	},
	{ // copies
		func(c *scene, _ *api.Host, s *api.Stream, _ int) error { return api.CopyAsync(s, c.x, c.pageable) },
		func(c *scene, _ *api.Host, s *api.Stream, _ int) error { return api.CopyAsync(s, c.pageable, c.x) },
		func(c *scene, h *api.Host, _ *api.Stream, n int) error { return api.Upload(h, c.x, []int64{int64(n)}) },
		func(c *scene, h *api.Host, _ *api.Stream, _ int) error { return api.Copy(h, c.pinned, c.x) },
		func(c *scene, h *api.Host, _ *api.Stream, _ int) error { return api.CopyPeer(h, c.remote, c.x) },
	},
	{ // values
		func(c *scene, _ *api.Host, s *api.Stream, n int) error { return api.WriteValue(s, c.pinned, int64(n)) },
		func(c *scene, _ *api.Host, s *api.Stream, n int) error {
			return api.WaitValue(s, c.pinned, api.AtLeast, int64(n/2))
		},
	},
	{ // collectives
		func(c *scene, _ *api.Host, s *api.Stream, _ int) error { return c.open.Join(s.Device(), 0, 1) },
		func(c *scene, _ *api.Host, s *api.Stream, n int) error {
			return api.Broadcast(c.comms[n/2], s, c.pinned, 0)
		},
		func(c *scene, h *api.Host, s *api.Stream, _ int) error {
			return h.Group(func() error {
				return errors.Join(api.Send(c.comms[0], s, c.x, 1), api.Receive(c.comms[0], c.streams[3], c.remote, 0))
			})
		},
		func(c *scene, _ *api.Host, _ *api.Stream, _ int) error {
			return api.Broadcast(c.comms[0], c.streams[3], c.remote, 0)
		},
	},
	{ // faults
		func(c *scene, _ *api.Host, s *api.Stream, _ int) error { return s.Launch("remote", read(c.remote)) },
		func(c *scene, _ *api.Host, _ *api.Stream, _ int) error { return c.dev.EnablePeerAccess(c.peer) },
		func(_ *scene, h *api.Host, _ *api.Stream, _ int) error { return h.LastError() },
	},
	{ // threads
		func(c *scene, _ *api.Host, _ *api.Stream, _ int) error { c.mutex.Lock(); return nil },
		func(c *scene, _ *api.Host, _ *api.Stream, _ int) error { return c.mutex.Unlock() },
		func(c *scene, _ *api.Host, _ *api.Stream, n int) error { return c.channel.Send(int64(n + 1)) },
		func(c *scene, _ *api.Host, _ *api.Stream, _ int) error { return c.channel.Close() },
		func(c *scene, _ *api.Host, _ *api.Stream, _ int) error {
			value, _ := c.channel.Receive()
			return answer(value)
		},
		func(c *scene, _ *api.Host, _ *api.Stream, _ int) error { return answer(c.variable.Load()) },
		func(c *scene, _ *api.Host, s *api.Stream, n int) error {
			return s.Callback("c", func(*api.Host) { c.variable.Store(int64(n + 1)); c.signalled.Signal() })
		},
		func(c *scene, _ *api.Host, _ *api.Stream, _ int) error { c.signalled.Await(); return nil },
	},
}

// randomProgram has two threads that make calls of two or three subjects, and observe what each returns.
func randomProgram(random *rand.Rand) (sim.Program, string) {
	type call struct{ subject, move, stream, n int }
	var threads [2][]call
	chosen, streams := []int{0, random.IntN(len(subjects)), random.IntN(len(subjects))}, random.Perm(4)[:2]
	for i := range 4 + random.IntN(2) {
		subject := chosen[random.IntN(3)]
		threads[i%2] = append(threads[i%2], call{subject, random.IntN(len(subjects[subject])), streams[random.IntN(3)/2], random.IntN(3)})
	}
	return func(h *api.Host) {
		c := newScene(h)
		run := func(h *api.Host, thread int) {
			for i, call := range threads[thread] {
				code, _ := errors.AsType[api.Code](h.Try(func() error {
					return subjects[call.subject][call.move](c, h, c.streams[call.stream], call.n)
				}))
				h.Observe(fmt.Sprint(thread, ".", i), int64(code))
			}
		}
		other := h.Go(func(h *api.Host) { run(h, 1) })
		run(h, 0)
		other.Join()
		for _, s := range c.streams {
			_ = h.Try(func() error { return errorOf(s.EndCapture()) })
		}
		if h.Try(func() error { return errors.Join(c.dev.Synchronize(), c.peer.Synchronize()) }) == nil {
			h.Observe("log", c.pinned.Read(h)[0])
		}
	}, fmt.Sprintf("%+v", threads)
}

// A call that fails to tell the search what it touches gives a wrong "verified".
func TestSearchMissesNothing(t *testing.T) {
	switches := []sim.Option{sim.Strict(), sim.Stalls(), sim.Capacity(24), sim.AllowRaces(), sim.AllowFaults()}
	for seed := range uint64(*programs) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			p, text := randomProgram(random)
			t.Log(text)
			driver(t).search(p, slices.DeleteFunc(slices.Clone(switches), func(sim.Option) bool { return random.IntN(2) == 0 }))
		})
	}
}

// newestFirst runs the latest thread that can move, and otherwise a device.
type newestFirst struct{}

func (newestFirst) Choose(int) int { return 0 }

func (newestFirst) Pick(enabled *scheduler.Enabled) (i int) {
	for i+1 < enabled.Len() && enabled.At(i+1).Kind == scheduler.Host {
		i++
	}
	return i
}

// observeAll puts into the outcome what calls can have changed. Each stream's
// virtual time stands for what it has waited for.
func (c *scene) observeAll(start []*api.Event) {
	_ = c.Try(func() error {
		free, _ := c.dev.MemInfo()
		c.Observe("free", free)
		for i, s := range c.streams {
			c.Observe(fmt.Sprint("status", i), int64(status(s)))
			if g, err := s.EndCapture(); err == nil {
				g.Launch(s)
			}
		}
		var ends []*api.Event
		for _, s := range c.streams {
			ends = append(ends, s.Record(api.Timing()))
		}
		for i, end := range append(ends, c.event) {
			end.Synchronize()
			elapsed, _ := end.Since(start[end.Device().Index()])
			c.Observe(fmt.Sprint("time", i), int64(elapsed))
		}
		return nil
	})
}

// Whichever of two threads' calls comes first, the search must have that outcome.
func TestSearchTriesEachPairOfCallsBothWays(t *testing.T) {
	// A fault conflicts with every step, which is slow to search, and threads' calls have their own tests.
	moves := slices.Concat(subjects[:len(subjects)-2]...)
	preparations := []func(*scene){
		func(c *scene) { c.graphs[1].Launch(c.streams[3]); c.event.Record(c.streams[0]) },
		func(c *scene) { begin(c.streams[0]); c.streams[0].Launch("node", idle); c.event.Record(c.streams[0]) },
	}
	options := []sim.Option{sim.Capacity(32), sim.AllowRaces(), sim.All(), sim.NoShrink(), sim.NoAdvice(), sim.Reruns(1)}
	try := func(prepare func(*scene), moves [2]move, streams [2]int, n int) (missed sim.Outcome) {
		p := func(h *api.Host) {
			c := newScene(h)
			start := []*api.Event{c.streams[0].Record(api.Timing()), c.streams[3].Record(api.Timing())}
			for i, s := range []*api.Stream{c.streams[2], c.streams[1], c.streams[0], c.streams[3]} {
				s.Launch("pending", idle, api.Duration(ms<<i))
			}
			prepare(c)
			run := func(h *api.Host, i int) {
				code, _ := errors.AsType[api.Code](h.Try(func() error { return moves[i](c, h, c.streams[streams[i]], n) }))
				h.Observe(fmt.Sprint("code", i), int64(code))
			}
			other := h.Go(func(h *api.Host) { run(h, 1) })
			run(h, 0)
			other.Join()
			c.observeAll(start)
		}
		searched := sim.Check(p, options...)
		require.True(t, searched.Exhaustive)
		for _, strategy := range []scheduler.Strategy{scheduler.Lazy(), newestFirst{}} {
			for _, outcome := range sim.Run(p, append(options, sim.Using(strategy))...).Outcomes {
				if !slices.ContainsFunc(searched.Outcomes, func(o sim.Outcome) bool { return maps.Equal(o, outcome) }) {
					return outcome
				}
			}
		}
		return nil
	}
	tried := 0
	for i, first := range moves {
		for j, second := range moves[:i+1] {
			for k, prepare := range preparations {
				for _, streams := range [][2]int{{0, 0}, {0, 1}, {1, 0}, {1, 2}, {2, 1}} {
					for n := range 3 {
						tried++
						if tried%*stride == 0 {
							require.Nil(t, try(prepare, [2]move{first, second}, streams, n), "moves %d and %d, preparation %d, streams %v, n %d", i, j, k, streams, n)
						}
					}
				}
			}
		}
	}
}

// Each case is two calls that conflict in only one way, and whether the first came first.
func TestSearchSeesEachConflict(t *testing.T) {
	succeeds := func(h *api.Host, call func() error) bool { return h.Try(call) == nil }
	allocating := func(r *rig) (g *api.Graph, z buffer) {
		g = capture(r.a, func() { z = must(api.AllocAsync[int64](r.a, 1)) })
		return g, z
	}
	for name, p := range map[string]func(*rig) bool{
		"one rank's collectives": func(r *rig) bool {
			c, k := pair(r)
			r.Go(func(*api.Host) { _ = api.Broadcast(c, r.b, r.y, 1) })
			_ = api.Broadcast(c, r.a, r.pinned, 1)
			for _, value := range []int64{1, 2} {
				_ = api.Broadcast(c, k[1].s, must(api.Adopt(r.peer, []int64{value})), 1)
			}
			r.a.Synchronize()
			return r.pinned.Read(r)[0] == 1
		},
		"a callback and its stream's end": func(r *rig) bool {
			r.Go(func(*api.Host) { r.a.Destroy() })
			return succeeds(r.Host, func() error { return r.a.Callback("c", func(*api.Host) {}) })
		},
		"a check and its stream's end": func(r *rig) bool {
			r.Go(func(*api.Host) { r.a.Destroy() })
			return succeeds(r.Host, r.a.Check)
		},
		"two grants of peer access": func(r *rig) bool {
			enable := func() error { return r.dev.EnablePeerAccess(r.peer) }
			r.Go(func(h *api.Host) { succeeds(h, enable) })
			return succeeds(r.Host, enable)
		},
		"a peer copy and its target's stream": func(r *rig) bool {
			z := alloc(r.peer, 1)
			other := r.Go(func(*api.Host) { r.peer.LegacyStream().Launch("write", set(z, 1)) })
			_ = api.CopyPeer(r.Host, z, r.x)
			other.Join()
			r.SetDevice(1)
			api.Copy(r.Host, r.pinned, z)
			return r.pinned.Read(r)[0] == 1
		},
		"two frees of pageable memory": func(r *rig) bool {
			free := func() error { return r.pageable.Free() }
			r.Go(func(h *api.Host) { succeeds(h, free) })
			return succeeds(r.Host, free)
		},
		"elapsed time and its start": func(r *rig) bool {
			start, end := r.a.Record(api.Timing()), r.a.Record(api.Timing())
			r.a.Synchronize()
			r.Go(func(*api.Host) { start.Destroy() })
			return succeeds(r.Host, func() error { return errorOf(end.Since(start)) })
		},
		"elapsed time and its end": func(r *rig) bool {
			start, end := r.a.Record(api.Timing()), r.a.Record(api.Timing())
			r.a.Synchronize()
			r.Go(func(*api.Host) { end.Destroy() })
			return succeeds(r.Host, func() error { return errorOf(end.Since(start)) })
		},
		"a graph's allocation and its free": func(r *rig) bool {
			g, z := allocating(r)
			r.Go(func(*api.Host) { g.Launch(r.a) })
			return succeeds(r.Host, func() error { return z.Free() })
		},
		"a lock and a stranger's unlock": func(r *rig) bool {
			mutex := api.NewMutex(r.Host)
			r.Go(func(*api.Host) { mutex.Lock() })
			return succeeds(r.Host, mutex.Unlock)
		},
	} {
		t.Run(name, func(t *testing.T) {
			driver(t).observes([]int64{0, 1}, func(r *rig) { r.Observe("r", bit(p(r))) })
		})
	}
	driver(t, sim.Capacity(24)).observes([]int64{0, 8}, func(r *rig) {
		g, _ := allocating(r)
		r.Go(func(*api.Host) { g.Launch(r.a) })
		free, _ := r.dev.MemInfo()
		r.Observe("r", free)
	})
}
