package proptest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/tracefile"
)

// outcomeOf cuts rapid's report down to its verdict and the property's own draws.
func outcomeOf(output string) []string {
	output = regexp.MustCompile(` after \d+ tests`).ReplaceAllString(output, "")
	return regexp.MustCompile(`\[rapid\] (failed|panic|draw (n|action|data):).*|Error: .*`).FindAllString(output, -1)
}

func TestAFailedPropertyIsReportedAsByRapid(t *testing.T) {
	for name, prop := range map[string]func(*rapid.T){
		"Fatalf": func(t *rapid.T) {
			n := rapid.IntRange(0, 100).Draw(t, "n")
			if n >= 5 {
				t.Fatalf("too big: %d", n)
			}
		},
		"require": func(t *rapid.T) {
			for _, v := range rapid.SliceOf(rapid.IntRange(0, 100)).Draw(t, "data") {
				require.Less(t, v, 5)
			}
		},
		"Errorf": func(t *rapid.T) {
			n := rapid.IntRange(0, 100).Draw(t, "n")
			if n >= 5 {
				t.Errorf("too big: %d", n)
			}
		},
		"an action": func(t *rapid.T) {
			calls := 0
			t.Repeat(map[string]func(*rapid.T){
				"skip": func(t *rapid.T) { t.SkipNow() },
				"count": func(t *rapid.T) {
					calls++
					require.Less(t, calls, 3)
				},
			})
		},
		"no valid action": func(t *rapid.T) {
			t.Repeat(map[string]func(*rapid.T){"skip": func(t *rapid.T) { t.SkipNow() }})
		},
	} {
		t.Run(name, func(t *testing.T) {
			want := outcomeOf(failureOf(t, func(t rapid.TB) { rapid.Check(t, prop) }))
			got := outcomeOf(failureOf(t, func(t rapid.TB) { Check(t, func(t *rapid.T, _ *api.Host) { prop(t) }) }))
			require.NotEmpty(t, want)
			assert.Equal(t, want, got)
		})
	}
}

func raceOnTwoStreams(h *api.Host) {
	dev := h.Device(0)
	x := api.MustAlloc[int](dev, 1)
	for range 2 {
		dev.NewStream().Launch("write", func(k *api.Kernel) { x.Write(k) })
	}
}

func TestTwoFailuresStayDistinct(t *testing.T) {
	type failure func(*rapid.T, *api.Host)
	var (
		fatal      failure = func(t *rapid.T, _ *api.Host) { t.Fatalf("one") }
		otherFatal failure = func(t *rapid.T, _ *api.Host) { t.Fatalf("another") }
		panics     failure = func(*rapid.T, *api.Host) { panic("one") }
		otherPanic failure = func(*rapid.T, *api.Host) { panic("another") }
		race       failure = func(_ *rapid.T, h *api.Host) { raceOnTwoStreams(h) }
		deadlock   failure = func(_ *rapid.T, h *api.Host) { api.NewFlag(h).Await() }
	)
	for name, pair := range map[string][2]failure{
		"two assertions": {fatal, otherFatal}, "two panics": {panics, otherPanic},
		"an assertion and a race": {fatal, race}, "a race and a deadlock": {race, deadlock},
	} {
		// The small failure is there only once the large one has been found, so only shrinking can reach it.
		property := func(run func(*rapid.T, failure)) func(*rapid.T) {
			found := false
			return func(t *rapid.T) {
				n := rapid.IntRange(0, 100).Draw(t, "n")
				found = found || n >= 50
				run(t, func(t *rapid.T, h *api.Host) {
					if n >= 50 {
						pair[0](t, h)
					} else if found {
						pair[1](t, h)
					}
				})
			}
		}
		t.Run(name, func(t *testing.T) {
			inCheck := property(func(t *rapid.T, f failure) { Property(f)(t) })
			assert.Contains(t, failureOf(t, func(t rapid.TB) { rapid.Check(t, inCheck) }), "draw n: 50\n")
			if name == "two panics" || name == "a race and a deadlock" {
				inVerify := property(func(t *rapid.T, f failure) { Verify(t, func(h *api.Host) { f(nil, h) }) })
				assert.Contains(t, failureOf(t, func(t rapid.TB) { rapid.Check(t, inVerify) }), "draw n: 50\n")
			}
		})
	}
}

func TestAPanicInAnActionIsBlamedOnItsLine(t *testing.T) {
	output := failureOf(t, func(t rapid.TB) {
		Check(t, func(t *rapid.T, _ *api.Host) {
			t.Repeat(map[string]func(*rapid.T){"panic": func(*rapid.T) { panic("oops") }})
		})
	})
	assert.Regexp(t, `panic: oops\n.* check_failure_test.go:\d+`, output)
}

func TestASkippedCaseKeepsItsFindings(t *testing.T) {
	output := failureOf(t, func(t rapid.TB) {
		Check(t, func(t *rapid.T, h *api.Host) {
			if rapid.IntRange(0, 9).Draw(t, "n") >= 5 {
				raceOnTwoStreams(h)
				t.Skip("not interesting")
			}
		})
	})
	assert.Contains(t, output, "race on 8 bytes")
	assert.Contains(t, output, "draw n: 5\n")
}

func TestWhatASkippedCaseLeavesUndoneIsNoFinding(t *testing.T) {
	quickly(t, 30)
	Check(t, func(t *rapid.T, h *api.Host) {
		x, ready := api.MustAlloc[int](h.Device(0), 1), api.NewFlag(h)
		h.Go(func(*api.Host) { ready.Await() })
		if rapid.Bool().Draw(t, "skip") {
			t.SkipNow()
		}
		ready.Signal()
		require.NoError(t, x.Free())
	}, sim.ReportLeaks())
}

// rapid drops an action that runs out of draws from the case, so a case that ends in one would not fail again.
func TestARaceDoesNotShrinkToAnUnfinishedAction(t *testing.T) {
	output := failureOf(t, func(t rapid.TB) {
		Check(t, func(t *rapid.T, h *api.Host) {
			t.Repeat(map[string]func(*rapid.T){"race": func(t *rapid.T) {
				raceOnTwoStreams(h)
				rapid.Int().Draw(t, "n")
			}})
		})
	})
	_, rerun, _ := strings.Cut(output, "Failed test output:")
	assert.Contains(t, rerun, "draw n: 0\n")
	assert.Contains(t, rerun, "race on 8 bytes")
}

func TestAFailedPropertyLeavesTheTraceOfItsShrunkCase(t *testing.T) {
	launch := func(h *api.Host, n int) {
		h.Device(0).NewStream().Launch("case "+strconv.Itoa(n), func(*api.Kernel) {})
	}
	program := func(n int) sim.Program {
		return func(h *api.Host) {
			launch(h, n)
			if n >= 5 {
				raceOnTwoStreams(h)
			}
		}
	}
	draw := func(t *rapid.T) int { return rapid.IntRange(0, 100).Draw(t, "n") }
	for name, c := range map[string]struct {
		property func(*rapid.T)
		races    int
	}{
		"a race in Check":  {Property(func(t *rapid.T, h *api.Host) { program(draw(t))(h) }), 1},
		"a race in Verify": {func(t *rapid.T) { Verify(t, program(draw(t))) }, 1},
		"an assertion": {Property(func(t *rapid.T, h *api.Host) {
			n := draw(t)
			launch(h, n)
			require.Less(t, n, 5)
		}), 0},
	} {
		t.Run(name, func(t *testing.T) {
			output := failureOf(t, func(t rapid.TB) { rapid.Check(t, c.property) })
			paths, err := filepath.Glob(filepath.Join(os.Getenv("STREAMSIM_TRACES"), "*"))
			require.NoError(t, err)
			require.Len(t, paths, 1)
			assert.Contains(t, output, paths[0]+"\n")

			file, err := tracefile.Open(paths[0])
			require.NoError(t, err)
			assert.Contains(t, fmt.Sprint(file.Steps), "case 5 ")
			require.Len(t, file.Findings, c.races)
			for i, f := range file.Findings {
				assert.Equal(t, trace.Race, f.Kind)
				assert.Contains(t, file.Fixes[i], "an event recorded on")
			}
		})
	}
}
