package actors

import (
	"fmt"
	"testing"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

func run(w *World, config Config, main func()) End {
	config.StepLimit = 1000
	w.Start(&config)
	w.Run(func(*Thread) { main() }, nil)
	return w.Finish()
}

func launch(w *World, s *Stream, body func()) {
	w.Step(trace.OpLaunch)
	w.Machine.Enqueue(s, &Task{Op: trace.OpLaunch, Body: BodyFunc(func(*Running) { body() })})
}

func registeredActors(w *World) int {
	n := 0
	for _, process := range w.system.ProcessRegistry.LocalPIDs.LocalPIDs[0].Items() {
		if _, isActor := process.(*actor.ActorProcess); isActor {
			n++
		}
	}
	return n
}

func Example() {
	w := NewWorld()
	w.Start(&Config{Strategy: scheduler.Lazy(), StepLimit: 100})
	w.Run(func(*Thread) {
		s := w.Machine.NewStream(0, StreamSpec{})
		w.Step(trace.OpLaunch)
		w.Machine.Enqueue(&s, &Task{Op: trace.OpLaunch, Body: BodyFunc(func(*Running) { fmt.Println("kernel") })})
		fmt.Println("host")
	}, nil)
	fmt.Println(w.Finish().Steps, "steps")
	// Output:
	// host
	// kernel
	// 3 steps
}

func TestWorkTravelsAsMessagesBetweenRegisteredActors(t *testing.T) {
	var whole trace.Trace
	w := NewWorld()
	run(w, Config{Strategy: scheduler.Lazy(), Detail: true, Sink: &whole}, func() {
		s, e := w.Machine.NewStream(0, StreamSpec{Name: "s", Kind: Blocking}), w.Machine.NewEvent("e", 0)
		w.Step(trace.OpRecord)
		w.Machine.Record(&e, &s)
		assert.Equal(t, 3, registeredActors(w))
	})
	var route []string
	for _, step := range whole.Steps[1:] {
		for _, m := range step.Messages {
			route = append(route, m.Type+" to "+whole.Object(m.To).Name)
		}
	}
	assert.Equal(t, []string{"record to e", "enqueue to device 0", "enqueue to s", "runNext to s"}, route)
}

func TestActorsAreRecycled(t *testing.T) {
	w := NewWorld()
	for range 10 {
		run(w, Config{Strategy: scheduler.Eager()}, func() {
			for range 10 {
				s, e := w.Machine.NewStream(0, StreamSpec{}), w.Machine.NewEvent("", 0)
				w.Machine.DestroyEvent(&e)
				w.Machine.DestroyStream(&s)
			}
			w.Machine.NewEvent("left", 0)
		})
	}
	assert.Equal(t, 3, w.post.Spawned())
	assert.Same(t, w, w.Trim())
}

func TestTrimKeepsOnlyTheActorSystem(t *testing.T) {
	large := NewWorld()
	run(large, Config{Strategy: scheduler.Lazy()}, func() {
		for range keptActors {
			large.Machine.NewStream(0, StreamSpec{})
		}
	})
	w, ran := large.Trim(), false
	require.Same(t, large.system, w.system)
	assert.Zero(t, registeredActors(w))

	end := run(w, Config{Strategy: scheduler.Lazy()}, func() {
		s := w.Machine.NewStream(0, StreamSpec{})
		launch(w, &s, func() { ran = true })
		launch(w, &s, func() { panic("bad") })
	})
	assert.True(t, ran)
	require.Len(t, end.Findings, 1)
	assert.Equal(t, trace.Fault, end.Findings[0].Kind)
}

func TestAKernelsPanicIsSupervisedOnEveryPath(t *testing.T) {
	for name, config := range map[string]Config{
		"plain":         {},
		"traced":        {Detail: true, Sink: new(trace.Trace)},
		"message grain": {Rules: Rules{MessageGrain: true}},
	} {
		w, ran := NewWorld(), 0
		config.Strategy = scheduler.Lazy()
		end := run(w, config, func() {
			s := w.Machine.NewStream(0, StreamSpec{})
			launch(w, &s, func() { ran++ })
			launch(w, &s, func() { panic("bad") })
			launch(w, &s, func() { ran++ })
		})
		require.Len(t, end.Findings, 1, name)
		assert.Equal(t, trace.Fault, end.Findings[0].Kind, name)
		assert.ErrorContains(t, w.Fault(), "bad", name)
		assert.Equal(t, 1, ran, name)
		assert.False(t, end.Deadlocked, name)

		end = run(w, Config{Strategy: scheduler.Lazy()}, func() {
			s := w.Machine.NewStream(0, StreamSpec{})
			launch(w, &s, func() { ran++ })
		})
		assert.Empty(t, end.Findings, name)
		assert.Equal(t, 2, ran, name)
	}
}

func TestTheLazyStrategyBoundsItsBacklog(t *testing.T) {
	w, longest := NewWorld(), 0
	w.Start(&Config{Strategy: scheduler.Lazy(), StepLimit: 1 << 20})
	w.Run(func(*Thread) {
		s := w.Machine.NewStream(0, StreamSpec{})
		for range 5000 {
			launch(w, &s, func() {})
			longest = max(longest, w.roster.Enabled.Backlog)
		}
	}, nil)
	assert.Equal(t, 1025, longest)
}

func TestADeviceSyncLooksOnlyAtWhatHasChanged(t *testing.T) {
	w, ran := NewWorld(), 0
	run(w, Config{Strategy: scheduler.Lazy()}, func() {
		old := w.Machine.NewStream(0, StreamSpec{})
		for round := range 50 {
			s := w.Machine.NewStream(0, StreamSpec{})
			launch(w, &s, func() { ran++ })
			launch(w, &old, func() { ran++ })
			if round%2 == 0 {
				w.Machine.DestroyStream(&s)
			}
			assert.LessOrEqual(t, len(w.BindDevice(0)), 3)
			w.SyncDevice(0)
			assert.Equal(t, 2*(round+1), ran)
		}
		// A new thread starts from its parent's syncs, and the parent gains nothing from the child's.
		launch(w, &old, func() {})
		child := w.Go("child", false, func(*Thread) {
			assert.Len(t, w.BindDevice(0), 1)
			w.SyncDevice(0)
			assert.Empty(t, w.BindDevice(0))
		})
		w.Await(trace.OpJoin, trace.EdgeHeld, child.Exit())
		assert.Len(t, w.BindDevice(0), 1)
	})
}
