package programs

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

func landing(h *api.Host) chan struct{} {
	landed := make(chan struct{})
	h.Device(0).NewStream().Callback("landed", func(*api.Host) { close(landed) })
	return landed
}

func TestGuardAgainstAHangNeverExpires(t *testing.T) {
	guarded := func(done chan struct{}) {
		limit := time.NewTimer(time.Minute)
		select {
		case <-done:
		case <-time.After(5 * time.Second):
			t.Fatal("timed out")
		case <-limit.C:
			require.Fail(t, "timed out")
		}
	}
	verified(t, func(h *api.Host) { guarded(landing(h)) })
	finds(t, trace.Deadlock, func(*api.Host) { guarded(make(chan struct{})) })
}

func TestGuardAgainstASlowMachineHolds(t *testing.T) {
	verified(t, func(h *api.Host) {
		start := time.Now()
		work(h)
		elapsed := time.Since(start)
		if elapsed > time.Second {
			t.Errorf("it took %v", elapsed)
		}
		assert.Less(t, elapsed, time.Second)
	})
}

func TestAnyOtherTimeoutIsSearchedAndNamed(t *testing.T) {
	for name, program := range map[string]sim.Program{
		"a timer": func(h *api.Host) {
			select {
			case <-landing(h):
			case <-time.After(time.Hour):
				h.Errorf("timed out")
			}
		},
		"a context": func(h *api.Host) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			<-landing(h)
			assert.NoError(h, ctx.Err())
		},
	} {
		t.Run(name, func(t *testing.T) {
			require.Contains(t, finds(t, trace.Assert, program).String(), "let a timer expire first: the one made at guards_test.go:")
		})
	}
}

// failuresVariable asks TestFailures to fail.
const failuresVariable = "FAIL_ON_PURPOSE"

func TestFailures(t *testing.T) {
	if os.Getenv(failuresVariable) == "" {
		t.Skip("another test runs this one")
	}
	t.Run("goroutine", func(t *testing.T) {
		sim.Test(t, func(*api.Host) { beside(false, func() { t.Fatalf("in a %s", "goroutine") }, func() {}) })
	})
	t.Run("kernel", func(t *testing.T) {
		sim.Test(t, func(h *api.Host) { h.Device(0).NewStream().Launch("k", func(*api.Kernel) { require.Equal(t, 1, 2) }) })
	})
	t.Run("ignored", func(t *testing.T) {
		sim.Check(func(*api.Host) { t.Error("in an", "ignored result") })
	})
}

func TestFailureOfTheTestIsAFinding(t *testing.T) {
	command := exec.Command(os.Args[0], "-test.run", "^TestFailures$")
	command.Env, command.Dir = append(os.Environ(), failuresVariable+"=1", "TMPDIR="+t.TempDir()), t.TempDir()
	output, err := command.CombinedOutput()
	require.Error(t, err)
	for _, want := range []string{
		`assertion failed: in a goroutine\n.*guards_test.go:\d+`, `STREAMSIM_REPLAY=.*goroutine`,
		`assertion failed: Not equal`, `STREAMSIM_REPLAY=.*kernel`,
		`FAIL: TestFailures/ignored .*\n +guards_test.go:\d+: in an ignored result\nFAIL`,
	} {
		require.Regexp(t, want, string(output))
	}
}
