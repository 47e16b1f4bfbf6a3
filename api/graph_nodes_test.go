package api_test

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

func (r *rig) kernel(f func(*api.Kernel)) api.Work {
	return r.dev.Work(func(s *api.Stream) error { return s.Launch("node", f) })
}

func TestA59_OnlyEdgesOrderNodes(t *testing.T) {
	both(t).needsFix(trace.Race, func(r *rig) {
		g := r.dev.NewGraph()
		fill := must(g.Add(r.dev.Work(func(s *api.Stream) error { return api.FillAsync(s, r.x, 7) })))         // here
		check := must(g.Add(r.dev.Work(func(s *api.Stream) error { return api.CopyAsync(s, r.pinned, r.x) }))) // here
		if r.fixed {
			assert.NoError(r, g.AddEdge(fill, check))
		}
		g.Clone().Launch(r.a)
	})
	both(t).needsFix(trace.Race, func(r *rig) {
		g := capture(r.a, func() {
			r.a.Launch("write", set(r.x, 1)) // here
			r.a.Launch("between", idle)
			r.a.Launch("read", read(r.x)) // here
		})
		nodes := must(g.Nodes())
		assert.NoError(r, nodes[1].Remove())
		if r.fixed {
			assert.NoError(r, g.AddEdge(nodes[0], nodes[2]))
		}
		g.Launch(r.a)
	})
}

// Two nodes of a random graph race exactly if no path joins them, however the graph is nested or copied.
func TestA59_LayoutKeepsExactlyThePaths(t *testing.T) {
	const size = 7
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		var edge, path [size][size]bool
		for to := range size {
			for from := range to {
				edge[from][to] = random.IntN(3) == 0
				for earlier := range size {
					path[earlier][to] = path[earlier][to] || edge[from][to] && (earlier == from || path[earlier][from])
				}
			}
		}
		order, pair, nested := random.Perm(size), random.Perm(size), random.IntN(size)
		result := sim.Run(func(h *api.Host) {
			r := newRig(h, false)
			g, nodes := r.dev.NewGraph(), [size]*api.Node{}
			for _, i := range order {
				var work api.Work
				if i == pair[0] || i == pair[1] {
					work = r.kernel(add(r.x, 1))
				}
				if i != nested {
					nodes[i] = must(g.Add(work))
					continue
				}
				child := r.dev.NewGraph()
				must(child.Add(work))
				nodes[i] = must(g.AddGraph(child))
			}
			for i := range size * size {
				if from, to := i/size, i%size; edge[from][to] {
					assert.NoError(r, g.AddEdge(nodes[from], nodes[to]))
				}
			}
			must(g.Copy()).Clone().Launch(r.a)
			r.a.Launch("after", expect(r.x, 2))
		}, sim.NoAdvice())
		if path[pair[0]][pair[1]] || path[pair[1]][pair[0]] {
			require.Empty(t, result.Findings, "seed %d", seed)
		} else {
			require.Equal(t, []trace.Kind{trace.Race}, kinds(result), "seed %d", seed)
		}
	}
}

func TestA59_ACapturedGraphShowsItsNodesAndEdges(t *testing.T) {
	const branches = 10 // so many that the capture joins them through a fence of its own
	result := sim.Run(func(h *api.Host) {
		r := newRig(h, false)
		g := capture(r.a, func() {
			fork := r.a.Record()
			for range branches {
				side := r.dev.NewStream()
				side.Wait(fork)
				side.Launch("side", read(r.x))
				r.a.Wait(side.Record())
			}
			r.b.Wait(r.a.Record())
			api.FillAsync(r.b, r.x, 1)
			r.a.Wait(r.b.Record())
		})
		nodes, edges := must(g.Nodes()), must(g.Edges())
		require.Len(r, nodes, branches+1)
		require.Len(r, edges, branches)
		for i, e := range edges {
			assert.True(r, e == api.Edge{From: nodes[i], To: nodes[branches]})
			assert.Equal(r, api.KernelNode, must(e.From.Info()).Kind)
		}
		assert.Equal(r, api.FillNode, must(nodes[branches].Info()).Kind)
		must(g.Add(r.kernel(expect(r.x, 1)), nodes[branches]))
		g.Launch(r.a)
	})
	assert.Empty(t, result.Findings)
}

func TestA59_EventNodesActAtEachLaunch(t *testing.T) {
	both(t).needsFix(trace.Race, func(r *rig) {
		written := r.dev.NewEvent()
		producer := capture(r.a, func() {
			r.a.Launch("write", set(r.x, 1)) // here
			assert.NoError(r, written.RecordExternal(r.a))
		})
		consumer := r.dev.NewGraph()
		wait := must(consumer.Add(r.dev.Work(func(s *api.Stream) error { return s.Wait(written) })))
		must(consumer.Add(r.dev.Work(func(s *api.Stream) error { return s.Launch("read", read(r.x)) }), wait)) // here
		if r.fixed {
			producer.Launch(r.a)
		}
		consumer.Launch(r.b)
		if !r.fixed {
			producer.Launch(r.a)
		}
	})
}

func TestA59_BadNodesAndEdges(t *testing.T) {
	two := func(r *rig) (g *api.Graph, first, second *api.Node) {
		g = r.dev.NewGraph()
		first = must(g.Add(api.Work{}))
		return g, first, must(g.Add(api.Work{}, first))
	}
	c := driver(t)
	c.rejects(api.ErrInvalidValue, func(r *rig) error {
		g, first, second := two(r)
		assert.NoError(r, g.AddEdge(second, first))
		return errorOf(g.Instantiate()) // here
	})
	c.verified(func(r *rig) {
		g, first, second := two(r)
		for _, call := range []func() error{
			func() error { return g.AddEdge(first, second) },
			func() error { return g.AddEdge(first, first) },
			func() error { return g.RemoveEdge(second, first) },
			func() error { return errorOf(g.Add(api.Work{}, nil)) },
			func() error { return errorOf(r.dev.NewGraph().Add(api.Work{}, first)) },
			func() error { return errorOf(g.Clone().Add(api.Work{})) },
			func() error { return first.Set(r.kernel(idle)) },
			func() error { return must(must(r.dev.NewGraph().AddGraph(g)).Info()).Child.Destroy() },
			func() error {
				return errorOf(g.Add(r.dev.Work(func(s *api.Stream) error { return errors.Join(s.Launch("a", idle), s.Launch("b", idle)) })))
			},
		} {
			r.Expect(api.ErrInvalidValue, call)
		}
		r.Expect(api.ErrCaptureUnsupported, func() error { return r.dev.Work((*api.Stream).Synchronize).Err() })
		assert.NoError(r, g.RemoveEdge(first, second))
		assert.Empty(r, must(g.Edges()))
	})
}

func TestA60_AChangeReachesOnlyLaterLaunchesOfItsOwnGraph(t *testing.T) {
	both(t).verified(func(r *rig) {
		g := capture(r.a, func() { r.a.Launch("add", add(r.x, 1)) })
		node, instance, copied := must(g.Nodes())[0], g.Clone(), must(g.Copy())
		launch := func(g *api.Graph, total int64) {
			g.Launch(r.a)
			r.a.Launch("check", expect(r.x, total))
		}
		assert.NoError(r, node.Set(r.kernel(add(r.x, 10))))
		launch(instance, 1)
		own := must(instance.Find(node))
		assert.NoError(r, own.Set(r.kernel(add(r.x, 100))))
		launch(instance, 101)
		launch(copied, 102)
		assert.NoError(r, errors.Join(own.SetEnabled(false), instance.Update(g)))
		launch(instance, 102)
		assert.NoError(r, own.SetEnabled(true))
		launch(instance, 112)

		must(copied.Add(api.Work{}))
		later := must(g.Add(api.Work{}))
		r.Expect(api.ErrInvalidValue, func() error { return errorOf(copied.Find(later)) })
		assert.NoError(r, g.Destroy())
		r.Expect(api.ErrInvalidValue, func() error { return errorOf(instance.Find(node)) })
	})
	both(t).needsFix(trace.UseAfterFree, func(r *rig) {
		g := r.dev.NewGraph()
		node := must(g.Add(r.dev.Work(func(s *api.Stream) error { return s.Launch("read", read(r.x)) }))) // here
		instance := g.Clone()
		if r.fixed {
			node = must(instance.Find(node))
		}
		assert.NoError(r, node.Set(r.kernel(read(r.y))))
		_ = r.x.Free() // here
		instance.Launch(r.a)
	})
}

func TestA60_AnUpdateThatCannotBeMadeIsAnAnswer(t *testing.T) {
	driver(t).verified(func(r *rig) {
		build := func(first api.Work, ordered bool) *api.Graph {
			g := r.dev.NewGraph()
			after := []*api.Node{must(g.Add(first))}
			must(g.Add(api.Work{}, after[:bit(ordered)]...))
			return g
		}
		fill := func(b buffer, value int64) api.Work {
			return r.dev.Work(func(s *api.Stream) error { return api.FillAsync(s, b, value) })
		}
		instance := build(fill(r.x, 1), true).Clone()
		problem := func(other *api.Graph) api.UpdateProblem {
			failure, ok := errors.AsType[*api.UpdateError](instance.Update(other))
			require.True(r, ok)
			assert.ErrorIs(r, r.LastError(), api.ErrGraphUpdate)
			return failure.Problem
		}
		assert.Equal(r, api.TopologyChanged, problem(r.dev.NewGraph()))
		assert.Equal(r, api.TopologyChanged, problem(build(fill(r.x, 2), false)))
		assert.Equal(r, api.KindChanged, problem(build(r.kernel(idle), true)))
		assert.Equal(r, api.ParametersChanged, problem(build(fill(r.pinned, 2), true)))
		instance.Launch(r.a)
		r.a.Launch("check", expect(r.x, 1))

		grid := api.MustAlloc[int64](r.dev, 8)
		fillRows := func(rows int, value int64) *api.Graph {
			return build(r.dev.Work(func(s *api.Stream) error { return api.FillAsync(s, grid, value, api.Rows(rows, 1, 2, 0)) }), true)
		}
		instance = fillRows(2, 1).Clone()
		assert.NoError(r, instance.Update(fillRows(2, 2)))
		assert.Equal(r, api.ParametersChanged, problem(fillRows(3, 1)))
	})
}

func TestA61_NodesThatAllocateAndFree(t *testing.T) {
	allocating := func(r *rig) (g *api.Graph, node *api.Node, z buffer) {
		g = r.dev.NewGraph()
		node = must(g.Add(r.dev.Work(func(s *api.Stream) (err error) {
			z, err = api.AllocAsync[int64](s, 1)
			return err
		})))
		return g, node, z
	}
	both(t).needsFix(trace.UseAfterFree, func(r *rig) {
		g, allocation, z := allocating(r)
		use := must(g.Add(r.dev.Work(func(s *api.Stream) error { return s.Launch("use", set(z, 1)) }), allocation)) // here
		free := must(g.Add(r.dev.Work(func(s *api.Stream) error { return z.FreeAsync(s) }), allocation))            // here
		if r.fixed {
			assert.NoError(r, g.AddEdge(use, free))
		}
		g.Launch(r.a)
	})
	both(t).verified(func(r *rig) {
		g, allocation, z := allocating(r)
		r.Expect(api.ErrNotSupported, allocation.Remove)
		r.Expect(api.ErrNotSupported, func() error { return errorOf(g.Copy()) })
		r.Expect(api.ErrNotSupported, func() error { return errorOf(r.dev.NewGraph().AddGraph(g)) })
		instance := must(g.Instantiate(api.FreeAtLaunch()))
		r.Expect(api.ErrInvalidValue, func() error { return errorOf(g.Instantiate()) })
		for range 2 {
			instance.Launch(r.a)
			r.a.Launch("use", set(z, 1))
		}
		must(g.Add(r.dev.Work(z.FreeAsync), allocation))
		r.Expect(api.ErrInvalidValue, func() error { return errorOf(g.Add(r.dev.Work(z.FreeAsync))) })
	})
}

func TestA50_AnUploadFollowsEarlierLaunches(t *testing.T) {
	both(t).needsFix(trace.Race, func(r *rig) {
		g := capture(r.a, func() { r.a.Launch("write", set(r.x, 1)) }) // here
		g.Launch(r.a)
		if r.fixed {
			assert.NoError(r, g.Upload(r.b))
		}
		r.b.Launch("read", read(r.x)) // here
	})
}
