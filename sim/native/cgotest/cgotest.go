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
	drain() // What came before is another test's, and the exit status still tells of it.
	t.Cleanup(func() {
		t.Helper()
		text := drain()
		if text != "" {
			t.Errorf("streamsim:\n%s", text)
		}
	})
}

// draining keeps a drain and its text together.
var draining sync.Mutex

func drain() string {
	draining.Lock()
	defer draining.Unlock()
	if C.drain() == 0 {
		return ""
	}
	return C.GoString(C.drainedText())
}
