package lang

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/streamsim/streamsim/sim/gotest/internal/running"
)

// TB is testing.TB, for a file that does not import that.
type TB = testing.TB

// Failing is given whatever is about to be told of a failure. If that is a test and the
// caller is simulated, it returns one that makes the failure a finding, with a token.
func Failing[T any](t T) T {
	r := running.Current()
	if r == nil || !isRunningTest(t) {
		return t
	}
	simulated, fits := any(simulatedTest{any(t).(testing.TB), r}).(T)
	if !fits {
		return t
	}
	return simulated
}

// isRunningTest is false for a mock, which may be a zero testing.T.
func isRunningTest(t any) bool {
	switch t := t.(type) {
	case *testing.T:
		return t != nil && t.Name() != ""
	case *testing.B:
		return t != nil && t.Name() != ""
	}
	return false
}

type simulatedTest struct {
	testing.TB
	run *running.Run
}

// Errorf also fails the test itself, once, in case nobody looks at the result.
func (t simulatedTest) Errorf(format string, args ...any) {
	t.Helper()
	t.run.Errorf(format, args...)
	if !t.run.Ended() && !t.Failed() {
		t.TB.Errorf(format, args...)
	}
}

func (t simulatedTest) Error(args ...any) {
	t.Helper()
	t.Errorf("%s", strings.TrimSuffix(fmt.Sprintln(args...), "\n"))
}

func (t simulatedTest) Fail() {
	t.Helper()
	t.Errorf("Fail was called")
}

func (t simulatedTest) FailNow() {
	if !t.run.Ended() {
		t.TB.Fail()
	}
	t.run.FailNow()
}

func (t simulatedTest) Fatal(args ...any) {
	t.Helper()
	t.Error(args...)
	t.FailNow()
}

func (t simulatedTest) Fatalf(format string, args ...any) {
	t.Helper()
	t.Errorf(format, args...)
	t.FailNow()
}

// Elapsed is given a duration that a test requires to be short. The test takes
// the machine to be quick, so only the executions in which it is can fail that.
func Elapsed(d time.Duration) time.Duration {
	r := running.Current()
	if r != nil && r.Slowed() {
		return min(d, 0)
	}
	return d
}
