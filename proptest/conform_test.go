package proptest

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/litmus"
)

// simulator is the live simulator as a [Backend].
type simulator struct {
	*api.Host
	live *sim.Live
}

func (b simulator) NewStream() (*api.Stream, error) {
	return b.CurrentDevice().NewStream(), b.LastError()
}
func (b simulator) NewEvent() (*api.Event, error) { return b.CurrentDevice().NewEvent(), b.LastError() }

func (simulator) Launch(s *api.Stream, task func() error) error {
	return s.Launch("task", func(k *api.Kernel) {
		if err := task(); err != nil {
			k.Fail(err)
		}
	})
}

func (simulator) Record(e *api.Event, s *api.Stream) error { return e.Record(s) }
func (simulator) Wait(s *api.Stream, e *api.Event) error   { return s.Wait(e) }
func (simulator) QueryStream(s *api.Stream) (bool, error)  { return polled(s.Poll()) }
func (simulator) QueryEvent(e *api.Event) (bool, error)    { return polled(e.Poll()) }
func (simulator) SyncStream(s *api.Stream) error           { return s.Synchronize() }
func (simulator) SyncEvent(e *api.Event) error             { return e.Synchronize() }
func (b simulator) SyncDevice() error                      { return b.CurrentDevice().Synchronize() }
func (simulator) DestroyStream(s *api.Stream) error        { return s.Destroy() }
func (simulator) DestroyEvent(e *api.Event) error          { return e.Destroy() }
func (b simulator) Close()                                 { b.live.Close() }

func polled(err error) (bool, error) {
	if errors.Is(err, api.ErrNotReady) {
		return false, nil
	}
	return err == nil, err
}

func TestTheSimulatorConforms(t *testing.T) {
	for name, options := range map[string][]sim.Option{"step": nil, "message": {sim.MessageGrain()}} {
		t.Run(name, func(t *testing.T) {
			quickly(t, 6)
			opened := 0
			Conform(t, Suite{}, func() simulator {
				opened++
				live, err := sim.Open(append(options, sim.Using(Schedules().Example(opened).Strategy()), sim.NoAdvice())...)
				if err != nil {
					panic(err)
				}
				return simulator{live.Host(), live}
			})
		})
	}
}

func TestACorrectMockConforms(t *testing.T) {
	open := func() *mock { return newMock("") }
	t.Run("in virtual time", func(t *testing.T) {
		quickly(t, 50)
		Conform(t, Suite{}, open)
	})
	t.Run("on the real clock", func(t *testing.T) {
		quickly(t, 2)
		Conform(t, Suite{Tick: 20 * time.Microsecond}, open)
	})
}

// inline runs each task at its launch, on one device, and cannot report a task's failure.
type inline struct{ *mock }

func (inline) Devices() int { return 1 }

func (inline) SetDevice(int) error { return errors.New("there is only one") }

func (inline) Launch(_ *mockStream, task func() error) error {
	if err := task(); err != nil {
		panic("a task has failed")
	}
	return nil
}

func TestConformDemandsNoOverlap(t *testing.T) {
	quickly(t, 50)
	Conform(t, Suite{NoFailures: true}, func() inline { return inline{newMock("")} })
}

// A spy is the test that a property which should fail is run in.
type spy struct {
	*testing.T
	output strings.Builder
	failed bool
}

func (s *spy) Logf(format string, args ...any) { fmt.Fprintf(&s.output, format+"\n", args...) }
func (s *spy) Log(args ...any)                 { fmt.Fprintln(&s.output, args...) }
func (s *spy) Failed() bool                    { return s.failed }
func (s *spy) FailNow()                        { runtime.Goexit() }

func (s *spy) Errorf(format string, args ...any) {
	s.failed = true
	s.Logf(format, args...)
}

func (s *spy) Fatalf(format string, args ...any) {
	s.Errorf(format, args...)
	s.FailNow()
}

// failureOf returns what rapid prints for a test, which must fail.
func failureOf(t *testing.T, test func(rapid.TB)) string {
	t.Helper()
	setFlag(t, "rapid.nofailfile", "true")
	t.Setenv("STREAMSIM_TRACES", t.TempDir())
	s, done := &spy{T: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(s)
	}()
	<-done
	require.True(t, s.failed, "the test passes")
	require.NotContains(t, s.output.String(), "flaky")
	return s.output.String()
}

// lastProgram returns the last litmus file in a test's output, with its closing comments.
func lastProgram(t *testing.T, output string) *litmus.Program {
	t.Helper()
	found := regexp.MustCompile(`(?:conform|counterexample):\n((?:.*\n)*?(?: *# .*\n)(?: *(?:#|expect).*\n)*)`).FindAllStringSubmatch(output, -1)
	require.NotEmpty(t, found, output)
	return compile(t, found[len(found)-1][1])
}

func statements(p *litmus.Program) int { return len(slices.Collect(p.File().Body.All())) }

// failureOfSuite returns what the first of some parts of the suite that fails prints.
func failureOfSuite[S, E any](t *testing.T, c *conformance[S, E], parts []focus) string {
	return failureOf(t, func(spy rapid.TB) {
		for _, f := range parts {
			c.check(spy, t, f)
		}
	})
}

func nonconformance[B Backend[*mockStream, *mockEvent]](t *testing.T, open func() B) string {
	return failureOfSuite(t, newConformance(Suite{}, open), focuses)
}

// drawnOnly is the suite without its fixed scenarios.
func drawnOnly() []focus {
	parts := slices.Clone(focuses)
	for i := range parts {
		parts[i].scenarios = nil
	}
	return parts
}

// With no drawn case at all, the result depends neither on the seed nor on -short.
func TestTheScenariosCatchPlantedDefectsOfABackend(t *testing.T) {
	setFlag(t, "rapid.checks", "0")
	for _, d := range mockDefects {
		t.Run(string(d), func(t *testing.T) {
			p := lastProgram(t, nonconformance(t, func() *mock { return newMock(d) }))
			t.Logf("%d statements:\n%s", statements(p), p.File().Text())
			assert.LessOrEqual(t, statements(p), 10)
			assert.Equal(t, sim.Verified, p.Check().Verdict, "the program itself is correct")
		})
	}
}

func TestDrawnProgramsCatchPlantedDefectsOfABackend(t *testing.T) {
	if testing.Short() {
		setFlag(t, "rapid.checks", "500") // rapid runs a fifth of them, which is its usual 100
	}
	for _, d := range mockDefects {
		t.Run(string(d), func(t *testing.T) {
			c := newConformance(Suite{}, func() *mock { return newMock(d) })
			p := lastProgram(t, failureOfSuite(t, c, drawnOnly()))
			t.Logf("%d statements:\n%s", statements(p), p.File().Text())
			if !c.hung { // A hang is not shrunk.
				assert.LessOrEqual(t, statements(p), 10)
			}
			assert.Equal(t, sim.Verified, p.Check().Verdict, "the program itself is correct")
		})
	}
}

type leaky struct{ *mock }

func (leaky) Close() {}

type panicky struct{ *mock }

func (panicky) Wait(*mockStream, *mockEvent) error { panic("unimplemented") }

type refusing struct{ *mock }

func (refusing) DestroyEvent(*mockEvent) error { return errors.New("not\nsupported") }

func TestConformSurvivesABrokenBackend(t *testing.T) {
	assert.Contains(t, nonconformance(t, func() leaky { return leaky{newMock("")} }), "outlive Close")
	assert.Contains(t, nonconformance(t, func() panicky { return panicky{newMock("")} }), "panics: unimplemented")
	assert.Contains(t, nonconformance(t, func() refusing { return refusing{newMock("")} }), "destroy e1\n"+`# The last call is wrong: it fails: "not\nsupported"`)
}

// locking has a lock for the whole process, as a C runtime does. DestroyEvent keeps it until released.
type locking struct {
	inline
	driver  *sync.Mutex
	release chan struct{}
}

func (b locking) SyncDevice() error {
	b.driver.Lock()
	defer b.driver.Unlock()
	return b.inline.SyncDevice()
}

func (b locking) DestroyEvent(*mockEvent) error {
	b.driver.Lock()
	defer b.driver.Unlock()
	<-b.release
	return nil
}

func TestConformStopsAtAHang(t *testing.T) {
	destroys := slices.IndexFunc(focuses, func(f focus) bool { return f.name == "destroys" })
	for name, c := range map[string]struct {
		suite Suite
		part  focus
		want  string
	}{
		"in a scenario":           {Suite{Tick: time.Microsecond}, focuses[destroys], "it hangs\n"},
		"in a drawn program":      {Suite{Tick: time.Microsecond}, drawnOnly()[destroys], "it hangs\n"},
		"that stops virtual time": {Suite{}, focuses[destroys], "it hangs on the virtual clock, which the backend has stopped"},
	} {
		t.Run(name, func(t *testing.T) {
			driver, release := new(sync.Mutex), make(chan struct{})
			defer close(release)
			suite := newConformance(c.suite, func() locking {
				if assert.True(t, driver.TryLock(), "a backend is opened after the hang") {
					driver.Unlock()
				}
				return locking{inline{newMock("")}, driver, release}
			})
			suite.patience = time.Second
			output := failureOfSuite(t, suite, []focus{c.part})
			assert.Regexp(t, `destroy e\d+\n# The last call is wrong: `+c.want, output)

			var later *testing.T
			t.Run("a later part", func(t *testing.T) {
				later = t
				suite.check(t, t, focuses[0])
			})
			assert.True(t, later.Skipped())
		})
	}
}

type stuckAtClose struct{ *mock }

func (stuckAtClose) Close() { select {} }

func TestAHangIsBlamedOnWhatHangs(t *testing.T) {
	assert.Contains(t, nonconformance(t, func() stuckAtClose { return stuckAtClose{newMock("")} }), "\n# Close hangs\n")
	assert.Contains(t, nonconformance(t, func() *mock { select {} }), "\n# Opening the backend hangs\n")
}

// fragile panics once, and hangs from then on.
type fragile struct {
	*mock
	broken *bool
}

func (b fragile) Wait(*mockStream, *mockEvent) error {
	if *b.broken {
		select {}
	}
	*b.broken = true
	panic("oops")
}

func TestAHangDoesNotHideAnEarlierFailure(t *testing.T) {
	broken := false
	c := newConformance(Suite{}, func() fragile { return fragile{newMock(""), &broken} })
	assert.Regexp(t, `(?s)it hangs\n.*this program failed:.*panics: oops`, failureOfSuite(t, c, drawnOnly()))
}
