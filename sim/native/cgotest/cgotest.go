//go:build linux && cgo

package cgotest

/*
// These are weak, so that they are null in a program that links the real runtime.
__attribute__((weak)) int streamsimDrain(void);
__attribute__((weak)) const char *streamsimDrainedText(void);
__attribute__((weak)) void streamsimWillFinish(void);
__attribute__((weak)) int streamsimFinish(void);

static int drain(void) { return streamsimDrain ? streamsimDrain() : 0; }
static const char *drainedText(void) { return streamsimDrainedText(); }
static void willFinish(void) { if (streamsimWillFinish) streamsimWillFinish(); }
static int finish(void) { return streamsimFinish ? streamsimFinish() : 0; }
*/
import "C"

import (
	"cmp"
	"slices"
	"sync"
	"testing"
)

// Main runs the tests, checks the work that they leave, and returns the status to exit with.
// Without it, a Go program ends at its first finding.
func Main(m *testing.M) int {
	C.willFinish()
	status := m.Run()
	return cmp.Or(status, int(C.finish()))
}

// Check makes t fail if there is a finding between now and its end. Parallel tests
// share the devices, so one of them may get another's finding.
func Check(t testing.TB) {
	t.Helper()
	handOver(func() { checked = append(checked, t) })
	t.Cleanup(func() {
		t.Helper()
		handOver(func() { checked = slices.DeleteFunc(checked, func(other testing.TB) bool { return other == t }) })
	})
}

var (
	draining sync.Mutex   // It keeps a drain and its text together, and guards checked.
	checked  []testing.TB // the tests that are running, such as one and its subtest
)

// handOver gives the findings so far to the latest test, and then changes the list. With no test, only the exit status tells of them.
func handOver(change func()) {
	draining.Lock()
	defer draining.Unlock()
	if C.drain() != 0 && len(checked) > 0 {
		checked[len(checked)-1].Errorf("streamsim:\n%s", C.GoString(C.drainedText()))
	}
	change()
}
